"""What a job's schedule means. The stored next run is trusted, so zones cannot mislead."""

from datetime import UTC, tzinfo

from notgreen.systems.openclaw.jobs.dialect import read_cron
from notgreen.systems.openclaw.jobs.formats import Job, seconds
from notgreen.text.wording import local_time
from notgreen.toolkit.jobs import schedules
from notgreen.toolkit.jobs.missed import missed_cron, missed_interval

_USUAL_STAGGER = 300.0
_SLACK = 60.0
_CATCH_UP_WITHIN = 300.0
_EVENTS = {"on-exit": "when a watched command exits", "stream": "on each batch from a stream"}


def in_words(job: Job) -> str:
    schedule = job.schedule
    if schedule.kind == "cron":
        return schedules.cron_in_words(schedule.expr, schedule.tz or "", read_cron(schedule.expr))
    if schedule.kind == "every":
        return schedules.interval_in_words(schedule.every_ms / 1000)
    if schedule.kind == "at" and (at := schedules.parse_time(schedule.at, UTC)):
        return f"once, at {local_time(at)}"
    return _EVENTS.get(schedule.kind, schedule.kind)


def next_run(job: Job) -> float | None:
    untried = job.schedule.kind == "at" and not job.state.status
    planned = schedules.parse_time(job.schedule.at, UTC) if untried else None
    return seconds(job.state.next_run_at_ms) or planned


def period(job: Job, near: float) -> float | None:
    if job.schedule.kind == "cron":
        return schedules.cron_period(read_cron(job.schedule.expr), near)
    return seconds(job.schedule.every_ms)


def first_run_by(job: Job, attempt: float) -> bool:
    """Whether no run can have been due between the job's creation and this attempt."""
    created = seconds(job.created_at_ms)
    if created is None:
        return False
    if job.schedule.kind == "cron":
        first = schedules.due_after(read_cron(job.schedule.expr), created, _zones(job)[0])
    else:
        first = created + (seconds(job.schedule.every_ms) or attempt - created)
    return first is not None and attempt <= first + _stagger(job) + _SLACK


def awaits_catch_up(job: Job, gateway_started: float | None) -> bool:
    """A gateway that starts puts late jobs off for two minutes. Only recent releases mark them."""
    upcoming = job.state.next_run_at_ms or 0
    if gateway_started:
        return 0 < upcoming / 1000 - gateway_started < _CATCH_UP_WITHIN
    return upcoming == job.state.startup_catchup_at_ms


def missed_run(job: Job, last_attempt: float | None, marks_activation: bool) -> float | None:
    """The first run that the job stood ready for, and for which it was not tried."""
    schedule, state, upcoming = job.schedule, job.state, seconds(job.state.next_run_at_ms)
    # Errors back off, and a job with pacing chooses its own times.
    if not upcoming or state.consecutive_errors or job.pacing:
        return None
    changed = state.schedule_activated_at_ms if marks_activation else job.updated_at_ms
    ended = last_attempt and last_attempt + (seconds(state.last_duration_ms) or 0)
    looked = seconds(state.last_trigger_eval_at_ms)
    ready = max(at or 0 for at in (seconds(job.created_at_ms), seconds(changed), ended, looked))
    if not ready:
        return None
    if job.trigger:  # one look may pass unrecorded, while the gateway is busy
        ready += period(job, ready) or 0
    if schedule.kind == "every":
        every = schedule.every_ms / 1000
        return missed_interval(
            every, max(ready, (seconds(schedule.anchor_ms) or 0) - every), upcoming
        )
    return missed_cron(read_cron(schedule.expr), _zones(job), ready, upcoming, _stagger(job))


def _zones(job: Job) -> list[tzinfo]:
    """With none named it is the gateway's, and a gateway in a container usually keeps UTC."""
    named = schedules.zone_named(job.schedule.tz or "")
    return [named] if named else [schedules.zone_in(), UTC]


def _stagger(job: Job) -> float:
    return _USUAL_STAGGER if job.schedule.stagger_ms is None else job.schedule.stagger_ms / 1000
