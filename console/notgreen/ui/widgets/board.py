"""The middle of the screen: a grid of panes, or one list."""

from collections.abc import Mapping
from datetime import datetime

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from notgreen.model.findings import Finding, tally
from notgreen.model.panes import Pane, spec_of
from notgreen.ui.drawing.bars import counts, worst_count
from notgreen.ui.drawing.lines import text_of
from notgreen.ui.widgets.canvas import Canvas, Drawing, Page, distance
from notgreen.ui.widgets.finding_list import FindingList
from notgreen.ui.widgets.grid import Grid

_TITLE_COLOURS = {"fail": "$error", "unknown": "$warning", "warn": "$warning", "ok": "$success"}


class Board(Widget):
    class Selected(Message):
        def __init__(self, opened: bool) -> None:
            super().__init__()
            self.opened = opened

    def __init__(self) -> None:
        super().__init__()
        self.list = FindingList("list")
        self.active = self.list
        self.cards: dict[Pane, FindingList] = {}
        self._heading = Canvas(lambda width: [self.list.columns.heading()], id="columns")
        self._grid = Container(id="cards")
        self._message = Page(id="message")
        self._message.can_focus = False
        self._in_order: list[FindingList] = []
        self._arranged: object = None

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.list, self._grid, self._message)

    @property
    def selected(self) -> Finding | None:
        return self.active.selected if self._in_order else None

    @property
    def is_grid(self) -> bool:
        return self._grid.display

    def show_message(self, drawing: Drawing) -> None:
        self._display(self._message)
        self._in_order = []
        self._message.draw(drawing)

    def show_list(self, rows: list[Finding], now: datetime, remedies: bool, hold: bool) -> None:
        self._display(self._heading, self.list)
        self._in_order = [self.list]
        self._activate(self.list)
        self.list.show(rows, now, remedies=remedies, hold=hold)
        self._heading.draw()

    def show_grid(
        self,
        panes: Mapping[Pane, list[Finding]],
        keys: Mapping[str, str],
        grid: Grid,
        now: datetime,
        hold: bool,
    ) -> None:
        self._display(self._grid)
        in_sight = [row for rows in panes.values() for row in rows[: max(grid.heights)]]
        for pane, rows in panes.items():
            if pane not in self.cards:
                self.cards[pane] = FindingList()
                self._grid.mount(self.cards[pane])
            card = self.cards[pane]
            name = f"{keys.get(pane, '')} {spec_of(pane).title}".lstrip()
            title = _title(name, rows, " " * (grid.columns == 1))
            if card.border_title != title.markup:
                card.border_title = title
            card.in_line_with = in_sight if grid.columns == 1 else []
            card.show(rows, now, remedies=True, hold=hold)
        self._in_order = [self.cards[pane] for pane in panes]
        self._arrange(grid)
        self._activate(self.active if hold and self.active in self._in_order else self._in_order[0])

    def select(self, finding_id: str) -> None:
        for rows in self._in_order:
            for index, row in enumerate(rows.rows):
                if row.id == finding_id:
                    self._activate(rows)
                    rows.select(index)

    def move(self, move: str) -> None:
        """Up and down cross from one card into the next."""
        if not self._in_order:
            self._message.action_do(move)
            return
        rows = self.active
        lines_per_row = max(rows.length / len(rows.rows), 1)
        step = distance(move, int(rows.size.height / lines_per_row), len(rows.rows))
        beside = self._in_order.index(rows) + step
        leaving = not 0 <= rows.cursor + step < len(rows.rows)
        if move in ("up", "down") and leaving and 0 <= beside < len(self._in_order):
            self._activate(self._in_order[beside])
            self.active.select(0 if step > 0 else len(self.active.rows))
        else:
            rows.select(rows.cursor + step)

    def next_card(self, step: int) -> None:
        at = self._in_order.index(self.active) + step
        self._activate(self._in_order[at % len(self._in_order)])
        self.active.select(self.active.cursor)

    def on_finding_list_clicked(self, event: FindingList.Clicked) -> None:
        self._activate(event.rows)
        self.post_message(self.Selected(opened=event.twice))

    def on_finding_list_laid_out(self) -> None:
        self._heading.draw()

    def _activate(self, rows: FindingList) -> None:
        if rows is not self.active:
            self.active.activate(False)
        self.active = rows
        rows.activate(True)

    def _display(self, *shown: Widget) -> None:
        for part in (self._heading, self.list, self._grid, self._message):
            if part.display != (part in shown):
                part.display = part in shown

    def _arrange(self, grid: Grid) -> None:
        """Only when it differs, since a layout repaints the whole screen."""
        order = self._in_order
        if self._arranged == (order, grid):
            return
        self._arranged = order, grid
        for card in self.cards.values():
            card.display = card in order
            card.styles.column_span = -len(order) % grid.columns + 1 if card is order[-1] else 1
        self._grid.sort_children(key=lambda card: order.index(card) if card in order else 99)
        self._grid.set_class(grid.columns == 1, "-single")
        self._grid.styles.grid_size_columns = grid.columns
        self._grid.styles.grid_rows = tuple(grid.heights)


def _title(name: str, rows: list[Finding], margin: str) -> Content:
    colour = _TITLE_COLOURS.get(worst_count(rows)[1], "$foreground")
    old = " · old data" if any(row.as_of for row in rows) else ""
    tallied = text_of(counts(tally(rows)))
    return Content.assemble(margin, (name, f"bold {colour}"), f"  {tallied}{old}{margin}")
