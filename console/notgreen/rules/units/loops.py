"""Tells a crash loop from a poller, and from restarts that are over."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from notgreen.model.past import Sample
from notgreen.readings.units import JournalExcerpt, Supervised
from notgreen.rules.base import Moment
from notgreen.rules.units.usage import usage_facts
from notgreen.text.wording import clock_time, count, duration

_RISES = 2
"""One restart is an event; two give a pace."""


class Rhythm(Struct):
    kind: Literal["loop", "poller", "steady"]
    period: float | None = None
    """From one start to the next, where that is known."""

    @property
    def per_hour(self) -> float | None:
        if self.kind == "steady":
            return 0
        if not self.period:
            return None
        rate = float(f"{3600 / self.period:.2g}")  # more digits would only show jitter
        return int(rate) if rate >= 10 else rate


def rhythm_of(unit: Supervised, excerpt: JournalExcerpt | None, moment: Moment) -> Rhythm:
    if unit.phase == "up":
        return _while_up(unit, excerpt, moment)
    if unit.phase == "waiting":
        return _between_runs(unit, moment)
    return Rhythm("steady")


def _between_runs(unit: Supervised, moment: Moment) -> Rhythm:
    limits, ran_for = moment.config.units, unit.ran_for or 0.0
    period = _remembered(unit, moment) if unit.delay == 0 else None
    period = period or round(ran_for, 1) + unit.delay
    if unit.clean_exit and (ran_for if unit.backs_off else period) >= limits.poller_period:
        return Rhythm("poller", period)
    # After a reset of the count, only history knows that this is not its first fall.
    before = _remembered(unit, moment)
    again = unit.restarts >= limits.loop_restarts or (before and before <= limits.slowest_loop)
    at_once = unit.restarts and ran_for <= limits.just_started
    looping = at_once or (again and ran_for <= limits.slowest_loop)
    return Rhythm("loop" if looping else "steady", period)


def _while_up(unit: Supervised, excerpt: JournalExcerpt | None, moment: Moment) -> Rhythm:
    limits = moment.config.units
    if unit.started_at is None:
        return Rhythm("steady")
    up_for = moment.now - unit.started_at
    journalled = excerpt.restarts if excerpt else []
    if journalled and journalled[-1][1] < unit.restarts and journalled[-1][0] < unit.started_at:
        journalled = [*journalled, (unit.started_at, unit.restarts)]  # it was read a while ago
    period = _pace(journalled)
    if period is None or journalled[-1][1] != unit.restarts:
        period = _remembered(unit, moment) or period
    crashed = unit.clean_exit is False or bool(excerpt and excerpt.crashed)
    apart = (period or 0) - unit.delay if unit.backs_off else max(period or 0, unit.delay)
    if not crashed and unit.restarts and apart >= limits.poller_period:
        cycle = period or unit.delay
        return Rhythm("poller" if up_for <= 2 * cycle else "steady", cycle)
    if period and period - unit.delay > limits.slowest_loop:
        return Rhythm("steady")
    is_many = unit.restarts >= limits.loop_restarts and not unit.may_be_asked_for
    must_last = max(
        limits.just_started if is_many else 0,
        max(limits.settle, 2 * (period - unit.delay)) if period is not None else 0,
    )
    looping = must_last and moment.is_before(unit.started_at + must_last)
    return Rhythm("loop" if looping else "steady", period)


def _remembered(unit: Supervised, moment: Moment) -> float | None:
    past = moment.past.series(unit.id, "restarts")
    if past and past[-1][1] != unit.restarts:
        past = [*past, (moment.now, unit.restarts)]
    return _pace(past)


def _pace(counts: Sequence[Sample]) -> float | None:
    """The time between the latest restarts. A count that drops was reset, which undoes none."""
    rises, until = 0.0, None
    for (at, value), (earlier_at, earlier) in pairwise(reversed(counts)):
        rises += value - earlier if value >= earlier else value
        until = until or (at if rises else None)
        if until and rises >= _RISES:
            return max(until - earlier_at, 0.001) / rises
    return None


def loop_in_words(unit: Supervised, rhythm: Rhythm) -> str:
    how = f" ({unit.exit})" if unit.exit else ""
    pace = f", {rhythm.per_hour:,} an hour" if rhythm.per_hour else ""
    verb = "exiting" if unit.clean_exit else "crashing"
    return f"It keeps {verb}{how}: {count(unit.restarts, 'restart')}{pace}."


def restarts_in_words(unit: Supervised, now: float) -> str:
    if unit.phase == "waiting":
        return f"It ended ({unit.exit or 'no reason given'}), and is about to be started again."
    since = f" since {clock_time(unit.started_at, now)}" if unit.started_at else ""
    return f"It has been steady{since}, after {count(unit.restarts, 'restart')}."


def poller_in_words(rhythm: Rhythm) -> str:
    return f"It finishes and is started again every {duration(rhythm.period or 0)}."


def loop_facts(unit: Supervised, rhythm: Rhythm) -> dict[str, object]:
    return {
        "restarts": unit.restarts,
        "restarts_per_hour": rhythm.per_hour,
        "missing_path": None,
        "exit": unit.exit or None,
        "ran_for": None if unit.ran_for is None else round(unit.ran_for),
    } | usage_facts(unit.usage, unit.started_at if unit.phase == "up" else None)
