"""A page of stored text: its parts, the text of one, and a question for the real search."""

from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.widgets import Input

from notgreen.model.errors import Unreadable
from notgreen.model.pages import READ, SEARCH, Holder, Page, Part, offering, walk
from notgreen.ui.bindings import bound
from notgreen.ui.drawing.lines import Line, clip, paragraph, wrap
from notgreen.ui.drawing.parts import draw_about, draw_glimpse, line_drawer, marked
from notgreen.ui.listing import matching
from notgreen.ui.screens.reading import SearchedScreen
from notgreen.ui.screens.view import PAGE_ACTIONS
from notgreen.ui.sheets.entries import Entry, plain
from notgreen.ui.textual_internals.leaks import remove_field
from notgreen.ui.widgets.canvas import MOVES, Canvas
from notgreen.ui.widgets.entry_list import EntryList
from notgreen.ui.widgets.fields import text_field

_ASK = Part(
    name="Ask its search a question…",
    note="Runs the real search and shows each hit. That may wake a model or spend a few tokens.",
)


class PartsScreen(SearchedScreen):
    """A page's parts, or those within one of them."""

    AUTO_FOCUS = ""
    BINDINGS = bound(*MOVES, "evidence")

    def __init__(self, page: Page, within: Part | None = None) -> None:
        super().__init__()
        self.shown, self._within = page, within
        self.list = EntryList("list")
        self.glimpse = Canvas(self._draw_glimpse, id="glimpse")
        self._named: list[tuple[str, Part]] = []
        self._listed: object = None
        """What the list was last made from. A new report is no reason to search it all again."""

    def compose(self) -> ComposeResult:
        yield from (self.top, self.list, self.glimpse, self.keys)

    def on_resize(self) -> None:
        self.show()

    @property
    def selected(self) -> Part | None:
        return self._named[int(self.list.selected.key)][1] if self.list.selected else None

    def parts(self) -> list[Part]:
        if self._within is None:
            return self.shown.parts
        own = replace(self._within, name="All of its text", parts=[])
        return [own] * bool(own.text) + self._within.parts

    def show(self) -> None:
        self.heading = self._within.name if self._within else self.shown.title
        width, height = self.size
        if width and self._listed != (now := (id(self.shown), self.filter, self.size)):
            self._listed = now
            self.glimpse.display = height >= 16
            self.glimpse.styles.height = max(height // 5, 4)
            self.list.show(self._entries(width - 1), self._key())
        for part in (self.top, self.glimpse, self.keys):
            part.draw()

    def _key(self) -> str:
        return self.list.selected.key if self.list.selected and not self.filter else "0"

    def _entries(self, width: int) -> list[Entry]:
        self._named = [(part.name, part) for part in self.parts()]
        notes = [self._within.note] if self._within else self.shown.notes
        if self.filter:
            found = matching(walk(self.parts()), self.filter, lambda path: _words_of(path[-1]))
            self._named = [(" > ".join(part.name for part in path), path[-1]) for path in found]
            notes = [] if found else [f"No part holds {self.filter!r}."]
        above = [line for note in notes for line in paragraph(note, width, lead=(" ", ""))]
        draw = line_drawer(self._named, width)
        listed = (Entry(partial(draw, *each), key=str(at)) for at, each in enumerate(self._named))
        source = "" if self._within or not self.shown.source else f"Read from {self.shown.source}"
        below: Line = [(f" {clip(source, width - 1, in_the_middle=True)}", "faint")]
        return [plain(*above, []), *listed, plain(below)]

    def _draw_glimpse(self, width: int) -> list[Line]:
        part = self.selected
        return draw_glimpse(part, self.filter, width, self.glimpse.size.height) if part else []

    def action_do(self, action: str) -> None:
        if action in MOVES:
            self.list.move(action)
            self.show()
        elif action != "evidence":
            super().action_do(action)
        elif part := self.selected:
            self.open(part)

    def open(self, part: Part) -> None:
        if part.parts and not (self.filter and part.text):
            self.app.push_screen(PartsScreen(self.shown, part))
        else:
            self.app.push_screen(TextScreen(self.shown, part, self.filter))

    def on_entry_list_clicked(self, event: EntryList.Clicked) -> None:
        self.show()
        if event.twice:
            self.action_do("evidence")

    def text_to_copy(self) -> str:
        return self.selected.text if self.selected else ""

    def hints(self) -> Iterable[tuple[str, str]]:
        opens = [("evidence", "open")] if self.selected and not self.is_typing else []
        return [*opens, *super().hints()]


def _words_of(part: Part) -> str:
    return " ".join((part.name, part.status, part.note, part.text))


class InsideScreen(PartsScreen):
    """Reads the page when it opens, and again when asked to."""

    def __init__(self, holder: Holder, kind: str, question: str = "") -> None:
        super().__init__(Page(title="Searching…" if question else "Reading…"))
        self._holder, self._kind, self._asked = holder, kind, question
        self._question: Input | None = None

    @property
    def holder(self) -> Holder:
        return self._holder

    def on_mount(self) -> None:
        self.run_worker(self.console_app.guarded(self._read), exclusive=True)

    async def _read(self) -> None:
        try:
            self.shown = await self.console_app.box.page(self._holder, self._kind, self._asked)
        except Unreadable as error:
            self.shown = Page(title="There is nothing to show", notes=[str(error)])
        self._listed = None
        self.show()

    def _searcher(self) -> Holder | None:
        box = self.console_app.box
        may_ask = self._kind == READ and not box.read_only and self.console_app.mode != "saved"
        return offering(box.report, self._holder, SEARCH) if may_ask else None

    def parts(self) -> list[Part]:
        is_read = bool(self.shown.parts or self.shown.notes)
        return [*super().parts(), *[_ASK] * bool(is_read and self._searcher())]

    def open(self, part: Part) -> None:
        if part is not _ASK:
            super().open(part)
        elif self._question is None:
            self._question = text_field("", "a question that its memory should answer")
            self.mount(self._question, before=self.keys)
            self.set_focus(self._question)

    def action_do(self, action: str) -> None:
        if action == "back" and self._question:
            self._take_question()
        elif action in PAGE_ACTIONS and PAGE_ACTIONS[action][0] == self._kind:
            self.dismiss()
        elif action == "refresh":
            self.on_mount()
        else:
            super().action_do(action)

    def on_input_submitted(self) -> None:
        if (question := self._take_question()) and (searcher := self._searcher()):
            self.app.push_screen(InsideScreen(searcher, SEARCH, question))
        super().on_input_submitted()

    def _take_question(self) -> str:
        field, self._question = self._question, None
        if field is None:
            return ""
        self.set_focus(None)
        remove_field(field)
        return field.value.strip()


class TextScreen(SearchedScreen):
    """A search picks its words out, and brings the first into sight."""

    BINDINGS = bound("evidence")

    def __init__(self, page: Page, part: Part, wanted: str = "") -> None:
        super().__init__()
        self.heading, self.filter = part.name, wanted
        self._shown, self._part = page, part
        self._drawn: tuple[object, list[Line]] = None, []
        self._match = -1

    def draw(self, width: int) -> list[Line]:
        if self._drawn[0] != (width, self.filter):
            text = wrap(self._part.text, width) if self._part.text else []
            lines = draw_about(self._shown, self._part, width)
            self._drawn = (width, self.filter), lines + [marked(one, self.filter) for one in text]
            self.call_after_refresh(self._go_to_match, -1)
        return self._drawn[1]

    def _go_to_match(self, after: int) -> None:
        found = [at for at, line in enumerate(self._drawn[1]) if _is_marked(line)]
        if found:
            self._match = next((at for at in found if at > after), found[0])
            self.page.scroll_to(y=max(self._match - 3, 0), animate=False, immediate=True)

    def action_do(self, action: str) -> None:
        if action == "evidence":
            self._go_to_match(self._match)
        elif action == "back" and not self.is_typing:
            self.dismiss()
        else:
            super().action_do(action)

    def text_to_copy(self) -> str:
        return self._part.text

    def hints(self) -> Iterable[tuple[str, str]]:
        onwards = [("evidence", "next match")] if self.filter and not self.is_typing else []
        return [*onwards, *super().hints()]


def _is_marked(line: Line) -> bool:
    return any(style == "on-warn" for _, style in line)
