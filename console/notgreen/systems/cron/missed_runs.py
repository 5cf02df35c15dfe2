"""Which turn of a crontab line passed without a start. In doubt, none did."""

from datetime import tzinfo

from msgspec import Struct

from notgreen.readings.jobs import Run
from notgreen.toolkit.jobs import schedules

_SAME_MINUTE = 90.0
_LOADED_WITHIN = 60.0


class Watch(Struct, kw_only=True):
    """The stretch of time over which a start would have been logged where we can see it."""

    since: float | None
    until: float
    awake: set[int] | None = None
    """On a box that sleeps, the minutes in which cron is known to have been awake."""


def missed_turn(
    expression: str, zone: tzinfo, runs: list[Run], changed_at: float | None, watch: Watch
) -> float | None:
    turn = schedules.due_before(expression, watch.until, zone)
    if watch.since is None or turn is None or schedules.near_clock_change(turn, zone):
        return None
    if watch.awake is not None and turn // 60 not in watch.awake:
        return None
    ready = max(watch.since, (changed_at or 0) + _LOADED_WITHIN)
    last = runs[-1].at if runs else None
    if last is None:
        # Nothing shows that cron reads the clock in our zone, so two turns must have passed.
        earlier = schedules.due_before(expression, turn, zone)
        return turn if changed_at and earlier and earlier > ready else None
    answered = schedules.due_before(expression, last + 1, zone)
    on_schedule = answered is not None and last - answered < _SAME_MINUTE
    return turn if on_schedule and turn > max(ready, last) else None
