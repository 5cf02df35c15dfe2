"""What stands behind a finding, as data that any face can draw."""

from datetime import date
from typing import Literal

from msgspec import Struct


class Pairs(Struct, tag="pairs"):
    """Labelled values."""

    title: str
    rows: list[tuple[str, str]]


class Table(Struct, tag="table"):
    title: str
    columns: list[str]
    rows: list[list[str]]


class Lines(Struct, tag="lines"):
    """Text from a watched system: log lines, paths, the part of a file that is cut."""

    title: str
    lines: list[str]
    first_number: int | None = None


class Attempts(Struct, tag="attempts"):
    """A job's recent attempts, oldest first."""

    title: str
    outcomes: list[Literal["ran", "skipped", "failed", "running"]]


class Calendar(Struct, tag="calendar"):
    """Days from `first` to `last`. One that is neither covered nor missing was not expected."""

    title: str
    first: date
    last: date
    covered: list[date]
    missing: list[date]


Block = Pairs | Table | Lines | Attempts | Calendar


class Evidence(Struct, kw_only=True, omit_defaults=True):
    says_from: str = ""
    """Where the system's own claim was read."""
    really_from: str = ""
    """Where the measurement was taken."""
    blocks: list[Block] = []
    remedy: str = ""
    """What to do, in a sentence or two."""
    snippet: str = ""
    """The exact command or config lines that carry out the remedy."""
    command: str = ""
    """A shell command with which to see the fault for oneself."""
