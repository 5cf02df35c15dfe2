"""The contract between the engine and a system: what to read, and what came of it."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from notgreen.model.findings import SourceState
from notgreen.model.panes import Pane
from notgreen.readings.base import Reading
from notgreen.readings.calls import Call
from notgreen.readings.homes import FoundHome
from notgreen.readings.scope import Scope


class Probe(Struct, kw_only=True, frozen=True):
    """One isolated read. `read` runs in a worker and returns an `Outcome`."""

    name: str
    """Unique among its siblings. The source's name is its parent's, a slash and this."""
    panes: tuple[Pane, ...]
    """The panes that it feeds, and that show `unknown` when it fails."""
    read: Call
    scope: Scope | None = None
    """Replaces the parent's."""
    path: Path | None = None
    """Where the data lives, so that a time-out can point to the mount that caused it."""
    every: float | None = None
    """Seconds between reads, if not `refresh.poll`. A changed file is read again at once."""
    deadline: float | None = None
    """Seconds that it may stay blocked, if not `refresh.deadline`. Computing is not blocked."""
    depth: Literal["routine", "either", "deep"] = "routine"
    """A deep request runs "either" probes with `scope.deep` set; "deep" ones run only then."""
    resident: bool = False
    """`read` is a generator that stays alive. It yields an `Outcome` at first and on each
    change, and None as a sign of life at least every `every` seconds."""
    if_stuck: Call | None = None
    """Where no answer is itself the measurement: makes the `Outcome` once `read` is overdue."""
    finds_homes: bool = False
    """It is read for the sake of `Outcome.homes` even when none of its panes is asked for."""


class Outcome(Struct, kw_only=True):
    readings: list[Reading] = []
    examined: int = 0
    """How many records were looked at."""
    detail: str = ""
    state: SourceState = "read"
    probes: list[Probe] = []
    """Further reads that this one discovered."""
    homes: list[FoundHome] = []
    """Agents' folders that it came across. The engine has each of them read once."""
    needs: str = ""
    """The command that could read what this read may not. The failure then makes only one row."""
    not_watched: list[str] = []
    again_in: float | None = None
    """Seconds until the next read, where what was seen will change with no file to show it."""
    pid: int | None = None
    """A process whose exit is reason to read again at once."""
