"""Shortens a budget file, with a gauge that counts as its runtime does."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widgets import TextArea

from notgreen.model.fixes import Editor
from notgreen.moved import counting_once_called
from notgreen.text.counting import measure, measure_lines
from notgreen.ui.drawing.bars import draw_keys
from notgreen.ui.drawing.charts import gauge
from notgreen.ui.drawing.lines import Line, paragraph
from notgreen.ui.widgets.canvas import Canvas

_HINTS = [("^s", "save"), ("^k", "cut to line end"), ("^z", "undo"), ("esc", "cancel")]


class EditorScreen(ModalScreen[str | None]):
    takes_ctrl_c = True
    takes_alt = True
    BINDINGS = [
        Binding("ctrl+s,f2", "save"),
        Binding("escape", "cancel"),
    ]

    def __init__(self, target: str, editor: Editor, draft: str | None) -> None:
        super().__init__()
        self._editor = editor
        self._target = target
        self._warned = False
        self._resumed = draft is not None
        self.area = TextArea(editor.text if draft is None else draft, show_line_numbers=True)
        self.area.cursor_blink = False
        self.gauge = Canvas(self._draw_gauge, id="gauge")

    def compose(self) -> ComposeResult:
        yield Canvas(lambda width: [[(f" Edit {self._target}", "strong")]], id="title")
        yield from (self.gauge, self.area)
        yield Canvas(lambda width: [draw_keys(_HINTS, (), width)], id="keys")

    def on_text_area_changed(self) -> None:
        self._warned = False
        self.gauge.draw()

    def action_save(self) -> None:
        self.dismiss(self.area.text)

    def action_cancel(self) -> None:
        if self._warned or not (self._resumed or self.area.history.undo_stack):
            self.dismiss(None)
        else:
            self._warned = True
            self.gauge.draw()

    def _draw_gauge(self, width: int) -> list[Line]:
        editor, text = self._editor, self.area.text
        counting = editor.counted_as or counting_once_called(editor.counting)
        used = measure(counting, text)
        free, lines = editor.cap - used, measure_lines(counting, text)
        over = free < 0 or lines > (editor.max_lines or lines)
        style = "fail" if over else "warn" if free < editor.cap / 10 else "ok"
        figures = f" {used:,} / {editor.cap:,}: {abs(free):,} {'over' if free < 0 else 'free'}"
        if editor.max_lines:
            figures += f"; {lines:,} / {editor.max_lines:,} lines"
        meter = gauge(used, editor.cap, max(min(width - len(figures) - 2, 40), 2), style)
        hint = "Press esc again to throw your changes away." if self._warned else editor.hint
        advice = paragraph(hint, width, "warn" if self._warned else "muted", (" ", ""))
        return [[(" ", ""), *meter, (figures, style)], *advice]
