"""What every full screen of the console has: the keys that work anywhere, and a line of keys."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from textual.screen import Screen

from notgreen.model.findings import Finding
from notgreen.model.pages import READ, WRITE, Holder
from notgreen.ui.bindings import FIX_ACTIONS, action_of, bound
from notgreen.ui.drawing.bars import draw_keys
from notgreen.ui.drawing.lines import Line
from notgreen.ui.textual_internals.leaks import remove_field
from notgreen.ui.widgets.canvas import Canvas

if TYPE_CHECKING:
    from textual.widgets import Input

    from notgreen.ui.console import ConsoleApp

ROW_ACTIONS = ("logs", "acknowledge", *FIX_ACTIONS)
PAGE_ACTIONS = {"read-view": (READ, "prompt"), "write-view": (WRITE, "kept")}
"""The kind of page that each opens, and its word in the line of keys."""
_ANYWHERE = ("help", "quit", "palette", "theme", "refresh", "deep", "why", "sources", "audit")


class View(Screen[None], inherit_bindings=False):
    BINDINGS = bound("back", "copy", "unpin-all", *_ANYWHERE, *ROW_ACTIONS, *PAGE_ACTIONS)

    def __init__(self) -> None:
        super().__init__()
        self.keys = Canvas(self._draw_keys, id="keys")

    @property
    def console_app(self) -> "ConsoleApp":
        return cast("ConsoleApp", self.app)

    @property
    def finding(self) -> Finding | None:
        """The row that fix keys apply to."""
        return None

    @property
    def holder(self) -> Holder | None:
        """The row or agent whose pages of stored text the keys open."""
        return self.finding

    @property
    def finding_was_seen(self) -> bool:
        """Whether a key press can be taken to mean that row, without asking."""
        return True

    def show(self) -> None:
        """Bring the screen up to date with the report."""

    def hints(self) -> Iterable[tuple[str, str]]:
        """Actions with their labels, most useful first."""
        return [("back", "back"), ("copy", "copy")]

    def text_to_copy(self) -> str:
        row = self.finding
        if row is None:
            return ""
        return row.evidence.snippet or row.evidence.command or f"{row.subject}: {row.really}"

    def action_do(self, action: str) -> None:
        if action == "back":
            self.dismiss()
        else:
            self.console_app.do(action, self)

    def on_screen_resume(self) -> None:
        self.show()

    def row_hints(self) -> list[tuple[str, str]]:
        row = self.finding
        kinds = self.holder.pages if self.holder else []
        pages = [(action, word) for action, (kind, word) in PAGE_ACTIONS.items() if kind in kinds]
        if row is None:
            return pages
        # Of two fixes that share a key, it runs the first.
        hints = list({action_of(fix): fix for fix in reversed(row.fixes)}.items())[::-1]
        if row.has_logs:
            hints.append(("logs", "logs"))
        return hints + pages

    def fix_keys(self, row: Finding) -> dict[str, str]:
        app = self.console_app
        return {fix: app.key(action) for action, fix in self.row_hints() if fix in row.fixes}

    def _draw_keys(self, width: int) -> list[Line]:
        app = self.console_app
        hints = [
            (app.key(action) or app.key("palette"), label)
            for action, label in self.hints()
            if app.has(action)
        ]
        always = [(app.key(action), action) for action in ("help", "quit")]
        return [draw_keys(hints, always, width)]


class Filtering(View):
    """A screen that is narrowed as one types."""

    BINDINGS = bound("filter")

    def __init__(self) -> None:
        super().__init__()
        self.filter = ""
        self._field: Input | None = None
        self._focused_before = self.focused

    @property
    def is_typing(self) -> bool:
        return self._field is not None

    def filter_changed(self) -> None:
        self.show()

    def filter_badge(self) -> Line:
        return [(f"/{self.filter[:16]} ", "accent")] if self.filter else []

    def hints(self) -> Iterable[tuple[str, str]]:
        if self.is_typing:
            return [("evidence", "keep"), ("back", "clear")]
        return [("filter", "search"), *super().hints()]

    def action_do(self, action: str) -> None:
        if action == "filter":
            self._open_field()
        elif action == "back" and (self.is_typing or self.filter):
            self.filter = ""
            self.on_input_submitted()
            self.filter_changed()
        else:
            super().action_do(action)

    def on_input_changed(self, event: "Input.Changed") -> None:
        if self.is_typing and event.value != self.filter:
            self.filter = event.value
            self.filter_changed()

    def on_input_submitted(self) -> None:
        if self._field:
            self.set_focus(self._focused_before)
            remove_field(self._field)
            self._field = None
        self.show()

    def _open_field(self) -> None:
        from notgreen.ui.widgets.fields import text_field

        if self._field is None:
            self._focused_before = self.focused
            self._field = text_field(
                self.filter, "words that must be there, and !words that must not"
            )
            self.mount(self._field, before=self.keys)
            self.set_focus(self._field)
            self.show()
