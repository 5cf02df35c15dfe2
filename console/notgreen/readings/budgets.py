"""What the readers of the Budgets pane measure."""

from typing import Literal

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading

Overflow = Literal["cut", "refuse", "warn"]
"""What a runtime does past the cap: drops text, refuses writes, or loads it all and complains."""


class LeftOut(Struct):
    """Why a file, or some of its entries, stays out of the prompt whatever its size."""

    state: Literal["blocked", "unreadable", "dropped", "unused", "off"]
    reason: str
    """A whole sentence that calls it "this file"."""
    remedy: str = ""
    snippet: str = ""
    cause: str | None = None


class RefusedWrite(Struct, kw_only=True):
    at: float
    session: str
    text: str
    error: str


class BudgetFile(Reading, kw_only=True):
    pane: Pane = "budgets"
    path: str
    used: int
    cap: int
    unit: str = "chars"
    injected: int
    """What the prompt gets, with the runtime's own markers."""
    overflow: Overflow = "cut"
    counted: str
    """What `used` counts, to follow "counted in"; then a sentence on where `cap` comes from."""
    raise_cap: str = ""
    """The command that raises the cap, where there is one."""
    seen_by: list[str] = []
    not_seen_by: list[str] = []
    unseen: list[tuple[int, str]] = []
    """The first of the lines that never reach the model, with their numbers."""
    unseen_lines: int = 0
    unseen_range: tuple[int, int] | None = None
    """The first and the last of them."""
    comment_lines: int = 0
    """Lines of comments and front matter, which the runtime takes out before it counts."""
    left_out: LeftOut | None = None
    garbled: LeftOut | None = None
    """It is loaded, but not as it was written."""
    caveat: str = ""
    """What could not be checked, in whole sentences."""
    room: int | None = None
    """What the files before it leave of a shared total, where that is less than `cap`."""
    total_id: str | None = None
    entries: int | None = None
    entry_cost: int = 0
    """What one more entry takes, beyond its own text."""
    drift: str = ""
    """Why its runtime refuses to change entries, to follow "because"."""
    refused: list[RefusedWrite] = []
    refused_unknown: str = ""
    """Why refused writes could not be looked up."""

    @property
    def limit(self) -> int:
        return self.cap if self.room is None else self.room

    @property
    def unit_name(self) -> str:
        return "characters" if self.unit == "chars" else self.unit


class Share(Struct):
    name: str
    wanted: int
    """What the file would take if there were no total."""
    injected: int


class BudgetTotal(Reading, kw_only=True):
    """A cap that several files share, spent in their order."""

    pane: Pane = "budgets"
    folder: str
    cap: int
    shares: list[Share]
    counted: str
    raise_cap: str = ""
    overflow: Overflow = "cut"
    cause: str | None = None
    """The row of a file that is too large on its own."""

    @property
    def used(self) -> int:
        return sum(share.wanted for share in self.shares)


class StartUpContext(Reading, kw_only=True):
    """What a memory plugin added to the first prompt of a project's latest session."""

    pane: Pane = "budgets"
    at: float
    chars: int
    """As the model got it."""
    is_preview: bool
    """It was too long, so the model got its start and the name of a file."""
    prompt_tokens: int
    transcript: str
    settings_file: str
    smaller: str
    """The settings that would shrink it, as that file would hold them."""
