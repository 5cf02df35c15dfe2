"""All that is known of one row."""

import json
from collections.abc import Mapping
from datetime import datetime
from itertools import zip_longest

from rich.cells import cell_len

from notgreen.model.findings import Finding, Report
from notgreen.model.fixes import ACTION_OF, FIXES
from notgreen.model.naming import full_name
from notgreen.model.panes import meaning_of
from notgreen.text.wording import local_time
from notgreen.ui.drawing import charts
from notgreen.ui.drawing.blocks import draw_block, indented, pairs
from notgreen.ui.drawing.lines import Line, fit, joined, paragraph, section
from notgreen.ui.drawing.rows import is_problem, style_of
from notgreen.ui.drawing.times import lasted

_LEAD = 8
_BESIDE_FROM = 70
_CONSEQUENCES_LISTED = 20


def headline(row: Finding) -> Line:
    return [(f"{row.verdict.upper()} {row.state}  ", style_of(row)), (row.subject, "strong")]


def whereabouts(row: Finding, report: Report) -> Line:
    parts = [" ".join(dict.fromkeys(filter(None, (row.host, row.system, row.place, row.owner))))]
    if row.since:
        parts.append(f"for {lasted((report.at - row.since).total_seconds())}")
    if row.was:
        parts.append(f"{'new since' if row.was == 'new' else f'was {row.was} at'} your last visit")
    return joined([(part, "muted")] for part in parts if part)


def draw_evidence(
    row: Finding, report: Report, keys: Mapping[str, str], width: int, brief: bool = False
) -> list[Line]:
    """`keys` has the key of each of its fixes, which is empty for one that has none."""
    evidence = row.evidence
    lines = [*_both_sides(row, width), [], *_standing(row, report, width)]
    if is_problem(row) or not brief:
        lines += _field("to do", evidence.remedy, width)
        lines += _field("", evidence.snippet, width, "code")
    if brief:
        return lines
    for fix, key in keys.items():
        does = FIXES[ACTION_OF[fix]].does if fix in ACTION_OF else fix
        how = f"Press {key} to {does}." if key else f"Choose {fix} in the command palette."
        lines += _field("fix", how, width, "accent")
    following = [other for other in report.findings if other.cause == row.id]
    consequences = [fit(headline(other), width - 2) for other in following[:_CONSEQUENCES_LISTED]]
    if len(following) > len(consequences):
        consequences.append([(f"and {len(following) - len(consequences):,} more", "muted")])
    sources = [("what it says", evidence.says_from), ("what is so", evidence.really_from)]
    sources = [pair for pair in sources if pair[1]]
    facts = [(name, _shown(value)) for name, value in row.facts.items() if value is not None]
    return [
        *lines,
        *_figures(row, width),
        *(line for block in evidence.blocks for line in draw_block(block, width)),
        *section("It also affects", indented(consequences)),
        *section("Where this was read", indented(pairs(sources, width - 2))),
        *section("See for yourself", paragraph(evidence.command, width, "code", ("  $ ", "faint"))),
        *section("Facts", indented(pairs([*facts, ("id", row.id)], width - 2))),
    ]


def _both_sides(row: Finding, width: int) -> list[Line]:
    """Side by side, where there is room."""
    wanted = min(_LEAD + cell_len(row.says) + 3, width * 2 // 5)
    left = wanted if row.says and width >= _BESIDE_FROM else 0
    says = _field("says", row.says, left - 2 if left else width, "strong")
    really = _field("really", row.really, width - left, style_of(row))
    really += _field("quote", row.quote, width - left)
    if not left:
        return [*says, *really]
    return [[*fit(a or [], left), *(b or [])] for a, b in zip_longest(says, really)]


def _standing(row: Finding, report: Report, width: int) -> list[Line]:
    lines = _field("means", meaning_of(row.pane, row.state), width, "muted")
    if row.as_of:
        when = local_time(row.as_of.timestamp())
        lines += _field("old", f"It was last read at {when}.", width, "unknown")
    if cause := row.cause and next((o for o in report.findings if o.id == row.cause), None):
        lines += _field("cause", f"{full_name(cause)}: {cause.really}", width)
    if known := row.acknowledged:
        until = local_time(known.until.timestamp())
        lines += _field("quiet", f"Silenced by {known.by} until {until}: {known.reason}", width)
    if row.ignored is not None:
        undo = "To hear of it again, remove its [[ignore]] from notgreen's config."
        lines += _field("ignored", f"{row.ignored.rstrip('.')}. {undo}", width)
    return lines


def _figures(row: Finding, width: int) -> list[Line]:
    lines: list[Line] = []
    if row.gauge and row.gauge[1] > 0:
        meter = charts.gauge(*row.gauge, max(min(width - _LEAD - 7, 40), 2), style_of(row))
        lines.append([("used".ljust(_LEAD), "muted"), *meter, (f" {_share(*row.gauge)}", "")])
    if row.trend:
        measure = next(iter(row.measures), "").replace("_", " ")
        scale = f" {measure}: {_shown(min(row.trend))} to {_shown(max(row.trend))}"
        spark = charts.sparkline(row.trend, max(width - _LEAD - len(scale), 4))
        lines.append([("trend".ljust(_LEAD), "muted"), (spark, style_of(row)), (scale, "muted")])
    return lines


def _field(label: str, text: str, width: int, style: str = "") -> list[Line]:
    return paragraph(text, width, style, (label.ljust(_LEAD), "muted"))


def _share(used: float, cap: float) -> str:
    return f"{used / cap:.0%}"


def _shown(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    if isinstance(value, datetime):
        return local_time(value.timestamp())
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "none"
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
