"""What a rule is given."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from msgspec import Struct

from notgreen.config import Config
from notgreen.model.findings import Finding
from notgreen.model.panes import STATES, Pane
from notgreen.model.past import Past
from notgreen.readings.base import Reading

R = TypeVar("R", bound=Reading)


class Moment(Struct, kw_only=True):
    now: float
    config: Config
    past: Past
    live: bool = True
    """False when saved files are judged: no process could be asked whether it is alive."""
    next_change: float = math.inf
    """The earliest time at which a verdict changes by the clock alone, if a rule has named one."""
    rows: dict[object, tuple[object, Finding]] = {}
    """What `judged` has made since every rule last ran, each with what it was made from."""

    def judged(self, rule: Callable[..., Finding], reading: Reading, *more: object) -> Finding:
        """`rule(reading, *more, self)`, for a pane of many rows of which few change at a time."""
        key = rule, reading.source, reading.owner, reading.key or reading.subject
        given = reading, more
        if key not in self.rows or self.rows[key][0] != given:
            self.rows[key] = given, rule(reading, *more, self)
        return self.rows[key][1]

    def is_before(self, deadline: float) -> bool:
        """If it is, the rules run again then."""
        if self.now < deadline:
            self.next_change = min(self.next_change, deadline)
        return self.now < deadline


class Readings:
    """Every current reading. It notes which kinds a rule asks for, to know when to run it again."""

    def __init__(self, readings: Iterable[Reading]) -> None:
        self._by_kind: dict[type[Reading], list[Reading]] = {}
        for reading in readings:
            self._by_kind.setdefault(type(reading), []).append(reading)
        self.asked: set[type[Reading]] = set()

    def of(self, kind: type[R]) -> list[R]:
        """The readings of exactly this class."""
        self.asked.add(kind)
        return cast(list[R], self._by_kind.get(kind, []).copy())


class Trouble(Struct):
    """One thing that is the matter with a subject."""

    state: str
    really: str
    remedy: str = ""
    snippet: str = ""
    quote: str = ""
    fixes: tuple[str, ...] = ()
    cause: str | None = None


def worst(pane: Pane, troubles: Iterable[Trouble]) -> Trouble:
    order = list(STATES[pane])
    return min(troubles, key=lambda trouble: order.index(trouble.state))
