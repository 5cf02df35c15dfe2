"""A Qdrant collection, beside what it should hold."""

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading
from notgreen.readings.recall import Side


class Holes(Struct, kw_only=True):
    stored: int
    """Chunks that have a number."""
    missing: int
    documents: int
    """How many have a hole."""
    examples: list[str]


class Duplicates(Struct, kw_only=True):
    compared: int
    points: int
    """Those beyond the first copy of each chunk."""
    documents: int
    most: int
    """The copies of the chunk that has the most."""
    examples: list[str]


class Traffic(Struct, kw_only=True):
    """Requests since the server started."""

    writes: int
    searches: int
    own: bool
    """False where the server counts all its collections together."""
    since: float | None = None


class Collection(Reading, kw_only=True):
    pane: Pane = "index"
    status: str
    error: str
    points: int
    sides: tuple[Side, Side] | None
    """The source's values, and those that the points hold."""
    holes: Holes | None
    duplicates: Duplicates | None = None
    points_with: dict[str, int]
    """By payload field."""
    traffic: Traffic | None
    searched_within: float
    origin: str
    commands: dict[str, str]
    """How to see the `count`, the `chunks`, the `traffic` and each `field NAME` for oneself."""


class CollectionNotAsked(Reading, kw_only=True):
    pane: Pane = "index"
