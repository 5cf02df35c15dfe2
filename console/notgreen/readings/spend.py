"""What an agent has used, added up."""

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading
from notgreen.readings.model_calls import Kind

DAYS_SHOWN = 14


class Used(Struct, kw_only=True):
    calls: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None
    """Dollars, of the calls that have a price. None if none has."""

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Spender(Struct, kw_only=True):
    """A job, a chat, the heartbeat, or side calls, in the last 24 hours."""

    name: str
    kind: Kind
    used: Used
    idle: Used
    """In runs that delivered nothing."""
    runs: int
    runs_a_day: float | None = None
    """By a job's schedule."""


class Usage(Reading, kw_only=True):
    """`subject` is the agent or profile. What is not by the day is of the last 24 hours."""

    pane: Pane = "spend"
    until: float
    days: list[Used]
    """Spans of 24 hours, oldest first. The last ends at `until`."""
    days_known: int
    """How many days before the last one its records reach back to."""
    by_kind: dict[Kind, int]
    by_model: dict[str, Used]
    idle: Used
    spenders: list[Spender]
    """The costliest, and those that cost most without delivering."""
    unpriced: list[str] = []
    subscribed: list[str] = []
    """Models that a subscription pays for."""
    uncounted: int = 0
    """Answers that came with no count of tokens."""
    failed: int = 0
    estimates: list[str] = []
    """Why a figure is not exact, in whole sentences."""
    no_price_table: bool = False
    """A price was needed, and the extra that has them is not installed."""
    troubles: list[str] = []
    store: str
