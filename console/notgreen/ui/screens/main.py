"""The overview and the panes."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult

from notgreen.model.findings import Finding, nothing_to_watch
from notgreen.model.panes import PANES, Pane, in_order
from notgreen.ui.bindings import bound
from notgreen.ui.drawing.bars import draw_status, draw_tabs
from notgreen.ui.drawing.evidence import draw_peek
from notgreen.ui.drawing.lines import Line, text_of
from notgreen.ui.drawing.rows import is_problem
from notgreen.ui.listing import by_pane, matching, problems_by_cause
from notgreen.ui.screens.view import View
from notgreen.ui.textual_internals.leaks import remove_field
from notgreen.ui.widgets.board import Board
from notgreen.ui.widgets.canvas import MOVES, Canvas
from notgreen.ui.widgets.grid import plan_grid, wanted_lines

if TYPE_CHECKING:
    from textual.widgets import Input

_PEEK = 4
_PEEK_FROM = 18
_NOTICING_SECONDS = 2.0


class MainScreen(View):
    AUTO_FOCUS = ""
    BINDINGS = bound(
        *("overview", *PANES, *MOVES, "next-pane", "previous-pane"),
        *("evidence", "filter", "problems", "demo"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.pane: Pane | None = None
        self.filter = ""
        self.problems_only = False
        self.board = Board()
        self.status = Canvas(id="status")
        self.tabs = Canvas(id="tabs")
        self.peek = Canvas(self._draw_peek, id="peek")
        self.activity = Canvas(id="activity")
        self._filter_box: Input | None = None
        self._touched = False
        """Until the user moves, the cursor stays on top while the first rows arrive."""
        self._displaced_at = -_NOTICING_SECONDS
        self._last_selected: dict[Pane | None, str] = {}

    def compose(self) -> ComposeResult:
        yield from (self.status, self.tabs, self.board, self.peek, self.activity, self.keys)

    @property
    def finding(self) -> Finding | None:
        return self.board.selected

    @property
    def finding_was_seen(self) -> bool:
        noticed = time.monotonic() - self._displaced_at > _NOTICING_SECONDS
        return noticed and self.board.active.cursor_in_sight

    @property
    def panes(self) -> list[Pane]:
        """Those that have rows, and the one that is open. A newer host may add to ours."""
        rows = self.console_app.box.report.findings
        return in_order([*(row.pane for row in rows), *filter(None, [self.pane])])

    @property
    def _has_nothing(self) -> bool:
        findings = self.console_app.box.report.findings
        return self.pane is None and not self.filter and nothing_to_watch(findings)

    def on_resize(self) -> None:
        selected = self.finding
        self.show()
        if selected and self._touched:
            self.board.select(selected.id)
            self._follow_selection()

    def show(self, hold: bool = True) -> None:
        if not self.size.width:
            return
        app = self.console_app
        report, (width, height) = app.box.report, self.size
        keys = {action: app.key(action) for action in ("overview", *PANES)}
        verdict = "unknown" if app.feed.stale and report.verdict == "ok" else report.verdict
        self.status.draw(lambda width: [draw_status(report, verdict, self._badges(), width)])
        tabs = draw_tabs(by_pane(report.findings), report.reading, self.pane, keys, width)
        activity = app.fixing.draw(width, max(height // 3, 3))
        for canvas, lines in ((self.tabs, tabs), (self.activity, activity)):
            _fill(canvas, lines)
        room = height - 2 - len(tabs) - len(activity) - (self._filter_box is not None)
        before = self.finding
        peek = self._show_rows(keys, room, hold and self._touched, bool(activity))
        if hold and before and self.finding and before.id != self.finding.id:
            self._displaced_at = time.monotonic()
        self._touched |= not report.reading
        _resize(self.peek, peek)
        self._follow_selection()

    def _show_rows(self, keys: dict[str, str], room: int, hold: bool, busy: bool) -> int:
        """Returns how much of the room is left for a look at the selected row."""
        report, width = self.console_app.box.report, self.size.width
        rows = [row for row in report.findings if self.pane in (None, row.pane)]
        rows = matching(filter(is_problem, rows) if self.problems_only else rows, self.filter)
        if not rows or (self._has_nothing and not report.reading):
            self.board.show_message(self._draw_emptiness)
            return 0
        peek = 0 if room < _PEEK_FROM or busy else _PEEK
        if self.pane is None:
            panes = by_pane(rows)
            # Whether it is a grid must not hang on a running fix, or the selection would jump.
            fits = plan_grid(list(panes.values()), width, self.size.height - 4 - _PEEK)
            if fits and (grid := plan_grid(list(panes.values()), width, room - peek) or fits):
                self.board.show_grid(panes, keys, grid, report.at, hold)
                return peek
            rows = rows if self.filter else problems_by_cause(rows) or rows
        self.board.show_list(rows, report.at, remedies=self.pane is None, hold=hold)
        wanted = wanted_lines(rows, width - 1, self.pane is None)[-1] + 1
        return peek and max(peek, room - wanted, room * 2 // 5 if room >= 30 else 0)

    def open_pane(self, pane: Pane | None) -> None:
        if selected := self.finding:
            self._last_selected[self.pane] = selected.id
        carried = selected.id if selected and selected.pane == pane and self.board.is_grid else ""
        self.pane = pane
        self.show(hold=False)
        self.board.select(carried or self._last_selected.get(pane, ""))
        self._follow_selection()

    def action_do(self, action: str) -> None:
        self._touched = True
        if action in MOVES:
            self.board.move(action)
            self._follow_selection()
        elif action == "overview" or action in PANES:
            self.open_pane(action if action in PANES else None)
        elif action in ("next-pane", "previous-pane"):
            self._turn(1 if action == "next-pane" else -1)
        elif action == "problems":
            self.problems_only = not self.problems_only
            self.show()
        elif action == "filter":
            self._open_filter()
        elif action == "back":
            self._back()
        else:
            super().action_do(action)

    def hints(self) -> Iterable[tuple[str, str]]:
        row = self.finding
        if self.focused:
            return [("evidence", "keep"), ("back", "clear")]
        hints = self.row_hints()
        if row:
            hints.append(("evidence", "evidence"))
        if self.activity.display:
            hints = [("back", "dismiss"), *hints, ("audit", "audit log")]
        hints.append(("filter", "filter"))
        if row and is_problem(row):
            hints.append(("acknowledge", "unack" if row.acknowledged else "ack"))
        every = "all rows" if self.problems_only else "problems"
        others = [("why", "why"), ("problems", every), ("copy", "copy"), ("deep", "deep")]
        return [*hints, *others, ("sources", "sources"), ("palette", "palette")]

    def text_to_copy(self) -> str:
        return self.console_app.fixing.command() or super().text_to_copy()

    def on_board_selected(self, event: Board.Selected) -> None:
        self._touched = True
        self._follow_selection()
        if event.opened:
            self.action_do("evidence")

    def on_click(self, event: events.Click) -> None:
        if 0 <= (y := event.screen_y - self.tabs.region.y) < len(self.tabs.lines):
            text = text_of(self.tabs.lines[y])
            views = (*self.panes, *self.console_app.box.report.reading, None)
            tabs = {f"{text} ".find(f" {view or 'all'} "): view for view in views}
            if starts := [x for x in tabs if 0 <= x <= event.x + 1]:
                self.open_pane(tabs[max(starts)])

    def on_input_changed(self, event: "Input.Changed") -> None:
        self.filter = event.value
        self.show(hold=False)

    def on_input_submitted(self) -> None:
        self._close_filter()

    def _open_filter(self) -> None:
        from notgreen.ui.widgets.fields import text_field

        if self._filter_box is None:
            self._filter_box = text_field(self.filter, "filter: words that must match, !not")
            self.mount(self._filter_box, before=self.keys)
            self.set_focus(self._filter_box)
            self.show()

    def _close_filter(self) -> None:
        if self._filter_box:
            self.set_focus(None)
            remove_field(self._filter_box)
            self._filter_box = None
        self.show()

    def _back(self) -> None:
        if self._filter_box is None and self.console_app.fixing.dismiss():
            self.show()
        elif self._filter_box or self.filter:
            self.filter = ""
            self._close_filter()
        elif self.pane:
            self.open_pane(None)

    def _turn(self, step: int) -> None:
        if self.pane is None and self.board.is_grid:
            self.board.next_card(step)
            self._follow_selection()
            return
        views = [None, *self.panes]
        self.open_pane(views[(views.index(self.pane) + step) % len(views)])

    def _follow_selection(self) -> None:
        self.peek.draw()
        self.keys.draw()

    def _badges(self) -> Line:
        badges: Line = [("problems ", "accent")] if self.problems_only else []
        if self.filter:
            badges.append((f"/{self.filter[:16]} ", "accent"))
        return badges + self.console_app.badges()

    def _draw_peek(self, width: int) -> list[Line]:
        if row := self.finding:
            report = self.console_app.box.report
            return draw_peek(row, report, self.fix_keys(row), width, self.peek.size.height)
        return []

    def _draw_emptiness(self, width: int) -> list[Line]:
        app = self.console_app
        report = app.box.report
        if report.reading and self.pane in (None, *report.reading):
            return [[], [("Reading…", "muted")]]
        if self._has_nothing:
            from notgreen.ui.drawing.pages import draw_nothing

            offer = [("To see what it would look like, run ", ""), ("notgreen demo", "code")]
            if app.has("demo"):
                offer += [(" or press ", ""), (app.key("demo"), "accent")]
            return draw_nothing(report, [*offer, (".", "")], width)
        if self.filter:
            return [[], [(f"No row matches {self.filter!r}.", "muted")]]
        if any(self.pane in (None, row.pane) for row in report.findings):
            return [[], [("No problems here.", "ok")]]
        where = f"Press {app.key('sources')} to see what was read."
        return [[], [(f"This pane has nothing to watch. {where}", "muted")]]


def _fill(canvas: Canvas, lines: list[Line]) -> None:
    _resize(canvas, len(lines))
    canvas.draw(lambda width: lines)


def _resize(canvas: Canvas, height: int) -> None:
    if canvas.display != bool(height):
        canvas.display = bool(height)
    if height:
        canvas.styles.height = height
