"""What a job's schedule means. The stored next run is trusted, so zones cannot mislead."""

from datetime import UTC, tzinfo

from notgreen.systems.openclaw.jobs.formats import Job, seconds
from notgreen.text.wording import local_time
from notgreen.toolkit.jobs import schedules

_USUAL_STAGGER = 300.0
_SLACK = 60.0
_EVENTS = {"on-exit": "when a watched command exits", "stream": "on each batch from a stream"}


def in_words(job: Job) -> str:
    schedule = job.schedule
    if schedule.kind == "cron":
        return schedules.cron_in_words(schedule.expr, schedule.tz or "")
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
        return schedules.cron_period(job.schedule.expr, near)
    return seconds(job.schedule.every_ms)


def first_turn_by(job: Job, attempt: float) -> bool:
    """Whether no turn can have come between the job's creation and this attempt."""
    created = seconds(job.created_at_ms)
    if created is None:
        return False
    if job.schedule.kind == "cron":
        first = schedules.due_after(job.schedule.expr, created, _zone(job))
    else:
        first = created + (seconds(job.schedule.every_ms) or attempt - created)
    return first is not None and attempt <= first + _stagger(job) + _SLACK


def missed_turn(job: Job, last_attempt: float | None, marks_activation: bool) -> float | None:
    """The turn before the stored next one, if the job stood ready for it and was not tried."""
    state, upcoming = job.state, seconds(job.state.next_run_at_ms)
    # Errors back off, and these other two choose their own times.
    if not upcoming or state.consecutive_errors or job.pacing or job.trigger:
        return None
    changed = state.schedule_activated_at_ms if marks_activation else job.updated_at_ms
    ready = max(seconds(job.created_at_ms) or upcoming, seconds(changed) or 0)
    if last_attempt:
        ready = max(ready, last_attempt + (seconds(state.last_duration_ms) or 0))
    turn = _turn_before(job, upcoming)
    return turn if turn and turn > ready + _SLACK else None


def _turn_before(job: Job, upcoming: float) -> float | None:
    schedule = job.schedule
    if schedule.kind == "every":
        turn = upcoming - schedule.every_ms / 1000
        return turn if turn >= (seconds(schedule.anchor_ms) or 0) else None
    zone = _zone(job)
    slot = schedules.due_before(schedule.expr, upcoming + 1, zone)
    # If we cannot arrive at the gateway's own next run, we have its zone or its dialect wrong.
    if slot is None or upcoming - slot > _stagger(job):
        return None
    previous = schedules.due_before(schedule.expr, slot, zone)
    return None if not previous or schedules.near_clock_change(previous, zone) else previous


def _zone(job: Job) -> tzinfo:
    return schedules.zone_named(job.schedule.tz or "") or schedules.zone_in()


def _stagger(job: Job) -> float:
    return _USUAL_STAGGER if job.schedule.stagger_ms is None else job.schedule.stagger_ms / 1000
