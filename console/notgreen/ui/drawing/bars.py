"""The status line, the strip of panes and the line of keys."""

from collections import Counter
from collections.abc import Mapping, Sequence

from notgreen.model.findings import Finding, Report, tally
from notgreen.model.panes import ALARMS, VERDICTS, Pane
from notgreen.ui.drawing.lines import Line, clip, fit, flow, joined, spread, width_of

_ALWAYS = ("fail", "warn", "unknown", "ok")
_WHOLE_WORDS, _WORDS, _MARK = 12, 9, 2
"""The room for a pane's count: as "3 unknown" where that fits, else as "3 unkn", or a mark."""
_MARKS = {"fail": "✗", "unknown": "?", "warn": "!"}
_MOST_TAB_LINES = 2
_SILENCED = ("acknowledged", "ignored")


def counts(tallied: Counter[str], always: Sequence[str] = (), rest: bool = True) -> Line:
    names = [*always, *(name for name in (*VERDICTS, *_SILENCED) if rest and name not in always)]
    return joined(
        [(f"{tallied[name]:,} {name}", name if tallied[name] and name in VERDICTS else "muted")]
        for name in names
        if tallied[name] or name in always
    )


def draw_status(report: Report, verdict: str, badges: Line, width: int) -> Line:
    tallied = tally(report.findings)
    changed = sum(row.was is not None for row in report.findings)
    news: Line = [(f"  *{changed:,} changed", "accent")] if changed else []
    host: Line = [(f" {clip(report.host, 24)}  ", "strong")]
    name: Line = [(" notgreen ", f"on-{verdict}")]
    present = [each for each in (*_ALWAYS, *_SILENCED) if tallied[each]]
    for left in (
        [*name, *host, *counts(tallied, _ALWAYS), *news],
        [*name, *host, *counts(tallied, present, rest=False), *news],
        [*name, *host, *counts(tallied, present, rest=False)],
        [*name, (" ", ""), *counts(tallied, present, rest=False)],
    ):
        if width_of(left) + width_of(badges) < width:
            break
    return spread(left, [(" ", ""), *badges], width)


def worst_count(rows: Sequence[Finding]) -> tuple[int, str]:
    """How many rows have the pane's worst verdict, and which that is."""
    tallied = tally(rows)
    worst = next((name for name in ("fail", "unknown", "warn", "note", "ok") if tallied[name]), "")
    return (tallied[worst], worst) if worst else (len(rows), "idle")


def draw_tabs(
    keys: Mapping[str, str],
    by_pane: Mapping[Pane, Sequence[Finding]],
    reading: Sequence[Pane],
    shown: str,
    width: int,
) -> tuple[list[Line], list[list[tuple[int, str]]]]:
    """A tab for each view in `keys`, and on each line, where each tab starts.

    Every count has the same room, so that the tabs keep their places when states change.
    """
    worst = {view: worst_count(by_pane.get(view, ())) for view in keys}

    def count(view: str, room: int) -> Line:
        if view not in by_pane and view not in reading:
            return [(" ", "")]
        number, verdict = worst[view]
        if view in reading and verdict not in ALARMS:
            return fit([("…", "muted")], room)
        if room != _MARK:
            word = verdict if room == _WHOLE_WORDS else verdict[:4]
            return fit([(f" {min(number, 999)} {word}", verdict)], room)
        return fit([(_MARKS.get(verdict, ""), verdict)], room)

    def tab(view: str, room: int) -> Line:
        key, title = keys[view], "all" if view == "overview" else view
        if view == shown:
            name = [(" ", ""), (f"{key} {title}".lstrip(), "on-accent")]
        else:
            name = [(key and f" {key}", "accent"), (f" {title}", "")]
        return [*name, *count(view, room)]

    for room, views, most_lines in (
        (_WHOLE_WORDS, keys, 1),
        (_WORDS, keys, _MOST_TAB_LINES),
        (_MARK, keys, _MOST_TAB_LINES),
        (_MARK, keys.keys() & {shown}, _MOST_TAB_LINES),
    ):
        tabs = {view: tab(view, room) for view in views}
        if len(lines := flow(tabs.values(), width)) <= most_lines:
            break
    starts: list[list[tuple[int, str]]] = [[]]
    x = 0
    for view, line in tabs.items():
        if x and x + width_of(line) > width:
            starts.append([])
            x = 0
        starts[-1].append((x, view))
        x += width_of(line)
    return (lines, starts) if tabs else ([], [])


def draw_keys(
    hints: Sequence[tuple[str, str]], always: Sequence[tuple[str, str]], width: int
) -> Line:
    """As many of `hints` as fit beside those that are `always` there."""

    def hint(key: str, label: str) -> Line:
        return [(f" {key}", "accent"), (f" {label} ", "")]

    right = [piece for key, label in always for piece in hint(key, label)]
    left = flow((hint(key, label) for key, label in hints), width - width_of(right))[0]
    return spread(left, right, width)
