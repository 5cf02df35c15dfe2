"""The screens that show one long text: evidence, help, sources and the audit log."""

from collections.abc import Iterable

from textual.app import ComposeResult

from notgreen.model.findings import Finding
from notgreen.model.fixes import Attempt
from notgreen.ui.drawing.evidence import draw_evidence, headline, whereabouts
from notgreen.ui.drawing.fixes import draw_attempt
from notgreen.ui.drawing.lines import Line, joined, spread, text_of
from notgreen.ui.drawing.pages import draw_help, draw_sources
from notgreen.ui.screens.view import Filtering, View
from notgreen.ui.widgets.canvas import Canvas, Page

FOLLOW_SECONDS = 2.0
_MOST_ATTEMPTS = 200
_UNWRAPPED = 10_000


class ReadingScreen(View):
    heading = ""

    def __init__(self) -> None:
        super().__init__()
        self.top = Canvas(self._draw_top, id="title")
        self.page = Page(self.draw)

    def compose(self) -> ComposeResult:
        yield from (self.top, self.page, self.keys)

    def draw(self, width: int) -> list[Line]:
        raise NotImplementedError

    def draw_heading(self) -> Line:
        return [(self.heading, "strong")]

    def show(self) -> None:
        for part in (self.top, self.page, self.keys):
            part.draw()

    def text_to_copy(self) -> str:
        whole = "\n".join(text_of(line).rstrip(" ─") for line in self.draw(_UNWRAPPED))
        return super().text_to_copy() or whole

    def _draw_top(self, width: int) -> list[Line]:
        badges = [(" ", ""), *self.console_app.badges()]
        return [spread([(" ", ""), *self.draw_heading()], badges, width)]


class SearchedScreen(Filtering, ReadingScreen):
    def draw_heading(self) -> Line:
        return [*super().draw_heading(), ("  ", ""), *self.filter_badge()]


class EvidenceScreen(ReadingScreen):
    def __init__(self, row: Finding) -> None:
        super().__init__()
        self._row = row
        self._gone = False

    @property
    def finding(self) -> Finding | None:
        return None if self._gone else self._row

    def show(self) -> None:
        current = self.console_app.feed.folded.rows.get(self._row.id)
        self._row, self._gone = current or self._row, current is None
        super().show()

    def draw_heading(self) -> Line:
        gone: Line = [("GONE", "unknown")] if self._gone else []
        report = self.console_app.feed.report
        return joined([gone, headline(self._row), whereabouts(self._row, report)])

    def draw(self, width: int) -> list[Line]:
        report = self.console_app.feed.report
        return [[], *draw_evidence(self._row, report, self.fix_keys(self._row), width)]

    def action_do(self, action: str) -> None:
        if action == "copy":
            self.console_app.do_to_row("report", self._row, True)
        else:
            super().action_do(action)

    def hints(self) -> Iterable[tuple[str, str]]:
        others = [("copy", "copy a report"), ("back", "back"), ("acknowledge", "silence")]
        return [*self.row_hints(), *others]


class AuditScreen(ReadingScreen):
    heading = "Audit log: every fix that was tried, newest first"

    def __init__(self) -> None:
        super().__init__()
        self.attempts: list[Attempt] | None = None

    def on_mount(self) -> None:
        self.run_worker(self.console_app.guarded(self._read))

    async def _read(self) -> None:
        self.attempts = (await self.console_app.box.audit())[:_MOST_ATTEMPTS]
        self.page.draw()
        self.set_timer(FOLLOW_SECONDS, self.on_mount)

    def draw(self, width: int) -> list[Line]:
        if self.attempts == []:
            return [[("No fix has been tried yet.", "muted")]]
        return [line for each in self.attempts or () for line in [*draw_attempt(each, width), []]]


class HelpScreen(SearchedScreen):
    heading = "Help"

    def draw(self, width: int) -> list[Line]:
        app = self.console_app
        absent = [name for name in app.keymap if not app.has(name)]
        return draw_help(app.keymap, absent, self.filter, width)


class SourcesScreen(ReadingScreen):
    heading = "Sources"

    def draw(self, width: int) -> list[Line]:
        return draw_sources(self.console_app.box.report, width)
