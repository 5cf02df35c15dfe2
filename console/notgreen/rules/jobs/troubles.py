"""What is the matter with a job, or else why all is well."""

from collections.abc import Iterator

from msgspec.structs import replace

from notgreen.readings.jobs import Reason, ScheduledJob
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.jobs.errors import gist
from notgreen.rules.jobs.record import Record
from notgreen.text.wording import clock_time, count

_READ_THE_ERROR = "Fix what the error says, then run the job again to check."


def is_retired(job: ScheduledJob, record: Record, moment: Moment) -> bool:
    """Off on purpose, or a one-time job whose run is old news."""
    if job.spent:
        at = record.last.at if record.last else None
        return at is None or moment.now - at > moment.config.jobs.vanished_for
    return not job.enabled and not job.gave_up


def troubles(job: ScheduledJob, record: Record, moment: Moment) -> Iterator[Trouble]:
    result, when = record.last.result if record.last else None, record.when(moment.now)
    if result == "failed" or job.gave_up:
        setback = job.setback or Reason("")
        setback = replace(setback, why=setback.why or gist(job, setback.quote))
        yield explained("failing", _failures(job, record, when), setback)
    elif result == "skipped" and not job.resting and not job.mended:
        state = "skipping" if record.executed else "never-ran"
        yield explained(state, _skips(job, record), job.setback or job.broken)
    elif result == "ran" and job.undelivered:
        yield explained("undelivered", f"It ran{when}, but nobody got the result", job.undelivered)
    if job.broken and not job.spent:
        yield explained("broken", job.broken_headline, job.broken)
    if job.running_since is not None:
        yield from _while_running(job, job.running_since, moment)
    elif job.enabled:
        yield from _lateness(job, moment)


def at_ease(job: ScheduledJob, record: Record, now: float) -> Trouble:
    if job.resting:
        return Trouble("resting", f"It was skipped on purpose: {job.resting}.")
    if job.mended:
        remedy = "Run it now to check the repair, or wait for its next scheduled run."
        return Trouble("unproven", "It was repaired, and has not run since.", remedy)
    if job.running_since is not None:
        since = clock_time(job.running_since, now)
        if record.executed:
            return Trouble("ok", f"It has been running since {since}.")
        really = f"Its first run began at {since}, and has not finished yet."
        return Trouble("unproven", really, "Look again when the run should be over.")
    if record.last and job.starts_only:
        return Trouble("ok", f"It started{record.when(now)}. Nothing records how it ended.")
    if record.last:
        return Trouble("ok", f"It ran{record.when(now)}.")
    if job.unproven:
        return explained("unproven", "Nothing shows whether it runs", job.unproven)
    if job.next_run:
        return Trouble("not-due", f"Its first run is due at {clock_time(job.next_run, now)}.")
    return Trouble("not-due", "It has not been due yet.")


def explained(state: str, headline: str, reason: Reason | None) -> Trouble:
    reason = reason or Reason("")
    really = f"{headline}: {reason.why}." if reason.why else f"{headline}."
    remedy = reason.remedy or _READ_THE_ERROR
    return Trouble(state, really, remedy, reason.snippet, reason.quote, reason.fixes, reason.cause)


def _failures(job: ScheduledJob, record: Record, when: str) -> str:
    if job.spent:
        return f"It failed{when}, and will not run again"
    if job.gave_up:
        errors = count(record.error_streak, "error") if record.error_streak else "errors"
        return f"It was switched off after {errors}"
    if record.error_streak > 1:
        return f"It failed {record.error_streak:,} times in a row{when and f', last{when}'}"
    return f"It failed{when}"


def _skips(job: ScheduledJob, record: Record) -> str:
    skips = record.skip_streak if record.executed else record.attempts
    last = "last time" if skips == 1 else f"the last {skips:,} times"
    if record.executed:
        return f"It used to run, but was skipped {last}"
    if not job.whole_history:
        return f"It was skipped {last}"
    every = {1: "the first time", 2: "both times"}.get(skips, f"all {skips:,} times")
    return f"It was skipped {every}"


def _while_running(job: ScheduledJob, since: float, moment: Moment) -> Iterator[Trouble]:
    too_long = moment.now - since > moment.config.jobs.stuck_after
    began = clock_time(since, moment.now)
    if job.runner_alive is False or (job.runner_alive is None and too_long):
        sign = "which is too long" if job.runner_alive is None else "but its process is gone"
        yield Trouble(
            "stuck",
            f"It has been marked as running since {began}, {sign}.",
            "Restart the scheduler to clear the mark. The run may have done only part of its work.",
            job.revive,
            cause=job.scheduler_id,
        )
    elif too_long and job.enabled and any(_is_past(at, job, moment) for at in _due(job)):
        really = f"The run that began at {began} is still going, and holds up the next one."
        yield Trouble("overdue", really, "If the run hangs, end it and give the job a time limit.")


def _lateness(job: ScheduledJob, moment: Moment) -> Iterator[Trouble]:
    due = [clock_time(at, moment.now) for at in _due(job) if _is_past(at, job, moment)]
    if job.next_run and _is_past(job.next_run, job, moment):
        yield Trouble(
            "overdue",
            f"It was due at {due[0]}, and has not started.",
            "No job runs while the scheduler is down or hung. Start or restart it.",
            job.revive,
            cause=job.scheduler_id,
        )
    elif due:
        yield Trouble(
            "overdue",
            f"It missed its run at {due[0]}, and has not run since.",
            "Run it now. If it misses another run, read the scheduler's log. If you had paused it"
            " or changed its schedule, this alarm ends with its next run.",
            cause=job.scheduler_id,
        )


def _due(job: ScheduledJob) -> list[float]:
    return sorted(filter(None, (job.missed, job.next_run)))


def _is_past(due: float, job: ScheduledJob, moment: Moment) -> bool:
    return moment.now > due + (moment.config.jobs.grace if job.grace is None else job.grace)
