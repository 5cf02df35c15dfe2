"""The overview: are my agents answering, and what is wrong."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from notgreen.model.findings import Finding, Report, tally
from notgreen.model.panes import Pane, spec_of
from notgreen.ui.drawing.bars import counts
from notgreen.ui.drawing.lines import Line
from notgreen.ui.drawing.rows import is_problem
from notgreen.ui.listing import by_cause, by_pane
from notgreen.ui.sheets.agents import agent_entries
from notgreen.ui.sheets.entries import Entry, Sheet, plain
from notgreen.ui.sheets.problems import listed

OVERVIEW = "overview"


def overview(
    report: Report, rows: Mapping[str, Finding], width: int, height: int, stale: bool
) -> Sheet:
    """`height` is what it can count on. Spare room goes to what to do about each problem."""
    entries: list[Entry] = []
    if report.agents:
        entries += agent_entries(report.agents, rows, width, report.at, max(height // 3, 3))
        entries.append(plain([]))
    causes, consequences = by_cause([row for row in report.findings if is_problem(row)])
    if not any(row.alarming for row in report.findings):
        entries += [plain(_all_clear(report, stale), []), *listed(causes, width, report.at)]
        entries += [plain([])] * bool(causes)
        return Sheet([*entries, *pane_entries(by_pane(report.findings))])
    sheet = Sheet([*entries, *listed(causes, width, report.at, consequences)])
    if sheet.height < height:
        fuller = Sheet([*entries, *listed(causes, width, report.at, consequences, remedies=True)])
        return fuller if fuller.height <= height else sheet
    return sheet


def _all_clear(report: Report, stale: bool) -> Line:
    if stale:
        return [(" Reading has stopped, so what you see may no longer be true.", "unknown")]
    if report.reading:
        return [(" Reading… Nothing is wrong so far.", "muted")]
    silenced = any(row.silenced for row in report.findings)
    return [(f" Nothing {'new ' * silenced}is wrong.", "ok")]


def pane_entries(panes: Mapping[Pane, Sequence[Finding]]) -> list[Entry]:
    lines = {
        pane: [(f" {spec_of(pane).title:10}", "strong"), *counts(tally(rows))]
        for pane, rows in panes.items()
    }
    return [replace(plain(line), key=pane, opens=pane) for pane, line in lines.items()]
