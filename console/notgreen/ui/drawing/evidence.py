"""One finding in full, and in brief."""

import json
from collections.abc import Mapping

from notgreen.model.findings import Finding, Report
from notgreen.text.wording import local_time
from notgreen.ui.drawing import charts
from notgreen.ui.drawing.blocks import draw_block, indented, pairs
from notgreen.ui.drawing.lines import Line, clip, fit, joined, paragraph, rule, section, wrap
from notgreen.ui.drawing.rows import age, style_of, told

_LEAD = 8
_WHOLE_FROM = 9
_CONSEQUENCES_LISTED = 20


def headline(row: Finding) -> Line:
    style = style_of(row)
    return [(f"{row.verdict.upper()} {row.state}  ", style), (row.subject, "strong")]


def whereabouts(row: Finding, report: Report) -> Line:
    parts = [" ".join(filter(None, (row.host, row.system, row.place, row.owner)))]
    if row.since:
        parts.append(f"for {age(row.since, report.at)}")
    if row.was:
        parts.append(f"{'new since' if row.was == 'new' else f'was {row.was} at'} your last visit")
    return joined([(part, "muted")] for part in parts if part)


def draw_evidence(row: Finding, report: Report, keys: Mapping[str, str], width: int) -> list[Line]:
    """`keys` has the key of each of its fixes, which is empty for one that has none."""
    evidence = row.evidence
    to_do = [
        *paragraph(evidence.remedy, width - 2),
        *paragraph(evidence.snippet, width - 2, "code"),
        *(
            [("Press ", "muted"), (key, "accent"), (f" to {fix}.", "muted")]
            if key
            else [("Choose ", "muted"), (fix, "accent"), (" in the command palette.", "muted")]
            for fix, key in keys.items()
        ),
    ]
    following = [other for other in report.findings if other.cause == row.id]
    consequences = [fit(headline(other), width - 2) for other in following[:_CONSEQUENCES_LISTED]]
    if len(following) > len(consequences):
        consequences.append([(f"and {len(following) - len(consequences):,} more", "muted")])
    facts = [(name, _shown(value)) for name, value in row.facts.items()]
    return [
        *_both_sides(row, report, width),
        *section("What to do", indented(to_do)),
        *(line for block in evidence.blocks for line in draw_block(block, width)),
        *section("It causes", indented(consequences)),
        *section("See for yourself", paragraph(evidence.command, width, "code", ("  $ ", "faint"))),
        *section("Facts", indented(pairs([*facts, ("id", row.id)], width - 2))),
    ]


def draw_peek(
    row: Finding, report: Report, keys: Mapping[str, str], width: int, height: int
) -> list[Line]:
    """As much of the evidence as there is room for under a list."""
    inner = width - 2
    if height >= _WHOLE_FROM:
        lines = draw_evidence(row, report, keys, inner)
        if len(lines) >= height:
            lines[height - 2 :] = [[("… more in the evidence", "faint")]]
    else:
        remedy = row.evidence.remedy if row.verdict not in ("ok", "idle") else ""
        said = f"says {row.says}; really " if row.says else ""
        texts = [(text, "") for text in wrap(said + told(row), inner)][: height - 1 - bool(remedy)]
        if remedy:
            advice = wrap(f"→ {remedy}", inner)
            last = max(height - 2 - len(texts), 0)
            advice[last:] = [clip(" ".join(advice[last:]), inner)]
            texts += [(text, "muted") for text in advice]
        lines = [[piece] for piece in texts]
    title = joined([headline(row), whereabouts(row, report)])
    return [rule(title, width), *([(" ", ""), *line] for line in lines)]


def _both_sides(row: Finding, report: Report, width: int) -> list[Line]:
    def field(label: str, text: str, style: str = "") -> list[Line]:
        return paragraph(text, width, style, (label.ljust(_LEAD), "muted"))

    evidence, style = row.evidence, style_of(row)
    lines = [
        *field("says", row.says, "strong"),
        *field("", evidence.says_from and f"from {evidence.says_from}", "muted"),
        *field("really", row.really, style),
        *field("", evidence.really_from and f"from {evidence.really_from}", "muted"),
        *field("quote", row.quote),
    ]
    if row.gauge and row.gauge[1] > 0:
        meter = charts.gauge(*row.gauge, max(min(width - _LEAD - 7, 40), 2), style)
        lines.append([("used".ljust(_LEAD), "muted"), *meter, (f" {_share(*row.gauge)}", "")])
    if row.trend:
        measure = next(iter(row.measures), "").replace("_", " ")
        scale = f" {measure}: {_shown(min(row.trend))} to {_shown(max(row.trend))}"
        spark = charts.sparkline(row.trend, max(width - _LEAD - len(scale), 4))
        lines.append([("trend".ljust(_LEAD), "muted"), (spark, style), (scale, "muted")])
    if row.as_of:
        lines += field("old", f"last read {local_time(row.as_of.timestamp())}", "unknown")
    if cause := row.cause and next((o for o in report.findings if o.id == row.cause), None):
        lines += field("cause", f"{cause.subject} is {cause.state}: {cause.really}")
    if row.acknowledged:
        known = row.acknowledged
        until = local_time(known.until.timestamp())
        lines += field("acked", f"{known.reason} ({known.by}, until {until})")
    return lines + field("ignored", row.ignored or "")


def _share(used: float, cap: float) -> str:
    return f"{used / cap:.0%}"


def _shown(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "none"
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
