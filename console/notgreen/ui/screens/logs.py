"""A row's log, which follows, searches and wraps."""

from collections.abc import Iterable

from notgreen.model.errors import Absent, Unreadable
from notgreen.model.findings import Finding
from notgreen.model.naming import full_name
from notgreen.ui.bindings import bound
from notgreen.ui.drawing.lines import Line, paragraph, wrap
from notgreen.ui.drawing.parts import marked
from notgreen.ui.listing import matching
from notgreen.ui.screens.reading import FOLLOW_SECONDS, SearchedScreen


class LogScreen(SearchedScreen):
    BINDINGS = bound("wrap")

    def __init__(self, row: Finding) -> None:
        super().__init__()
        self.heading = f"Log of {full_name(row)}"
        self._row = row
        self._lines: list[str] = []
        self._notice = "Reading…"
        self._wraps = True

    def on_mount(self) -> None:
        self.watch(self.page, "scroll_y", lambda: self.top.draw(), init=False)
        self._read_soon()

    def _read_soon(self) -> None:
        self.run_worker(self.console_app.guarded(self._read))

    async def _read(self) -> None:
        """While the user has scrolled back, the lines hold still."""
        if self._following:
            try:
                lines = await self.console_app.box.logs(self._row)
                self._lines, self._notice = lines, "" if lines else "The log is empty."
            except (Unreadable, Absent) as error:
                self._notice = f"The log cannot be read: {error}"
        self.show()
        self.set_timer(FOLLOW_SECONDS, self._read_soon)

    @property
    def _following(self) -> bool:
        return self.page.scroll_offset.y >= self.page.max_scroll_y

    def show(self) -> None:
        following = self._following
        super().show()
        if following:
            self.page.scroll_end(animate=False)

    def filter_changed(self) -> None:
        self.show()
        self.page.scroll_end(animate=False)

    def action_do(self, action: str) -> None:
        if action == "wrap":
            self._wraps = not self._wraps
            self.show()
        else:
            super().action_do(action)

    def draw_heading(self) -> Line:
        state = ("following", "ok") if self._following else ("paused", "warn")
        return [*super().draw_heading(), ("  ", ""), state]

    def draw(self, width: int) -> list[Line]:
        found = matching(self._lines, self.filter, str)
        texts = [part for text in found for part in (wrap(text, width) if self._wraps else [text])]
        notice = self._notice or ("" if found else f"No line holds {self.filter!r}.")
        return [
            *(marked(text, self.filter) for text in texts),
            *paragraph(notice, width, "unknown"),
        ]

    def hints(self) -> Iterable[tuple[str, str]]:
        others = [("wrap", "cut long lines" if self._wraps else "wrap"), ("bottom", "follow")]
        return [*super().hints(), *([] if self.is_typing else others)]
