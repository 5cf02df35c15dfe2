"""What a Hermes job's schedule means, and which run it missed."""

import re
import time
from datetime import UTC, datetime, tzinfo
from itertools import pairwise

from notgreen.access.remembered import Remembered, digest
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.jobs.dialect import read_cron
from notgreen.systems.hermes.jobs.store import Execution, Job
from notgreen.text.wording import local_time
from notgreen.toolkit.jobs import schedules
from notgreen.toolkit.jobs.missed import missed_cron, missed_interval

_SHORTEST_GRACE, _LONGEST_GRACE = 120.0, 7200.0
_RUNS_COMPARED = 3
_LEAP_YEAR = datetime(2024, 1, 1, tzinfo=UTC).timestamp()


class Changes:
    """When we saw each job resumed or given another schedule. Hermes records neither."""

    def __init__(self, scope: Scope, install: Install) -> None:
        self._kept = Remembered(scope, "jobs", str(install.home), dict[str, tuple[str, float]])
        self._before = self._kept.recall() or {}
        self._seen: dict[str, tuple[str, float]] = {}

    def latest(self, job: Job) -> float:
        plan = digest(ascii((job.schedule, job.active)))
        was, since = self._before.get(job.id, (plan, 0.0))
        self._seen[job.id] = plan, since if was == plan else time.time()
        return self._seen[job.id][1]

    def keep(self) -> None:
        if self._seen:
            self._kept.keep(self._seen)


def in_words(install: Install, job: Job) -> str:
    schedule = job.schedule
    if schedule.kind == "cron":
        return schedules.cron_in_words(schedule.expr, _zone_name(install), read_cron(schedule.expr))
    if schedule.kind == "interval":
        return schedules.interval_in_words(schedule.minutes * 60) if schedule.minutes else ""
    at = schedules.parse_time(schedule.run_at)
    return f"once, at {local_time(at)}" if at else schedule.kind


def is_unusable(job: Job) -> bool:
    """Only where that is certain: a newer Hermes may know more kinds of schedule than we do."""
    schedule = job.schedule
    if schedule.kind == "cron":
        cron = read_cron(schedule.expr)
        is_plain = re.fullmatch(r"[\d\s*,-]*(\*/\d+[\d\s*,-]*)*", schedule.expr)
        return not cron or bool(is_plain and not schedules.due_after(cron, _LEAP_YEAR, UTC))
    if schedule.kind == "interval":
        return schedule.minutes <= 0
    if schedule.kind == "once":
        return not job.next_run_at and not schedules.parse_time(schedule.run_at)
    return not schedule.kind


def grace(job: Job, near: float) -> float:
    """Hermes's own: half the period, within limits."""
    period: float | None = job.schedule.minutes * 60
    if job.schedule.kind == "cron":
        period = schedules.cron_period(read_cron(job.schedule.expr), near)
    return min(max((period or 0) / 2, _SHORTEST_GRACE), _LONGEST_GRACE)


def missed_run(
    install: Install, job: Job, history: list[Execution], changed: float
) -> float | None:
    stamps = [job.created_at, job.last_run_at]
    stamps += [each.finished_at or each.claimed_at for each in history[-1:]]
    known = list(filter(None, map(schedules.parse_time, stamps)))
    upcoming = schedules.parse_time(job.next_run_at)
    if not upcoming or not known:
        return None
    zones = _zones(install, job)
    if not changed and _ran_on_another_schedule(job, history, zones, upcoming):
        return None
    ready = max(*known, changed)
    if job.schedule.kind == "interval":
        return missed_interval(job.schedule.minutes * 60, ready, upcoming)
    return missed_cron(read_cron(job.schedule.expr), zones, ready, upcoming)


def _ran_on_another_schedule(
    job: Job, history: list[Execution], zones: list[tzinfo], upcoming: float
) -> bool:
    """None of its last scheduled runs fits its schedule, so that was changed: nothing says when."""
    scheduled = [each.claimed_at for each in history if each.source != "direct"]
    starts = list(filter(None, map(schedules.parse_time, scheduled[-_RUNS_COMPARED:])))
    if len(starts) < 2:
        return False
    if job.schedule.kind == "interval":
        longest = 2 * job.schedule.minutes * 60 + _LONGEST_GRACE
        return all(later - earlier > longest for earlier, later in pairwise(starts))
    cron, late = read_cron(job.schedule.expr), min(grace(job, upcoming), 5 * 60)
    return not any(
        at - (schedules.due_before(cron, at + 1, zone) or 0) <= late
        for at in starts
        for zone in zones
    )


def _zones(install: Install, job: Job) -> list[tzinfo]:
    """The gateway's environment may name another zone, whose offset shows in the times it wrote."""
    stored = datetime.fromisoformat(job.next_run_at or "")
    zone = schedules.zone_named(_zone_name(install)) or schedules.zone_in()
    fits = stored.astimezone(zone).utcoffset() == stored.utcoffset()
    return [zone if fits or not stored.tzinfo else stored.tzinfo]


def _zone_name(install: Install) -> str:
    return str(install.settings.get("timezone") or "")
