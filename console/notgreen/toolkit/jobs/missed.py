"""The first run that a scheduler passed over, while it kept its next run in the future.

It is the first and not the latest, since a frequent job's latest is always within the grace.
"""

from collections.abc import Iterable
from datetime import tzinfo

from notgreen.toolkit.jobs import schedules
from notgreen.toolkit.jobs.cron import Cron

_SLACK = 60.0
_HOUR = 3600.0


def missed_interval(period: float, ready: float, upcoming: float) -> float | None:
    """`ready` is when the job last ran or changed, and `upcoming` the scheduler's next run."""
    due = ready + period
    return due if period > 0 and upcoming > due + _SLACK else None


def missed_cron(
    cron: Cron | None, zones: Iterable[tzinfo], ready: float, upcoming: float, stagger: float = 0
) -> float | None:
    """None unless we arrive at the scheduler's own next run in one of the zones, which shows that
    we read the schedule as it does. It may run a job up to `stagger` late on purpose."""
    for zone in zones:
        slot = schedules.due_before(cron, upcoming + 1, zone)
        if slot is not None and upcoming - slot <= stagger:
            due = schedules.due_after(cron, ready + _SLACK, zone)
            while due and due < slot and schedules.near_clock_change(due, zone):
                due = schedules.due_after(cron, due + _HOUR, zone)
            return due + upcoming - slot if due and due < slot else None
    return None
