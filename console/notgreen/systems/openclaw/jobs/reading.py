"""Turns OpenClaw's stored jobs into readings."""

import time
from typing import Any

from notgreen.access.processes import alive
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.calls import call
from notgreen.readings.jobs import (
    RUNS_KEPT,
    SHORT_OUTPUT,
    Reason,
    Run,
    ScheduledJob,
    executed_in,
    streak,
)
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import resolve_model
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.jobs import timing
from notgreen.systems.openclaw.jobs.diagnosis import Diagnosis, agent_of
from notgreen.systems.openclaw.jobs.fixes import RepairJob, RunJob
from notgreen.systems.openclaw.jobs.formats import RESULTS, Entry, History, Job, Record, seconds
from notgreen.systems.openclaw.jobs.history import SAME_RUN
from notgreen.systems.openclaw.jobs.model_calls import RunCalls
from notgreen.systems.openclaw.jobs.store import Store, open_store
from notgreen.systems.openclaw.jobs.stranded import stranded_jobs
from notgreen.systems.openclaw.program import shown
from notgreen.text.wording import local_time, one_line
from notgreen.toolkit.jobs.model_calls import note_model_calls


def read_jobs(scope: Scope, install: Install) -> Outcome:
    readings: list[Reading] = []
    calls = RunCalls(scope, install)
    with open_store(scope, install) as store:
        for record in store.records:
            try:
                readings.append(_reading(scope, install, store, record, calls))
            except Unreadable as error:
                readings.append(Unjudged(**_names(install, record), pane="jobs", reason=str(error)))
    jobs = [each for each in readings if isinstance(each, ScheduledJob)]
    if not store.keeps_receipts:
        _excuse_waiting(jobs, scope)
    readings += stranded_jobs(scope, install, store)
    return Outcome(readings=readings, examined=len(readings), detail=str(store.path))


def recent_attempts(scope: Scope, install: Install, job_id: str) -> list[str]:
    with open_store(scope, install) as store:
        histories = [store.history(each.parse()) for each in store.records if each.id == job_id]
    return [
        f"{local_time(seconds(entry.run_at_ms or entry.ts) or 0)}  {entry.status:<7}"
        f"  {one_line(entry.error or entry.summary or '', 1000)}".rstrip()
        for history in histories
        for entry in history.recent
    ]


def _names(install: Install, record: Record) -> dict[str, Any]:
    owner = record.owner(install)
    return {"system": SYSTEM, "owner": owner, "subject": record.name, "key": record.key}


def _reading(
    scope: Scope, install: Install, store: Store, record: Record, calls: RunCalls
) -> ScheduledJob:
    job = record.parse()
    state, history = job.state, store.history(job)
    runs = _with_last_attempt(job, history.runs)
    last = runs[-1] if runs else None
    skips = max(streak(runs, "skipped"), int(state.consecutive_skipped or 0))
    switched_off = job.is_built_in and dig(install.settings, "cron", "enabled") is False
    reading = ScheduledJob(
        **_names(install, record),
        says=_says(job, history),
        schedule=timing.in_words(job),
        enabled=job.enabled and not switched_off,
        gave_up=not job.enabled and bool(state.auto_disabled or _invalid_schedule(job)),
        spent=not job.enabled and job.schedule.kind in ("at", "on-exit") and last is not None,
        runs=runs[-RUNS_KEPT:],
        attempts=len(runs),
        executed=executed_in(runs),
        whole_history=_is_whole(job, history, skips),
        skip_streak=skips,
        error_streak=max(streak(runs, "failed"), int(state.consecutive_errors or 0)),
        next_run=timing.next_run(job),
        grace=scope.config.jobs.stuck_after if state.queued_at_ms else None,
        missed=_missed(install, store, job, history.running_since or (last.at if last else None)),
        running_since=history.running_since,
        runner_alive=_runner_alive(scope, store, history),
        scheduler_id=install.gateway_id,
        models=_models(install, job),
        revive=shown(install, "gateway", "restart"),
        says_from=str(store.path),
        really_from=history.origin,
        command=shown(install, "cron", "runs", "--id", job.id),
        details=_details(job),
        facts={"job_id": job.id},
        offers={"run": call(RunJob, install, job.id), "repair": call(RepairJob, install, job.id)},
        logs=call(recent_attempts, install, job.id) if history.recent else None,
    )
    entry = _entry_of(last, history)
    diagnosis = Diagnosis(install, job, entry, store.keeps_receipts)
    reading.broken, reading.channel = diagnosis.broken(), _channel(job, entry)
    result = last.result if last else None
    if result == "failed" or reading.gave_up:
        reading.setback = diagnosis.failed()
    elif result == "skipped":
        reading.setback = diagnosis.skipped(scope.place)
        if not reading.spent:
            reading.mended = diagnosis.mended()
            reading.resting = diagnosis.resting(runs, skips, scope.config.jobs.busy_skips)
    elif result == "ran":
        made = calls.of(job, agent_of(install, job), *_span(job, runs[-1], entry, history))
        reading.undelivered, reading.hollow = diagnosis.undelivered(), diagnosis.hollow(bool(made))
        reading.output = _output(job, entry)
        note_model_calls(reading, made, job.announces and not state.last_delivered)
    _note_waiting(reading, job, scope)
    if history.running_since:
        reading.runs.append(Run("running", history.running_since))
    return reading


def _span(job: Job, run: Run, entry: Entry | None, history: History) -> tuple[float, float]:
    """When the run began and ended."""
    took = seconds((entry and entry.duration_ms) or job.state.last_duration_ms)
    if not run.at or not (took or job.session_target == "isolated"):
        return 0, 0
    return run.at, run.at + took if took else history.running_since or float("inf")


def _models(install: Install, job: Job) -> list[str]:
    agent = agent_of(install, job)
    for_heartbeat = dig(agent.settings, "heartbeat", "model") if job.is_heartbeat else None
    name = job.payload.model or for_heartbeat or agent.model
    calls_one = job.payload.kind != "command" and isinstance(name, str)
    return [resolve_model(install.settings, str(name))] if calls_one else []


def _channel(job: Job, entry: Entry | None) -> str:
    named = job.delivery.channel if job.delivery and job.announces else None
    channel = dig(entry and entry.delivery, "resolved", "channel") or named
    return channel if isinstance(channel, str) and channel != "last" else ""


def _missed(install: Install, store: Store, job: Job, attempt: float | None) -> float | None:
    """A run that fell due while the gateway was off is made up, or dropped on request."""
    if timing.awaits_catch_up(job, None if store.keeps_receipts else store.started_at):
        return None
    if dig(install.settings, "cron", "skipMissedJobs") is True:
        attempt = max(attempt or 0, store.started_at or 0)
    return timing.missed_run(job, attempt, store.keeps_receipts)


def _note_waiting(reading: ScheduledJob, job: Job, scope: Scope) -> None:
    """Why it has not run, where that is no attempt's doing."""
    state = job.state
    if job.schedule.kind in ("cron", "every") and not reading.next_run and job.enabled:
        remedy = (
            "Restart the gateway, which loads the job. If that does not help, check its schedule."
        )
        unscheduled = Reason(
            "the gateway has given it no next run",
            remedy,
            reading.revive,
            cause=reading.scheduler_id,
        )
        now = scope.now or time.time()
        is_new = (
            now - (seconds(job.updated_at_ms or job.created_at_ms) or now) < scope.config.jobs.grace
        )
        if not reading.runs and is_new:
            reading.unproven = unscheduled
        elif not reading.running_since:
            reading.broken = reading.broken or unscheduled
    finished = (state.last_run_at_ms or 0) + (state.last_duration_ms or 0) + SAME_RUN * 1000
    if (state.last_trigger_eval_at_ms or 0) > finished and not state.consecutive_errors:
        reading.resting = "its trigger found nothing to do"


def _with_last_attempt(job: Job, runs: list[Run]) -> list[Run]:
    """The job's own state outlives its history, and is written first."""
    at = seconds(job.state.last_run_at_ms)
    if not job.state.status:
        return runs
    stated = Run(RESULTS[job.state.status], at)
    newest = (runs[-1].at or 0) if runs else 0
    if not runs or (at and at > newest + SAME_RUN):
        return [*runs, stated]
    return [*runs[:-1], stated] if at and at >= newest - SAME_RUN else runs


def _entry_of(last: Run | None, history: History) -> Entry | None:
    entry = history.recent[-1] if history.recent else None
    run = entry and entry.run
    same = last and run and abs((run.at or 0) - (last.at or 0)) <= SAME_RUN
    return entry if same else None


def _is_whole(job: Job, history: History, skips: int) -> bool:
    if not history.unpruned or not history.runs or skips > len(history.runs):
        return False
    return history.from_birth or timing.first_run_by(job, history.runs[0].at or 0)


def _invalid_schedule(job: Job) -> bool:
    return (job.state.schedule_error_count or 0) >= 3


def _runner_alive(scope: Scope, store: Store, history: History) -> bool | None:
    if history.runner_stopped:
        return False
    if not history.runner or not scope.live or scope.foreign or not store.written_here:
        return None
    if not alive(history.runner, history.running_since):
        return False
    return True if history.runner_holds_run else None


def _excuse_waiting(jobs: list[ScheduledJob], scope: Scope) -> None:
    """Older gateways start nothing new until the run in hand is over."""
    now, limit = scope.now or time.time(), scope.config.jobs.stuck_after
    starts = [job.running_since or 0 for job in jobs if job.runner_alive is not False]
    if now - max(starts, default=0) < limit:
        for job in jobs:
            job.grace = limit


def _says(job: Job, history: History) -> str:
    if not job.enabled:
        return "disabled"
    return "running" if history.running_since else job.state.status or "idle"


def _output(job: Job, entry: Entry | None) -> str:
    """A main-session job's summary is its own text, which is no output."""
    if job.session_target == "main":
        return ""
    printed = job.state.last_diagnostic_summary if job.payload.kind == "command" else None
    output = (entry and entry.summary) or printed or ""
    return output if len(output) <= SHORT_OUTPUT else ""


def _details(job: Job) -> list[tuple[str, str]]:
    rows = [("Runs", f"{job.payload.kind}, in the {job.session_target} session")]
    if job.payload.model:
        rows.append(("Model", job.payload.model))
    if delivery := job.delivery:
        route = [delivery.channel, delivery.to] if delivery.mode == "announce" else []
        rows.append(("Delivery", " ".join(filter(None, [delivery.mode, *route]))))
    return rows
