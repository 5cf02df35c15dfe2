"""What it takes to declare a pane."""

from typing import Literal, get_args

from msgspec import Struct

Verdict = Literal["fail", "unknown", "warn", "note", "idle", "ok"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
"""Worst first."""


class State(Struct, frozen=True):
    verdict: Verdict
    meaning: str
    """A whole sentence, in everyday words."""


class Milestone(Struct, frozen=True):
    """A change of one of a row's facts that belongs in the timeline."""

    kind: str
    text: str
    """A sentence, which may hold {old} and {new}."""
    only_when: tuple[str, ...] = ()
    """The states in which it is noted, if not all."""
    of_the_system: bool = False
    """It happened to the whole program, and the new value is its state from then on."""


Kind = Literal[
    "text", "model", "number", "tokens", "bytes", "dollars", "percent", "milliseconds", "time",
    "age", "owner", "says", "gauge", "trend", "attempts",
]  # fmt: skip


class Column(Struct, frozen=True):
    title: str
    kind: Kind
    """How it is shown. The last five show that part of the row, and need no fact."""
    fact: str = ""
    otherwise: str = ""
    """The fact to show where the row has none of the first."""
    spare: bool = False
    """It is the first to go in a narrow window."""


class PaneSpec(Struct, kw_only=True, frozen=True):
    title: str
    key: str
    """The key that opens it."""
    position: int
    """Panes are listed from the lowest to the highest."""
    states: dict[str, State]
    """Worst first: of a subject's troubles, the earliest here is shown."""
    name_title: str = "NAME"
    columns: tuple[Column, ...] = (Column("SAYS", "says", spare=True),)
    """Those that follow the name and the state. One that is empty in every row is left out."""
    names_people: bool = False
    """Its subjects are session keys, which a kiosk masks."""
    quotes_memory: bool = False
    """Its quotes and lines may be what an agent remembers, which a report leaves out."""
    milestones: dict[str, Milestone] = {}
    """By the name of the fact."""


def states(**meanings_by_verdict: dict[str, str]) -> dict[str, State]:
    """Every pane also has the state `unknown`."""
    meanings_by_verdict["unknown"] = {"unknown": "It could not be read, so it may be broken."}
    if odd := meanings_by_verdict.keys() - VERDICTS:
        raise TypeError(f"{min(odd)} is not a verdict; there are {', '.join(VERDICTS)}")
    return {
        name: State(verdict, meaning)
        for verdict in VERDICTS
        for name, meaning in meanings_by_verdict.get(verdict, {}).items()
    }
