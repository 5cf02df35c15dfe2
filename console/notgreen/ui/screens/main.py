"""The overview, the panes, the agents and the timeline."""

import time
from collections.abc import Iterable

from textual import events
from textual.app import ComposeResult

from notgreen.model.findings import Finding
from notgreen.model.pages import Holder
from notgreen.model.panes import PANES
from notgreen.ui.bindings import SORTING, bound
from notgreen.ui.drawing.bars import draw_status, draw_tabs
from notgreen.ui.drawing.detail import draw_agent_detail, draw_detail
from notgreen.ui.drawing.lines import Line, paragraph, width_of
from notgreen.ui.drawing.rows import is_problem
from notgreen.ui.feed import Feed
from notgreen.ui.listing import by_pane
from notgreen.ui.screens.view import Filtering
from notgreen.ui.sheets.entries import Entry, Sheet, plain
from notgreen.ui.sheets.overview import OVERVIEW
from notgreen.ui.sheets.timeline import TIMELINE, lately
from notgreen.ui.viewing import Viewing
from notgreen.ui.widgets.canvas import MOVES, Canvas
from notgreen.ui.widgets.entry_list import EntryList

_DETAIL = 7
_DETAIL_FROM = 16
_OVERVIEW_DETAIL_FROM = 28
_NOTICING_SECONDS = 2.0
_AWAY_SECONDS = 60.0
"""After this long without a key, a new alarm takes the cursor."""


class MainScreen(Filtering):
    AUTO_FOCUS = ""
    BINDINGS = bound(
        *(OVERVIEW, TIMELINE, *PANES, *MOVES, *SORTING, "next-pane", "previous-pane"),
        *("evidence", "problems", "demo"),
    )

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.viewing = Viewing(feed)
        self.list = EntryList("list")
        self.status = Canvas(id="status")
        self.tabs = Canvas(id="tabs")
        self.heading = Canvas(id="columns")
        self.detail = Canvas(self._draw_detail, id="detail")
        self.lately = Canvas(id="lately")
        self.activity = Canvas(id="activity")
        self._sheet = Sheet([])
        self._tab_starts: list[list[tuple[int, str]]] = []
        self._chosen: dict[str, str] = {}
        """By view, where the user has put the cursor. Elsewhere it stays on the worst row."""
        self._alarms: set[str] = set()
        self._pressed_at = 0.0
        self._displaced_at = -_NOTICING_SECONDS

    def compose(self) -> ComposeResult:
        yield from (self.status, self.tabs, self.heading, self.list)
        yield from (self.detail, self.lately, self.activity, self.keys)

    @property
    def finding(self) -> Finding | None:
        return self.list.selected.row if self.list.selected else None

    @property
    def holder(self) -> Holder | None:
        entry = self.list.selected
        return (entry.agent or entry.row) if entry else None

    @property
    def finding_was_seen(self) -> bool:
        """An agent's line does not name the row that its keys act on."""
        noticed = time.monotonic() - self._displaced_at > _NOTICING_SECONDS
        entry = self.list.selected
        return noticed and self.list.cursor_in_sight and not (entry and entry.agent)

    def on_resize(self) -> None:
        self.show()

    def show(self) -> None:
        if not self.size.width:
            return
        app, viewing = self.console_app, self.viewing
        report, (width, height) = app.feed.report, self.size
        verdict = "unknown" if app.feed.stale and report.verdict == "ok" else report.verdict
        self.status.draw(lambda width: [draw_status(report, verdict, self._badges(), width)])
        views = [OVERVIEW, *viewing.panes, TIMELINE]
        tabs, self._tab_starts = draw_tabs(
            {view: app.key(view) if view in (OVERVIEW, TIMELINE, *PANES) else "" for view in views},
            by_pane(report.findings),
            report.reading,
            viewing.view,
            width,
        )
        activity = app.fixing.draw(width, max(height // 3, 3))
        _fill(self.tabs, tabs)
        _fill(self.activity, activity)
        self._show_sheet(width, height - 2 - len(tabs) - len(activity) - self.is_typing)
        self._follow_selection()

    def _show_sheet(self, width: int, room: int) -> None:
        """The list has first call on the room, then the timeline and the detail."""
        app, viewing = self.console_app, self.viewing
        report, happened = app.feed.report, app.feed.events
        on_overview = viewing.view == OVERVIEW and not viewing.filter and not viewing.has_nothing
        least = _OVERVIEW_DETAIL_FROM if on_overview else _DETAIL_FROM
        detail = _DETAIL * (room >= least and not self.activity.display)
        foot = min(room // 8, 2) * on_overview
        sheet = viewing.sheet(width - 1, room - detail - foot)
        self._sheet = sheet = sheet or Sheet([plain(*self._draw_emptiness(width - 2))])
        spare = max(room - detail - foot - sheet.height, 0)
        lines: list[Line] = []
        if foot and happened:
            most = foot + (spare // 2 if detail else spare)
            lines = lately(happened, report.at, width, most, app.key(TIMELINE))
        spare += foot - len(lines)
        if viewing.view == TIMELINE or not any(entry.row or entry.agent for entry in sheet.entries):
            detail = 0
        elif not self.activity.display and detail + spare >= _DETAIL - 2:
            detail = max(detail + spare - 1, detail, room // 3 * (room >= 30 and not on_overview))
        _fill(self.heading, [sheet.heading] if sheet.heading else [])
        _fill(self.lately, lines)
        _resize(self.detail, detail)
        before = self.finding
        self.list.show(sheet.entries, self._key_to_select(sheet.entries))
        if before and self.finding and before.id != self.finding.id:
            self._displaced_at = time.monotonic()

    def _key_to_select(self, entries: list[Entry]) -> str:
        view, report = self.viewing.view, self.console_app.feed.report
        earlier, self._alarms = self._alarms, {row.id for row in report.findings if row.alarming}
        if self._alarms - earlier and time.monotonic() - self._pressed_at > _AWAY_SECONDS:
            self._chosen.clear()
        if view in self._chosen:
            return self._chosen[view]
        stops = [entry for entry in entries if entry.key]
        in_order = view == TIMELINE or self.viewing.sortings.get(view)
        worst = (e for e in stops if not in_order and e.row and e.row.alarming)
        return next((entry.key for entry in (*worst, *stops[:1])), "")

    def open(self, view: str) -> None:
        self.viewing.view = view
        if view == TIMELINE:
            self.console_app.feed.read_events_soon()
        self._show_as_asked()

    def _show_as_asked(self) -> None:
        """The user made the cursor move, so it has not slipped from under them."""
        displaced_at = self._displaced_at
        self.show()
        self._displaced_at = displaced_at

    def filter_changed(self) -> None:
        self.viewing.filter = self.filter
        self._chosen.pop(self.viewing.view, None)
        self._show_as_asked()

    def action_do(self, action: str) -> None:
        self._pressed_at = time.monotonic()
        viewing, entry = self.viewing, self.list.selected
        if action in MOVES:
            self.list.move(action)
            self._hold_selection()
        elif action in (OVERVIEW, TIMELINE, *PANES):
            self.open(action)
        elif action in ("next-pane", "previous-pane"):
            views = [OVERVIEW, *viewing.panes, TIMELINE]
            at = views.index(viewing.view) if viewing.view in views else 0
            self.open(views[(at + (1 if action == "next-pane" else -1)) % len(views)])
        elif action in SORTING:
            self._sort(action)
        elif action == "problems":
            viewing.problems_only = not viewing.problems_only
            self._show_as_asked()
        elif action == "evidence" and entry and entry.opens:
            self._hold_selection()
            self.open(entry.opens)
        elif action == "back" and not self.is_typing and self.console_app.fixing.dismiss():
            self.show()
        elif action == "back" and not (self.is_typing or self.filter):
            self.open(OVERVIEW)
        else:
            super().action_do(action)

    def _sort(self, action: str) -> None:
        viewing, titles = self.viewing, self._sheet.titles
        if not titles:
            self.console_app.say("Open a pane to sort its table.")
            return
        if action != "sort-backwards":
            viewing.sort(titles, 1 if action == "sort" else -1)
        else:
            now = viewing.sortings.get(viewing.view)
            viewing.sort_by(now.title if now else titles[0])
        self._chosen.pop(viewing.view, None)
        self._show_as_asked()

    def hints(self) -> Iterable[tuple[str, str]]:
        entry, row = self.list.selected, self.finding
        if self.is_typing:
            return super().hints()
        hints = [("evidence", "open" if entry.opens else "details")] if entry else []
        hints = hints if entry and (entry.opens or row) else []
        if self.activity.display:
            hints = [("back", "dismiss"), *hints]
        hints += self.row_hints()
        hints += [("sort", "sort")] * bool(self._sheet.titles)
        hints += [("filter", "filter"), ("palette", "go to")]
        if row and is_problem(row):
            hints.append(("acknowledge", "unsilence" if row.acknowledged else "silence"))
        every = "all rows" if self.viewing.problems_only else "problems"
        others = [("why", "why"), ("problems", every), ("copy", "copy"), ("deep", "deep")]
        return [*hints, *others, ("sources", "sources"), ("audit", "past fixes")]

    def text_to_copy(self) -> str:
        return self.console_app.fixing.command() or super().text_to_copy()

    def on_entry_list_clicked(self, event: EntryList.Clicked) -> None:
        self._pressed_at = time.monotonic()
        self._hold_selection()
        if event.twice:
            self.action_do("evidence")

    def on_click(self, event: events.Click) -> None:
        x, y = event.screen_x, event.screen_y
        if self.tabs.region.contains(x, y):
            starts = self._tab_starts[y - self.tabs.region.y]
            self.open([view for start, view in starts if start <= x][-1])
        elif self._sheet.heading and self.heading.region.contains(x, y):
            line = self._sheet.heading
            piece = [text for at, (text, _) in enumerate(line) if width_of(line[:at]) <= x][-1]
            if (title := piece.strip(" ↑↓")) in self._sheet.titles:
                self.viewing.sort_by(title)
                self._show_as_asked()

    def _hold_selection(self) -> None:
        if self.list.selected:
            self._chosen[self.viewing.view] = self.list.selected.key
        self._follow_selection()

    def _follow_selection(self) -> None:
        self.detail.draw()
        self.keys.draw()

    def _badges(self) -> Line:
        badges: Line = [("problems ", "accent")] if self.viewing.problems_only else []
        return badges + self.filter_badge() + self.console_app.badges()

    def _draw_detail(self, width: int) -> list[Line]:
        entry, row, height = self.list.selected, self.finding, self.detail.size.height
        app = self.console_app
        if row:
            more = "" if entry and entry.opens else app.key("evidence")
            return draw_detail(row, app.feed.report, self.fix_keys(row), more, width, height)
        return draw_agent_detail(entry.agent, width) if entry and entry.agent else []

    def _draw_emptiness(self, width: int) -> list[Line]:
        app, viewing = self.console_app, self.viewing
        report, style = app.feed.report, "muted"
        if viewing.view == TIMELINE and not self.filter:
            text = "Nothing has been recorded yet." if app.feed.events else "Reading…"
        elif report.reading and viewing.pane in (None, *report.reading):
            text = "Reading…"
        elif viewing.has_nothing:
            from notgreen.ui.drawing.pages import draw_nothing

            key = app.key("demo") if app.has("demo") else ""
            return [[(" ", ""), *line] for line in draw_nothing(report, key, width)]
        elif self.filter:
            text = f"Nothing matches {self.filter!r}."
        elif viewing.problems_only and viewing.pane in (None, *by_pane(report.findings)):
            text, style = "No problems here.", "ok"
        else:
            text = (
                f"There is nothing to watch here. Press {app.key('sources')} to see what was read."
            )
        return [[], *paragraph(text, width, style, (" ", ""))]


def _fill(canvas: Canvas, lines: list[Line]) -> None:
    _resize(canvas, len(lines))
    canvas.draw(lambda width: lines)


def _resize(canvas: Canvas, height: int) -> None:
    if canvas.display != bool(height):
        canvas.display = bool(height)
    if height:
        canvas.styles.height = height
