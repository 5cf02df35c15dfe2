"""The first scheduled run of a crontab line that passed without a start. In doubt, none did."""

from datetime import tzinfo

from notgreen.readings.jobs import Run
from notgreen.systems.cron.syntax import Line
from notgreen.toolkit.jobs import schedules

_SAME_MINUTE = 90.0
_LOADED_WITHIN = 60.0
_HOUR = 3600.0

Span = tuple[float, float]


def missed_run(
    line: Line, zone: tzinfo, runs: list[Run], changed_at: float | None, watched: list[Span]
) -> float | None:
    """`watched` is when cron was awake, and a start would have been logged where we can see it."""
    last = runs[-1].at if runs else None
    if not _kept_time(line, zone, last) if last else not changed_at:
        return None
    ready = max(last or 0, (changed_at or 0) + _LOADED_WITHIN)
    missed: list[float] = []
    for since, until in watched:
        due = due_by(line, max(since, ready), zone)
        while due and due < until:
            if schedules.near_clock_change(due, zone):
                due = due_by(line, due + _HOUR, zone)
                continue
            missed.append(due)
            # With no start on record, nothing shows that cron keeps our zone: wait for a second.
            if last or len(missed) > 1:
                return missed[0]
            due = due_by(line, due, zone)
    return None


def due_by(line: Line, after: float, zone: tzinfo) -> float | None:
    """Its next run. Where cron draws the time at random, the latest that it can have drawn."""
    opens = schedules.due_after(line.expression, after, zone)
    return schedules.due_after(line.latest, opens - 1, zone) if opens and line.latest else opens


def _kept_time(line: Line, zone: tzinfo, start: float) -> bool:
    """Whether this start fits the schedule as we read it."""
    due = schedules.due_before(line.expression, start + 1, zone)
    return due is not None and start - (due_by(line, due - 1, zone) or due) < _SAME_MINUTE
