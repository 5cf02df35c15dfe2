"""Turns running totals into calls."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from notgreen.readings.model_calls import COUNTS, ModelCall


def added(first: ModelCall, second: ModelCall) -> ModelCall:
    """The second, with the figures of both."""
    both = {name: getattr(first, name) + getattr(second, name) for name in COUNTS}
    cost = None if second.cost is None else second.cost + (first.cost or 0)
    return replace(second, cost=cost, **both)


def less(total: ModelCall, part: ModelCall) -> ModelCall:
    """What `total` holds beyond `part`. No figure is below zero."""
    left = {name: max(getattr(total, name) - getattr(part, name), 0) for name in COUNTS}
    cost = None if total.cost is None else max(total.cost - (part.cost or 0), 0)
    return replace(total, cost=cost, **left)


def shares(total: ModelCall, times: Sequence[float]) -> Iterator[ModelCall]:
    """One even share for each time. They add up to the total exactly."""
    parts = len(times)
    cost = None if total.cost is None else total.cost / parts
    for number, at in enumerate(times):
        counts = {name: (getattr(total, name) + number) // parts for name in COUNTS}
        yield replace(total, at=at, cost=cost, total_since=min(times), **counts)
