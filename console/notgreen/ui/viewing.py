"""What the main screen is turned to, and the sheet that this makes of a report."""

from notgreen.model.events import Event, Events
from notgreen.model.findings import Finding, nothing_to_watch
from notgreen.model.naming import name_of_agent
from notgreen.model.panes import Pane, in_order, spec_of
from notgreen.ui.drawing.lines import Line
from notgreen.ui.drawing.rows import is_problem
from notgreen.ui.feed import Feed
from notgreen.ui.listing import all_that_it_knows, matching
from notgreen.ui.sheets.agents import AGENTS, agent_entries
from notgreen.ui.sheets.entries import Sheet, plain
from notgreen.ui.sheets.overview import OVERVIEW, overview
from notgreen.ui.sheets.problems import listed
from notgreen.ui.sheets.table import Sorting, table
from notgreen.ui.sheets.timeline import TIMELINE, timeline


class Viewing:
    def __init__(self, feed: Feed) -> None:
        self.view = OVERVIEW
        """That, the timeline, the agents, an agent's id, or a pane."""
        self.filter = ""
        self.problems_only = False
        self.sortings: dict[str, Sorting | None] = {}
        self._feed = feed

    @property
    def pane(self) -> Pane | None:
        other = self.view in (OVERVIEW, TIMELINE, AGENTS) or f"{AGENTS}/" in self.view
        return None if other else self.view

    @property
    def panes(self) -> list[Pane]:
        """Those that have rows or are being read, and the one that is open."""
        report = self._feed.report
        with_rows = (row.pane for row in report.findings)
        return in_order([*with_rows, *report.reading, *filter(None, [self.pane])])

    @property
    def has_nothing(self) -> bool:
        report = self._feed.report
        return self.view == OVERVIEW and not self.filter and nothing_to_watch(report.findings)

    def sheet(self, width: int, height: int) -> Sheet | None:
        """None where there is nothing to list."""
        report, folded = self._feed.report, self._feed.folded
        if self.view == TIMELINE:
            return self._timeline(width)
        if self.view == AGENTS:
            agents = matching(report.agents, self.filter, lambda a: f"{name_of_agent(a)} {a.state}")
            return Sheet(agent_entries(agents, folded.rows, width, report.at)) if agents else None
        if self.view == OVERVIEW and not self.filter:
            if self.has_nothing:
                return None
            return overview(report, folded.rows, width, height, self._feed.stale)
        if not (rows := self._rows()):
            return None
        if self.pane:
            return table(spec_of(self.pane), rows, self.sortings.get(self.view), width, report.at)
        agent = [each for each in report.agents if each.id == self.view]
        above = agent_entries(agent, folded.rows, width, report.at) if agent else []
        lines: list[Line] = [entry.draw()[0] for entry in above]
        return Sheet([plain(*lines, *[[]] * bool(lines)), *listed(rows, width, report.at)])

    def sort(self, titles: list[str], step: int) -> None:
        """By the next column. Past the last, the worst rows come first again."""
        choices = [None, *titles]
        now = self.sortings.get(self.view)
        at = choices.index(now.title) if now and now.title in titles else 0
        title = choices[(at + step) % len(choices)]
        self.sortings[self.view] = Sorting(title) if title else None

    def sort_by(self, title: str) -> None:
        """The other way round, if it is sorted by that already."""
        self.sortings[self.view] = Sorting(title, self.sortings.get(self.view) == Sorting(title))

    def _rows(self) -> list[Finding]:
        rows = self._feed.report.findings
        if self.pane:
            rows = [row for row in rows if row.pane == self.pane]
        elif self.view != OVERVIEW:
            rows = self._feed.folded.of_agent(self.view)
        wanted = filter(is_problem, rows) if self.problems_only else rows
        return matching(wanted, self.filter, all_that_it_knows)

    def _timeline(self, width: int) -> Sheet | None:
        found = self._feed.events or Events()
        events = matching(found.events, self.filter, _text_of)
        found = Events(events=events, last_visit=found.last_visit, missing=found.missing)
        entries = timeline(found, self._feed.folded.rows, width)
        return Sheet(entries) if entries else None


def _text_of(event: Event) -> str:
    return " ".join((event.finding, event.name, event.kind, event.state, event.text))
