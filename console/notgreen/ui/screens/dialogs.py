"""Dialogs. Each returns an answer, and leaves the work to its caller."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Checkbox, Input, Label

from notgreen.ui.drawing.bars import draw_keys
from notgreen.ui.drawing.lines import Line, paragraph
from notgreen.ui.widgets.canvas import Canvas, Drawing, Page
from notgreen.ui.widgets.fields import text_field

T = TypeVar("T")
Choice = Literal["run", "options", "copy"]

SCROLLING = {
    "down": "down",
    "up": "up",
    "pagedown": "page-down",
    "pageup": "page-up",
}


class Dialog(ModalScreen[T | None]):
    """None is the answer of one that was cancelled."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.frame = Vertical(id="dialog")
        self.frame.border_title = Content(title)
        self.hints: Sequence[tuple[str, str]] = ()
        self.keys = Canvas(lambda width: [draw_keys(self.hints, (), width)], id="keys")

    def answer(self, value: T | None) -> None:
        if self.is_current:  # a second key may come before the first has closed it
            self.dismiss(value)


class Confirmation(Dialog[Choice]):
    """Opens at once, and takes no answer that was typed before `offer` showed the question."""

    AUTO_FOCUS = ""
    takes_ctrl_c = True

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.page = Page(lambda width: [[("Looking at it…", "muted")]])
        self.page.can_focus = False
        self.hints = [("esc", "cancel")]
        self.choices: dict[str, Choice] = {}
        self._foot = Vertical(self.keys, id="foot")
        self._name_to_type = ""
        self._offered_at = float("inf")

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self.page, self._foot)

    async def offer(self, drawing: Drawing, choices: Sequence[Choice], name: str = "") -> None:
        """With a `name`, it has to be typed in place of `y`."""
        self._name_to_type = name if "run" in choices else ""
        keys: dict[Choice, str] = {"run": "y", "options": "o", "copy": "Y"}
        if self._name_to_type:
            keys |= {"run": "enter", "options": "ctrl+o"}
            field = text_field("")
            await self._foot.mount(Label(Content(f"Type {name} to go on:")), field, before=0)
            field.focus()
        self.choices = {keys[choice]: choice for choice in choices}
        other = "esc" if self._name_to_type else "any other key" if choices else "any key"
        self.hints = [*self.choices.items(), (other, "cancel" if "run" in choices else "close")]
        self.page.draw(drawing)
        self._offered_at = time.monotonic()
        self.on_resize()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def _fit(self) -> None:
        """The foot is docked, and would cover the end of a page that fills the dialog."""
        room = max(self.size.height - self.frame.gutter.height - self._foot.outer_size.height, 1)
        self.page.styles.max_height = room
        self.frame.border_subtitle = "the arrows show more" if len(self.page.lines) > room else ""
        self.keys.draw()

    def on_key(self, event: events.Key) -> None:
        if event.key in SCROLLING:
            self.page.action_do(SCROLLING[event.key])
        elif event.key in ("escape", "ctrl+c"):
            self.answer(None)
        elif event.time < self._offered_at:
            self.app.bell()
        elif not self._name_to_type or event.key == "ctrl+o":
            self.answer(self.choices.get(event.key))
        else:
            return
        event.stop()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip() == self._name_to_type:
            self.answer("run")
        else:
            self.app.bell()


class Form(Dialog[T]):
    """`read` turns the entries into the answer, or raises ValueError to keep the form open."""

    def __init__(
        self,
        title: str,
        introduction: str,
        fields: Mapping[str, tuple[str, str | bool]],
        read: Callable[[dict[str, str | bool]], T],
    ) -> None:
        """`fields` has a label and a first value for each name."""
        super().__init__(title)
        self.hints = [("enter", "go on"), ("tab", "next field"), ("esc", "cancel")]
        self._introduction = introduction
        self._fields = fields
        self._read = read
        self._entries: dict[str, Input | Checkbox] = {}
        self._complaint = Label(id="complaint")

    def compose(self) -> ComposeResult:
        with self.frame:
            page = Page(self._draw_introduction)
            page.can_focus = False
            yield page
            for name, (label, value) in self._fields.items():
                if isinstance(value, bool):
                    self._entries[name] = Checkbox(Content(f"{label} (space)"), value, compact=True)
                else:
                    yield Label(Content(label))
                    self._entries[name] = text_field(value)
                yield self._entries[name]
            yield from (self._complaint, self.keys)

    def _draw_introduction(self, width: int) -> list[Line]:
        return [*paragraph(self._introduction, width, "muted"), []]

    def on_key(self, event: events.Key) -> None:
        if event.key not in ("enter", "escape"):
            return
        event.stop()
        entered = {name: entry.value for name, entry in self._entries.items()}
        try:
            self.answer(self._read(entered) if event.key == "enter" else None)
        except ValueError as error:
            self._complaint.update(Content(str(error)))
