"""A sheet is a heading and a list of entries."""

from collections.abc import Callable

from msgspec import Struct

from notgreen.model.agents import Agent
from notgreen.model.findings import Finding
from notgreen.ui.drawing.lines import Line


class Entry(Struct):
    draw: Callable[[], list[Line]]
    height: int = 1
    key: str = ""
    """What the cursor holds on to while entries come and go. It passes over one with none."""
    row: Finding | None = None
    """The row that fix keys apply to."""
    agent: Agent | None = None
    opens: str = ""
    """The view that Enter goes to, in place of the row's evidence."""


class Sheet(Struct):
    entries: list[Entry]
    heading: Line = []
    """It stays in sight. Each title is a piece of its own, so that a click can find it."""
    titles: list[str] = []
    """Those that it can be sorted by."""

    @property
    def height(self) -> int:
        return bool(self.heading) + sum(entry.height for entry in self.entries)


def plain(*lines: Line) -> Entry:
    return Entry(lambda: list(lines), len(lines))
