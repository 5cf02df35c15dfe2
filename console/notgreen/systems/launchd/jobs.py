"""Agents and daemons with a schedule, as scheduled jobs."""

import shlex
import time
from contextlib import suppress

import psutil

from notgreen.access.launchctl import Status
from notgreen.access.processes import alive
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.jobs import Reason, Run, ScheduledJob
from notgreen.readings.scope import Scope
from notgreen.systems.launchd import schedule
from notgreen.systems.launchd.fixes import RunJob
from notgreen.systems.launchd.logs import SYSTEM, cause_of, last_errors, log_lines
from notgreen.systems.launchd.missed import Counts
from notgreen.toolkit.launchd.control import NO_LOGIN, Job

_NOT_SINCE_LOADING = Reason(
    "launchd has not started it since it was loaded",
    "launchd forgets its runs at each logout and restart. Run it now to check.",
)


def read_job(scope: Scope, job: Job, counts: Counts) -> ScheduledJob:
    definition, plist, status = job.definition, job.definition.plist, job.status
    interval = (status and status.interval) or plist.start_interval
    shown = shlex.join(["launchctl", "print", job.target])
    reading = ScheduledJob(
        system=SYSTEM,
        owner=definition.owner,
        subject=job.name,
        says="loaded" if status else "not loaded" if job.enabled else "disabled",
        schedule=schedule.in_words(plist, interval),
        enabled=job.enabled,
        says_from=shown,
        really_from="launchd's count of its runs and its last exit, and the paths that it names",
        command=shown,
        details=[("Runs", shlex.join(plist.command)), ("File", str(definition.path))],
        logs=call(log_lines, definition),
        offers={"run": call(RunJob, definition)},
    )
    if not status:
        reading.broken = _not_loaded(job) if job.enabled else None
        return reading
    if not interval:  # nothing says when an interval began
        reading.next_run = schedule.due_after(plist, time.time())
        if not reading.next_run:
            raise Unreadable(f"{definition.path}: its StartCalendarInterval names no real time")
    if missing := definition.missing():
        remedy = f"Put it back, or correct the path in {definition.path} and load that again."
        reading.broken = Reason(f"its {missing.role} {missing.path} is missing", remedy)
    _add_last_run(reading, job, status)
    if status.pid:
        with suppress(psutil.Error):
            if process := alive(status.pid):
                began = reading.running_since = process.create_time()
                reading.runs.append(Run("running", began))
                reading.runner_alive = True
                reading.missed = began + interval if interval else schedule.due_after(plist, began)
    else:
        reading.missed = counts.missed(job, status, interval)
    return reading


def _add_last_run(reading: ScheduledJob, job: Job, status: Status) -> None:
    if not status.exit:
        reading.unproven = _NOT_SINCE_LOADING
        return
    has_failed = status.spawn_failed or status.code != 0
    reading.runs = [Run("failed" if has_failed else "ran")]
    reading.attempts = status.runs - bool(status.pid)
    reading.executed = 0 if status.spawn_failed else reading.attempts
    if status.spawn_failed:
        remedy = "Check that its program, its folder and its log's folder exist and may be used."
        reading.setback = reading.broken or Reason(status.exit, remedy)
    elif has_failed:
        why = f"it was {status.exit}" if (status.code or 0) < 0 else f"it ended with {status.exit}"
        reading.setback = Reason(why, quote=cause_of(job, last_errors(job)))


def _not_loaded(job: Job) -> Reason:
    if job.lacks_login():
        return Reason(NO_LOGIN, "Log in there, or turn it into a daemon, which needs no login.")
    remedy = "Load it, or disable it if you no longer need it. Check Login Items in Settings too."
    return Reason("launchd has not loaded it", remedy, job.shown("start"), fixes=("run",))
