"""A list of findings whose selection holds still while they change."""

from bisect import bisect_right
from datetime import datetime
from itertools import accumulate

from textual import events
from textual.geometry import Size
from textual.message import Message

from notgreen.model.findings import Finding, instant
from notgreen.ui.drawing.lines import Line
from notgreen.ui.drawing.rows import Columns, is_problem
from notgreen.ui.widgets.canvas import Canvas, Drawing


class FindingList(Canvas):
    """Only the rows in sight are ever drawn."""

    class Clicked(Message):
        def __init__(self, rows: "FindingList", twice: bool) -> None:
            super().__init__()
            self.rows = rows
            self.twice = twice

    class LaidOut(Message):
        pass

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: list[Finding] = []
        self.cursor = 0
        self.columns = Columns.fitting([], 0)
        self.in_line_with: list[Finding] = []
        """The rows that set the columns' widths, where several lists stand above each other."""
        self._active = False
        self._remedies = False
        self._now = instant(0)
        self._starts = [0]
        self._wrapped: dict[int, int] = {}
        self._drawn: dict[int, list[Line]] = {}

    @property
    def selected(self) -> Finding | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def cursor_in_sight(self) -> bool:
        return 0 <= self._starts[self.cursor] - self.scroll_offset.y < self.size.height

    @property
    def length(self) -> int:
        """In lines."""
        return self._starts[-1]

    def show(
        self, rows: list[Finding], now: datetime, *, remedies: bool = False, hold: bool = True
    ) -> None:
        """With `hold`, the selected row keeps its place on the screen."""
        selected, top = self.selected, self.scroll_offset.y
        offset = self._starts[self.cursor] - top
        self.rows, self._now, self._remedies = rows, now, remedies
        found = (at for at, row in enumerate(rows) if selected and row.id == selected.id)
        self.cursor = next(found, max(min(self.cursor, len(rows) - 1), 0)) if hold else 0
        self._lay_out()
        # At the very top a new failure should come into sight, so there the rows give way.
        self._scroll(self._starts[self.cursor] - offset if hold and top else 0)
        if self._active and 0 <= offset < self.size.height:
            self._reveal()
        self.repaint_changes()

    def select(self, index: int) -> None:
        self.cursor = max(min(index, len(self.rows) - 1), 0)
        self._reveal()
        self.repaint_changes()

    def activate(self, active: bool) -> None:
        """Only the active list shows its cursor."""
        if active != self._active:
            self._active = active
            self.set_class(active, "-selected")
            self.repaint_changes()

    def draw(self, drawing: Drawing | None = None) -> None:
        self._lay_out()
        if self._active:
            self._reveal()
        self.repaint_changes()
        self.post_message(self.LaidOut())

    def line_at(self, index: int) -> tuple[Line, bool]:
        if index >= self.length:
            return [], False
        at = bisect_right(self._starts, index) - 1
        if at not in self._drawn:
            more = self._wrapped.get(at, 0)
            self._drawn[at] = self.columns.draw(self.rows[at], more, self._remedies, self._now)
        return self._drawn[at][index - self._starts[at]], self._active and at == self.cursor

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (index := offset.y + self.scroll_offset.y) < self.length:
            self.select(bisect_right(self._starts, index) - 1)
        self.post_message(self.Clicked(self, twice=event.chain > 1))

    def _lay_out(self) -> None:
        self.columns = columns = Columns.fitting(
            self.in_line_with or self.rows, max(self.size.width - 1, 20)
        )
        heights = [columns.least_lines(row, self._remedies) for row in self.rows]
        self._wrapped, self._drawn = {}, {}
        # Blank lines go to showing problems whole; in the overview, so do the healthy rows' lines.
        spare = self.size.height - sum(
            lines
            for row, lines in zip(self.rows, heights, strict=True)
            if is_problem(row) or not self._remedies
        )
        for at, row in enumerate(self.rows):
            if spare <= 0:
                break
            self._wrapped[at] = more = min(columns.wrapped_lines(row), spare)
            heights[at] += more
            spare -= more
        self._starts = [0, *accumulate(heights)]
        self.virtual_size = Size(0, self.length)

    def _reveal(self) -> None:
        if self.rows and self.size.height:
            lowest = self._starts[self.cursor + 1] - self.size.height
            self._scroll(min(max(self.scroll_offset.y, lowest), self._starts[self.cursor]))

    def _scroll(self, y: int) -> None:
        if y != self.scroll_offset.y:
            self.scroll_to(y=y, animate=False, immediate=True, force=True)
