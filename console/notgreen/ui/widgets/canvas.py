"""Shows what a drawing function returns."""

from collections.abc import Callable
from typing import cast

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from notgreen.ui.base_app import BaseApp
from notgreen.ui.bindings import bound
from notgreen.ui.drawing.lines import Line, fit

MOVES = ("down", "up", "page-down", "page-up", "top", "bottom")
Drawing = Callable[[int], list[Line]]


class Canvas(ScrollView, can_focus=False, inherit_bindings=False):
    """It neither scrolls nor asks for a layout, which makes it cheap to redraw on every key."""

    def __init__(self, drawing: Drawing = lambda width: [], id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines: list[Line] = []
        self._drawing = drawing
        self._base = Style.null()
        self._painted: dict[int, tuple[Line, bool]] = {}

    @property
    def room(self) -> int:
        return self.size.width

    def draw(self, drawing: Drawing | None = None) -> None:
        self._drawing = drawing or self._drawing
        if self.size.width:
            self.lines = self._drawing(self.room)
            self.repaint_changes()

    def on_resize(self) -> None:
        self.draw()

    def line_at(self, index: int) -> tuple[Line, bool]:
        """The line, and whether the cursor is on it."""
        return (self.lines[index] if index < len(self.lines) else []), False

    def repaint_changes(self) -> None:
        top = self.scroll_offset.y
        for y in range(self.size.height):
            if self.line_at(top + y) != self._painted.get(y):
                self.refresh(Region(0, y, self.size.width, 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base = self.rich_style  # it takes longer to work out than a line does to draw
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line, selected = self._painted[y] = self.line_at(self.scroll_offset.y + y)
        line_styles, base = cast(BaseApp, self.app).line_styles, self._base
        over = line_styles["cursor"] if selected else Style.null()
        width = self.size.width
        return Strip(
            [
                Segment(text, base + line_styles.get(style) + over)
                for text, style in fit(line, width)
            ],
            width,
        )


class Page(Canvas, can_focus=True):
    """A text that scrolls."""

    BINDINGS = bound(*MOVES)

    @property
    def room(self) -> int:
        return self.size.width - 1  # the scrollbar's, so that its coming rewraps nothing

    def draw(self, drawing: Drawing | None = None) -> None:
        super().draw(drawing)
        self.virtual_size = Size(0, max(len(self.lines), 1))

    def action_do(self, move: str) -> None:
        y = self.scroll_offset.y + distance(move, self.size.height, len(self.lines))
        self.scroll_to(y=y, animate=False, immediate=True)


def distance(move: str, page: int, whole: int) -> int:
    steps = {"down": 1, "page-down": max(page - 1, 1), "bottom": whole}
    return steps.get(move) or -steps[move.replace("up", "down").replace("top", "bottom")]
