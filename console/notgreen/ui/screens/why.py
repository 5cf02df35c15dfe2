"""Asks why an agent does not know something."""

from collections.abc import Iterable
from functools import partial

from textual.app import ComposeResult
from textual.widgets import Input

from notgreen.model.answers import WhyReply
from notgreen.ui.bindings import bound
from notgreen.ui.drawing.lines import Line, paragraph
from notgreen.ui.drawing.pages import draw_why_reply
from notgreen.ui.screens.reading import ReadingScreen
from notgreen.ui.widgets.fields import text_field

_INTRODUCTION = (
    "Type a few words that the agent should remember. Workspace files, indexes and transcripts "
    "are searched, whatever the case and spacing."
)
_TO_TRY = ' Try "spare key", "garage door code", "aisle seat" or "delete any email".'


class WhyScreen(ReadingScreen):
    BINDINGS = bound("filter")
    heading = "Why does it not know this?"

    def __init__(self) -> None:
        super().__init__()
        self.reply: WhyReply | None = None
        self._question = text_field("", "words that it should remember")

    def compose(self) -> ComposeResult:
        yield from (self.top, self._question, self.page, self.keys)

    def action_do(self, action: str) -> None:
        if action in ("filter", "why"):
            self.set_focus(self._question)
            self.keys.draw()
        else:
            super().action_do(action)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.set_focus(self.page)
            search = self.console_app.guarded(partial(self._search, event.value))
            self.run_worker(search, exclusive=True)

    async def _search(self, text: str) -> None:
        self.reply = WhyReply(text=text)
        self.show()
        async for reply in self.console_app.box.why(text):
            self.reply = reply
            self.page.draw()

    def draw(self, width: int) -> list[Line]:
        if self.reply is None:
            hint = _TO_TRY if self.console_app.mode == "demo" else ""
            return [[], *paragraph(_INTRODUCTION + hint, width, "muted")]
        return draw_why_reply(self.reply, width)

    def hints(self) -> Iterable[tuple[str, str]]:
        if self.focused is self.page:
            return [("why", "ask again"), *super().hints()]
        return [("evidence", "search"), ("back", "back")]
