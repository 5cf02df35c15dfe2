"""Turns a Hermes profile's jobs into readings."""

import re
import time
from contextlib import suppress

from notgreen.access import files, tracking
from notgreen.access.processes import alive
from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.calls import call
from notgreen.readings.jobs import (
    RUNS_KEPT,
    Reason,
    Run,
    RunResult,
    ScheduledJob,
    executed_in,
    streak,
)
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.jobs import diagnosis, store, timing
from notgreen.systems.hermes.jobs.fixes import RunJob
from notgreen.systems.hermes.jobs.model_calls import RunCalls
from notgreen.systems.hermes.jobs.store import Execution, Job
from notgreen.systems.hermes.models.routes import Routes
from notgreen.systems.hermes.program import shown
from notgreen.text.wording import local_time, one_line
from notgreen.toolkit.jobs import schedules

_STALE_HEARTBEAT = 200.0
_SAME_RUN = 5.0
_UNFINISHED = ("claimed", "running")


def read_jobs(scope: Scope, install: Install) -> Outcome:
    records = store.job_records(install)
    if records is None and not files.exists(store.executions_file(install)):
        raise Absent(f"no {store.jobs_file(install)}")
    readings: list[Reading] = []
    try:
        ledger, problem = store.executions(install)
    except Unreadable as error:
        ledger, problem = {}, error
    if problem:
        readings.append(_unjudged(install, "executions.db", "", problem))
    changes, calls = timing.Changes(scope, install), RunCalls(scope, install)
    for number, record in enumerate(records or (), 1):
        job_id = str(dig(record, "id") or f"job-{number}")
        history = ledger.pop(job_id, [])
        try:
            job = store.parse_job(record)
            readings.append(_scheduled(scope, install, job, history, changes.latest(job), calls))
        except Unreadable as error:
            readings.append(_unjudged(install, str(dig(record, "name") or job_id), job_id, error))
    changes.keep()
    readings += filter(None, (_vanished(scope, install, each) for each in ledger.values()))
    return Outcome(readings=readings, examined=len(readings), detail=str(store.jobs_file(install)))


def recent_attempts(scope: Scope, install: Install, job_id: str) -> list[str]:
    lines = [
        f"{local_time(_began(each) or 0)}  {each.status:<9}  {one_line(each.error or '')}".rstrip()
        for each in store.executions(install)[0].get(job_id, [])[-RUNS_KEPT:]
    ]
    return [*lines, "", *store.last_output(install, job_id).splitlines()[-200:]]


def _unjudged(install: Install, name: str, key: str, error: Unreadable) -> Unjudged:
    return Unjudged(
        pane="jobs", system=SYSTEM, owner=install.profile, subject=name, key=key, reason=str(error)
    )


def _recorded(install: Install, job_id: str, name: str, runs: list[Run]) -> ScheduledJob:
    return ScheduledJob(
        system=SYSTEM,
        owner=install.profile,
        subject=name,
        key=job_id,
        says="deleted",
        runs=runs[-RUNS_KEPT:],
        executed=executed_in(runs),
        error_streak=streak(runs, "failed"),
        scheduler_id=install.gateway_id,
        revive=shown(install, "gateway", "restart"),
        says_from=str(store.jobs_file(install)),
        really_from=str(store.executions_file(install)),
        command=shown(install, "cron", "runs", job_id),
        facts={"job_id": job_id},
        logs=call(recent_attempts, install, job_id) if runs else None,
    )


def _scheduled(
    scope: Scope,
    install: Install,
    job: Job,
    history: list[Execution],
    changed_at: float,
    calls: RunCalls,
) -> ScheduledJob:
    underway = history[-1] if history and history[-1].status in _UNFINISHED else None
    runs, error = _finished_runs(job, history[:-1] if underway else history)
    reading = _recorded(install, job.id, job.name or job.id, runs)
    waiting = "running" if underway else "scheduled"
    reading.says = (job.last_status or waiting) if job.active else job.state or "disabled"
    # After one run with no usable schedule, Hermes takes a job for one that is done.
    cut_short = job.state == "completed" and timing.is_unusable(job)
    reading.enabled = job.active or cut_short
    reading.spent = job.state == "completed" and not cut_short
    reading.next_run = schedules.parse_time(job.next_run_at)
    if job.next_run_at and reading.next_run is None:
        raise Unreadable("jobs.json: unknown format: next_run_at is not a time")
    reading.schedule = timing.in_words(install, job)
    reading.grace = timing.grace(job, reading.next_run or 0)
    reading.missed = timing.missed_run(install, job, history, changed_at)
    reading.broken = diagnosis.broken(scope, install, job)
    reading.offers = {"run": call(RunJob, install, job.id)}
    if (model := job.model or install.model) and not job.no_agent:
        where = {"provider": job.provider, "base_url": job.base_url}
        reading.models = [Routes(scope, install).to(model, where).key or model]
    reading.channel = job.channel
    named = (("Script", job.script), ("Model", job.model), ("Delivery", job.deliver))
    reading.details = [(label, str(value)) for label, value in named if value]
    # The ledger keeps 1,000 rows for all jobs together.
    if runs and job.repeat and isinstance(job.repeat.completed, int):
        reading.executed = max(reading.executed, job.repeat.completed)
    if runs and runs[-1].result == "failed":
        reading.setback = diagnosis.failed(error, reading.broken)
    elif runs:
        report = store.last_output(install, job.id)
        reading.resting = "its script found nothing to do" if diagnosis.was_gated(report) else ""
        reading.output = diagnosis.answer_in(report)
        reading.undelivered = diagnosis.undelivered(install, job)
        if not job.no_agent and not reading.resting:
            calls.note_last_run(job, reading, report)
    if job.active and not reading.next_run and not underway:
        _note_no_next_run(scope, install, job, reading)
    if underway:
        reading.running_since = _began(underway)
        reading.runner_alive = _runner_alive(scope, install, underway)
        reading.runs.append(Run("running", reading.running_since))
    return reading


def _note_no_next_run(scope: Scope, install: Install, job: Job, reading: ScheduledJob) -> None:
    """A gateway that works gives a job its next run within a minute."""
    now, once_at = scope.now or time.time(), schedules.parse_time(job.schedule.run_at)
    reason = diagnosis.no_next_run(install, job, is_past=bool(once_at and once_at < now))
    age = now - (schedules.parse_time(job.created_at) or 0)
    if not reading.runs and not once_at and age < scope.config.jobs.grace:
        reading.unproven = reason
    elif once_at and once_at >= now and not reading.runs:
        reading.next_run = once_at
    else:
        reading.broken = reading.broken or reason


def _finished_runs(job: Job, history: list[Execution]) -> tuple[list[Run], str]:
    """The runs, and the last one's error. A killed run shows only in the ledger."""
    runs = _runs(history)
    stated_at = schedules.parse_time(job.last_run_at)
    newest = history[-1] if history else None
    ended = newest and schedules.parse_time(newest.finished_at or newest.claimed_at)
    if newest and (not job.last_status or (ended or 0) > (stated_at or 0) + _SAME_RUN):
        return runs, newest.error or ""
    if not job.last_status:
        return runs, ""
    same = ended and stated_at and stated_at <= ended + _SAME_RUN
    result: RunResult = "ran" if job.last_status == "ok" else "failed"
    stated = Run(result, runs.pop().at) if same else Run(result, stated_at, at_is_end=True)
    return [*runs, stated], job.last_error or ""


def _runs(history: list[Execution]) -> list[Run]:
    return [
        Run("ran" if each.status == "completed" else "failed", _began(each)) for each in history
    ]


def _began(execution: Execution) -> float | None:
    return schedules.parse_time(execution.claimed_at)


def _runner_alive(scope: Scope, install: Install, execution: Execution) -> bool | None:
    ours = scope.live and not scope.foreign
    if ours and alive(execution.pid, _began(execution)):
        return True
    # The gateway's own heartbeat speaks for a pid that we cannot see, such as a container's.
    with suppress(Unreadable), tracking.unwatched():
        beat = files.read_json(install.home / "state/gateway.heartbeat")
        at = schedules.parse_time(dig(beat, "updated_at"))
        if at and dig(beat, "pid") == execution.pid:
            return (scope.now or time.time()) - at < _STALE_HEARTBEAT
    return False if ours else None


def _vanished(scope: Scope, install: Install, history: list[Execution]) -> ScheduledJob | None:
    """A job that used up its runs is deleted, even if it failed."""
    last = history[-1]
    recent = (scope.now or time.time()) - (_began(last) or 0) < scope.config.jobs.vanished_for
    if last.status not in ("failed", "unknown") or not recent:
        return None
    folder = store.output_folder(install, last.job_id)
    if last.status == "failed" and files.exists(folder.parent) and not files.exists(folder):
        return None  # removed by its owner, which takes the output with it
    title = re.match(r"# Cron Job: (.+?)( \(FAILED\))?\n", store.last_output(install, last.job_id))
    reading = _recorded(install, last.job_id, title[1] if title else last.job_id, _runs(history))
    reading.enabled, reading.spent = False, True
    remedy = "Hermes has deleted the job. Fix what the error says, and create the job again."
    reading.setback = Reason("", remedy, quote=one_line(last.error or ""))
    return reading
