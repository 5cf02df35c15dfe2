"""Asks why an agent does not know something."""

from collections.abc import Iterable
from functools import partial

from textual.app import ComposeResult
from textual.widgets import Input

from notgreen.model.answers import SAVE, Answer, WhyReply
from notgreen.model.fixes import Attempt
from notgreen.ui.bindings import bound
from notgreen.ui.drawing.fixes import draw_attempt
from notgreen.ui.drawing.lines import Line, paragraph
from notgreen.ui.drawing.pages import draw_why_reply
from notgreen.ui.screens.palette import Command, Palette
from notgreen.ui.screens.reading import ReadingScreen
from notgreen.ui.widgets.fields import text_field

_INTRODUCTION = (
    "Type a few words that the agent should remember. notgreen looks for them in each agent's "
    "files, index and chats, and says whether the model gets to see them."
)
_TO_TRY = ' Try "spare key", "garage door code", "aisle seat" or "delete any email".'


class WhyScreen(ReadingScreen):
    BINDINGS = bound("filter")
    heading = "Why does it not know this?"

    def __init__(self) -> None:
        super().__init__()
        self.reply: WhyReply | None = None
        self._saved: Attempt | None = None
        self._question = text_field("", "words that it should remember")

    def compose(self) -> ComposeResult:
        yield from (self.top, self._question, self.page, self.keys)

    def action_do(self, action: str) -> None:
        if action in ("filter", "why"):
            self.set_focus(self._question)
            self.keys.draw()
        elif action == SAVE and self.console_app.has(SAVE):
            self._choose_whose()
        else:
            super().action_do(action)

    @property
    def _savable(self) -> list[Answer]:
        answers = self.reply.answers if self.reply and self.console_app.has(SAVE) else []
        return [answer for answer in answers if answer.save_to]

    def _choose_whose(self) -> None:
        app = self.console_app

        def start(answer: Answer) -> None:
            self.run_worker(app.guarded(partial(self._save, answer)), group=SAVE)

        if len(self._savable) == 1:
            start(self._savable[0])
        elif self._savable:
            choices = [Command(a.who, "save it here", "", partial(start, a)) for a in self._savable]
            palette = Palette(choices, "Which agent should remember it?", "an agent")
            app.push_screen(palette, lambda command: command.run() if command else None)
        else:
            app.say("Nothing here can be saved. Each answer says what to do instead.")

    async def _save(self, answer: Answer) -> None:
        from notgreen.ui import flows

        asked = self.reply.text if self.reply else ""
        if saved := await flows.save(self.console_app, answer):
            fact, self._saved = saved
            is_saved = self._saved.result and self._saved.result.effect == "fixed"
            reworded = is_saved and asked.lower() not in fact.lower()
            self._question.value = fact if reworded else asked
            self._ask(self._question.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self._saved = None
            self._ask(event.value)

    def _ask(self, text: str) -> None:
        self.set_focus(self.page)
        self.run_worker(self.console_app.guarded(partial(self._search, text)), exclusive=True)

    async def _search(self, text: str) -> None:
        self.reply = WhyReply(text=text)
        self.show()
        async for reply in self.console_app.box.why(text):
            self.reply = reply
            self.show()

    def draw(self, width: int) -> list[Line]:
        if self.reply is None:
            hint = _TO_TRY if self.console_app.mode == "demo" else ""
            return [[], *paragraph(_INTRODUCTION + hint, width, "muted")]
        saved = [[], *draw_attempt(self._saved, width, 0)] if self._saved else []
        key = self.console_app.key(SAVE) if self._savable else ""
        return [*saved, *draw_why_reply(self.reply, width, key)]

    def hints(self) -> Iterable[tuple[str, str]]:
        if self.focused is self.page:
            save = [(SAVE, "save to memory")] if self._savable else []
            return [*save, ("why", "ask again"), *super().hints()]
        return [("evidence", "search"), ("back", "back")]
