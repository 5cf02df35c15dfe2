"""Finds missed runs. launchd records no times, so we remember when each count last rose.

A Mac that sleeps misses nothing, so waits are measured on the monotonic clock, which stops then.
"""

import time

import psutil
from msgspec import Struct

from notgreen.access.launchctl import Status
from notgreen.access.remembered import Remembered
from notgreen.readings.scope import Scope
from notgreen.systems.launchd import schedule
from notgreen.toolkit.jobs.schedules import near_clock_change, zone_in
from notgreen.toolkit.launchd.control import Job

_BOOT_SLACK = 60.0
"""The time of boot moves when the clock is set."""


class _Seen(Struct):
    what: str
    """Its count, with all that would start the count again."""
    booted: float
    at: float
    awake: float
    due_awake: float | None = None
    """When we first saw that a calendar run was due."""


class Counts:
    def __init__(self, scope: Scope, owner: str) -> None:
        self._grace = scope.config.jobs.grace
        self._store = Remembered(scope, "launchd", f"counts {owner}", dict[str, _Seen])
        self._before = self._store.recall() or {}
        self._now: dict[str, _Seen] = {}

    def missed(self, job: Job, status: Status, interval: int) -> float | None:
        """When the first run was due that it should have made by now. Not for one that runs."""
        plist, now, awake = job.definition.plist, time.time(), time.monotonic()
        what = repr((status.runs, status.session, interval, schedule.expressions(plist)))
        seen, booted = self._before.get(job.name), psutil.boot_time()
        if not seen or seen.what != what or abs(seen.booted - booted) > _BOOT_SLACK:
            seen = _Seen(what, booted, now, awake)
        self._now[job.name] = seen
        # One turn may have been dropped, because the job was still running or the Mac asleep.
        if interval > 0 and awake - seen.awake > 2 * interval + self._grace:
            return seen.at + interval
        due = schedule.due_after(plist, seen.at)
        if not due or due > now or near_clock_change(due, zone_in()):
            return None
        seen.due_awake = seen.due_awake or awake
        never_slept = now - seen.at - (awake - seen.awake) < _BOOT_SLACK
        return due if never_slept or awake - seen.due_awake > self._grace else None

    def keep(self) -> None:
        if self._now or self._before:
            self._store.keep(self._now)
