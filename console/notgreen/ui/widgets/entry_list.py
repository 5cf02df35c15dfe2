"""A list whose selection holds still while its entries change."""

from bisect import bisect_right
from itertools import accumulate

from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from notgreen.ui.drawing.lines import Line
from notgreen.ui.sheets.entries import Entry
from notgreen.ui.widgets.canvas import Canvas, Drawing, distance


class EntryList(Canvas):
    """Only the entries in sight are ever drawn."""

    class Clicked(Message):
        def __init__(self, twice: bool) -> None:
            super().__init__()
            self.twice = twice

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._entries: list[Entry] = []
        self._stops: list[int] = []
        """The entries that the cursor can be on."""
        self._cursor = 0
        """Among the stops."""
        self._starts = [0]
        self._drawn: dict[int, list[Line]] = {}
        self._strips: dict[object, Strip] = {}
        self._look: object = None

    @property
    def selected(self) -> Entry | None:
        return self._entries[self._stops[self._cursor]] if self._stops else None

    @property
    def cursor_in_sight(self) -> bool:
        return 0 <= self._cursor_line - self.scroll_offset.y < self.size.height

    def show(self, entries: list[Entry], key: str) -> None:
        """Selects the entry of that key, or else a neighbour of the one that was selected."""
        held = self.selected is not None and self.selected.key == key
        top, in_sight = self.scroll_offset.y, self.cursor_in_sight
        offset = self._cursor_line - top
        self._entries, self._drawn = entries, {}
        self._stops = [at for at, entry in enumerate(entries) if entry.key]
        self._starts = [0, *accumulate(entry.height for entry in entries)]
        found = (stop for stop, at in enumerate(self._stops) if entries[at].key == key)
        self._cursor = next(found, max(min(self._cursor, len(self._stops) - 1), 0))
        self.virtual_size = Size(0, self._starts[-1])
        # At the very top a new failure should come into sight, so there the entries give way.
        self._scroll(self._cursor_line - offset if held and top else 0)
        if in_sight or not held:
            self._reveal()
        self.repaint_changes()

    def move(self, move: str) -> None:
        """Without anything to select, it scrolls."""
        if not self._stops:
            self._scroll(self.scroll_offset.y + distance(move, self.size.height, self._starts[-1]))
            return
        page = self.size.height * len(self._stops) // self._starts[-1]
        self._select(self._cursor + distance(move, page, len(self._stops)))

    def draw(self, drawing: Drawing | None = None) -> None:
        self._reveal()
        self.repaint_changes()

    def line_at(self, index: int) -> tuple[Line, bool]:
        if index >= self._starts[-1]:
            return [], False
        at = bisect_right(self._starts, index) - 1
        if at not in self._drawn:
            self._drawn[at] = self._entries[at].draw()
        return self._drawn[at][index - self._starts[at]], self._entries[at] is self.selected

    def render_lines(self, crop: Region) -> list[Strip]:
        """Scrolling moves every line, and Textual would make each of them anew."""
        self._base = self.rich_style
        look = self._base, self.app.theme, self.size.width, self.region.width
        if look != self._look or len(self._strips) > 3 * self.size.height:
            self._look, self._strips = look, {}
        top, strips = self.scroll_offset.y, []
        for y in crop.line_range:
            line, selected = self._painted[y] = self.line_at(top + y)
            if (key := (*line, selected)) not in self._strips:
                strip = self.render_line(y).extend_cell_length(look[-1], self._base)
                for each in self.get_line_filters():
                    strip = strip.apply_filter(each, self.background_colors[1])
                self._strips[key] = strip
            strips.append(self._strips[key].crop(*crop.column_span))
        return strips

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            at = bisect_right(self._starts, offset.y + self.scroll_offset.y) - 1
            if at in self._stops:
                self._select(self._stops.index(at))
                self.post_message(self.Clicked(twice=event.chain > 1))

    @property
    def _cursor_line(self) -> int:
        return self._starts[self._stops[self._cursor]] if self._stops else 0

    def _select(self, stop: int) -> None:
        self._cursor = max(min(stop, len(self._stops) - 1), 0)
        self.draw()

    def _reveal(self) -> None:
        """With the headings above the first entry."""
        if self._stops and self.size.height:
            lowest = self._starts[self._stops[self._cursor] + 1] - self.size.height
            top = max(self.scroll_offset.y if self._cursor else 0, lowest)
            self._scroll(min(top, self._cursor_line))

    def _scroll(self, y: int) -> None:
        if y != self.scroll_offset.y:
            self.scroll_to(y=y, animate=False, immediate=True, force=True)
