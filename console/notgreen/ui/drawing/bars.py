"""The status line, the strip of panes and the line of keys."""

from collections import Counter
from collections.abc import Mapping, Sequence

from notgreen.model.findings import Finding, Report, tally
from notgreen.model.panes import ALARMS, VERDICTS, Pane, in_order
from notgreen.ui.drawing.lines import Line, clip, flow, joined, spread, width_of

_ALWAYS = ("fail", "warn", "unknown", "ok")
_TAB_LAYOUTS = ((True, "  ", 1), (True, " ", 1), (True, " ", 2), (True, "", 3), (False, "", 9))
"""Whether verdicts are spelt out, the gap, and the most lines; the first that fits is taken."""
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
    by_pane: Mapping[Pane, Sequence[Finding]],
    reading: Sequence[Pane],
    shown: Pane | None,
    keys: Mapping[str, str],
    width: int,
) -> list[Line]:
    def tab(action: str, title: str, count: Line, gap: str) -> Line:
        key = keys.get(action, "")
        if action == (shown or "overview"):
            name = [(" ", ""), (f"{key} {title}".lstrip(), "on-accent")]
        else:
            name = [(key and f" {key}", "accent"), (f" {title}", "")]
        return [*name, *count, (gap, "")]

    def count(pane: Pane, words: bool) -> Line:
        number, verdict = worst_count(by_pane.get(pane, ()))
        if pane in reading and verdict not in ALARMS:
            return [(" …", "muted")]
        if not number:
            return []
        return [(f" {number:,} {verdict}" if words else f" {number:,}", verdict)]

    panes = in_order([*by_pane, *reading, *filter(None, [shown])])
    for words, gap, most_lines in _TAB_LAYOUTS:
        tabs = [tab(pane, pane, count(pane, words), gap) for pane in panes]
        if len(lines := flow([*tabs, tab("overview", "all", [], "")], width)) <= most_lines:
            break
    return lines


def draw_keys(
    hints: Sequence[tuple[str, str]], always: Sequence[tuple[str, str]], width: int
) -> Line:
    """As many of `hints` as fit beside those that are `always` there."""

    def hint(key: str, label: str) -> Line:
        return [(f" {key}", "accent"), (f" {label} ", "")]

    right = [piece for key, label in always for piece in hint(key, label)]
    left = flow((hint(key, label) for key, label in hints), width - width_of(right))[0]
    return spread(left, right, width)
