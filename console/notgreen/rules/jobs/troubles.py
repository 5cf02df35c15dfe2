"""What is the matter with a job, or else why it is at ease."""

from collections.abc import Iterator

from notgreen.readings.jobs import Reason, ScheduledJob
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.jobs.record import Record
from notgreen.text.wording import count, local_time

_READ_THE_ERROR = "Fix the cause of that error, then run the job to prove it."


def is_retired(job: ScheduledJob, record: Record, moment: Moment) -> bool:
    """Off on purpose, or a one-shot whose turn is old news."""
    if job.spent:
        at = record.last.at if record.last else None
        return at is None or moment.now - at > moment.config.jobs.vanished_for
    return not job.enabled and not job.gave_up


def troubles(job: ScheduledJob, record: Record, moment: Moment) -> Iterator[Trouble]:
    result = record.last.result if record.last else None
    if result == "failed" or job.gave_up:
        yield _explained("failing", _failures(job, record), job.setback)
    elif result == "skipped" and not job.resting and not job.mended:
        state = "skipping" if record.executed else "never-ran"
        yield _explained(state, _skips(job, record), job.setback or job.broken)
    elif result == "ran" and job.undelivered:
        yield _explained("undelivered", "ran, and reached nobody", job.undelivered)
    if job.broken and not job.spent:
        yield _explained("broken", "cannot run", job.broken)
    if job.running_since is not None:
        yield from _while_running(job, job.running_since, moment)
    elif job.enabled:
        yield from _lateness(job, moment)


def at_ease(job: ScheduledJob, record: Record) -> Trouble:
    if job.resting:
        return Trouble("resting", job.resting)
    if job.mended:
        remedy = "Run it now to prove the repair, or wait for its next turn."
        return Trouble("unproven", "repaired, and not tried since", remedy)
    if job.running_since is not None:
        since = local_time(job.running_since)
        if job.runner_alive or record.executed:
            return Trouble("ok", f"running since {since}")
        remedy = "Its process cannot be seen from here. Look again when the run should be over."
        return Trouble("unproven", f"marked running since {since}", remedy)
    if record.last:
        when = f" {local_time(record.last.at)}" if record.last.at else ""
        unseen = "; its exit status is not kept" if job.starts_only else ""
        return Trouble("ok", f"{'started' if job.starts_only else 'ran'}{when}{unseen}")
    if job.unproven:
        return _explained("unproven", "no evidence", job.unproven)
    if job.next_run:
        return Trouble("not-due", f"due {local_time(job.next_run)}")
    return Trouble("not-due", f"waits to run {job.schedule or 'for the first time'}")


def trouble_from(state: str, really: str, reason: Reason) -> Trouble:
    remedy = reason.remedy or _READ_THE_ERROR
    return Trouble(state, really, remedy, reason.snippet, reason.quote, reason.fixes, reason.cause)


def _explained(state: str, headline: str, reason: Reason | None) -> Trouble:
    reason = reason or Reason("")
    return trouble_from(state, f"{headline}: {reason.why}" if reason.why else headline, reason)


def _failures(job: ScheduledJob, record: Record) -> str:
    if job.spent:
        return "its one turn failed"
    if job.gave_up:
        errors = count(record.error_streak, "error") if record.error_streak else "errors"
        return f"switched off after {errors}"
    if record.error_streak > 1:
        return f"failed {record.error_streak:,} times in a row"
    return "the last run failed"


def _skips(job: ScheduledJob, record: Record) -> str:
    if record.executed:
        return f"ran before, then skipped {count(record.skip_streak, 'time')}"
    attempts = count(record.attempts, "attempt")
    return f"0 of {attempts} ran" if job.whole_history else f"not in the last {attempts}"


def _while_running(job: ScheduledJob, since: float, moment: Moment) -> Iterator[Trouble]:
    too_long = moment.now - since > moment.config.jobs.stuck_after
    marked = f"marked running since {local_time(since)}"
    if job.runner_alive is False or (job.runner_alive is None and too_long):
        yield Trouble(
            "stuck",
            f"{marked}, {'too long' if job.runner_alive is None else 'and its process is gone'}",
            "Restart the scheduler, which clears the mark. The run may be half done.",
            job.revive,
            cause=job.scheduler_id,
        )
    elif too_long and job.enabled and _is_late(job, moment):
        remedy = "The run has outlasted its next turn. If it hangs, end it and give it a time-out."
        yield Trouble("overdue", f"{marked}, past its next turn", remedy)


def _lateness(job: ScheduledJob, moment: Moment) -> Iterator[Trouble]:
    if job.next_run and _is_late(job, moment):
        yield Trouble(
            "overdue",
            f"was due {local_time(job.next_run)} and has not started",
            "Nothing fires while the scheduler is down or wedged. Start or restart it.",
            job.revive,
            cause=job.scheduler_id,
        )
    elif job.missed and moment.now > job.missed + _grace(job, moment):
        yield Trouble(
            "overdue",
            f"its turn at {local_time(job.missed)} passed with no attempt",
            "The scheduler moved on without it. Run it now; if that recurs, read its log.",
            cause=job.scheduler_id,
        )


def _is_late(job: ScheduledJob, moment: Moment) -> bool:
    return job.next_run is not None and moment.now > job.next_run + _grace(job, moment)


def _grace(job: ScheduledJob, moment: Moment) -> float:
    return moment.config.jobs.grace if job.grace is None else job.grace
