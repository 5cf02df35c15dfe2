"""Makes a job of a crontab, a line or a script, with what the log holds on it."""

import hashlib
import os
import shlex
import time
from pathlib import Path

import psutil

from notgreen.access.mount_table import mount_table
from notgreen.readings.jobs import RUNS_KEPT, Reason, ScheduledJob, streak
from notgreen.readings.scope import Scope
from notgreen.systems.cron import commands, evidence, parts, tables
from notgreen.systems.cron.missed_runs import Watch, missed_turn
from notgreen.systems.cron.syntax import Line
from notgreen.systems.cron.tables import Table
from notgreen.systems.cron.units import SCHEDULER_ID, START, SYSTEM
from notgreen.text.wording import one_line
from notgreen.toolkit.jobs import schedules

_SEE_STARTS = "journalctl -t CRON -t cron -t CROND -n 50"
_NO_JOURNAL = Reason(
    "this user cannot read cron's log",
    "cron's only record is the system's log. Members of systemd-journal may read it.",
    'sudo usermod -aG systemd-journal "$USER"',
)


class Rows:
    def __init__(self, scope: Scope, scheduler: evidence.Scheduler, lines: list[Line]) -> None:
        self.scope = scope
        self.scheduler = scheduler
        self._debian = tables.is_debians()
        self._mounts = mount_table()
        self._log = evidence.read_log(lines) if lines else evidence.Log()

    def of_ignored(self, table: Table) -> ScheduledJob:
        job = _job(table.owner, table.name, table.name, table.command)
        job.broken = table.ignored
        job.details = [
            (f"Line {line.number}", one_line(f"{line.written} {line.command}"))
            for line in table.lines[:20]
            if line.written
        ]
        return job

    def of_line(self, table: Table, line: Line) -> ScheduledJob:
        digest = hashlib.sha256(f"{line.written} {line.command}".encode()).hexdigest()[:8]
        name = os.path.basename(table.name)
        subject = f"{name}: {one_line(line.command, 100)}"
        job = _job(line.user, subject, f"{name}/{digest}", table.command)
        job.details = [("Command", line.command), ("Where", f"{table.name}, line {line.number}")]
        if line.fault:
            job.unproven = Reason(f"Debian's cron would refuse it for {line.fault}; yours may not")
            return job
        self._add_evidence(job, line, table.changed_at)
        home = tables.home_of(line.user) or self.scope.user.home
        never = Reason("its time never comes", "Correct its days, or a range that runs backwards.")
        job.broken = (
            (None if line.expression else never)
            or commands.mangled(line.command)
            or commands.unrunnable(line.command, line.settings, home, self._mounts)
        )
        job.setback = job.broken or job.setback
        return job

    def of_script(self, path: Path, caller: Line | None) -> ScheduledJob:
        """`caller` is the line that runs its folder, whose starts are all the evidence there is."""
        folder, period = path.parent, path.parent.suffix[1:]
        job = _job("root", str(path), str(path), shlex.join(["run-parts", "--test", str(folder)]))
        job.schedule = period
        job.broken = parts.why_passed_over(path, self._debian, self._mounts)
        if period != "hourly" and os.path.exists("/usr/sbin/anacron"):
            job.unproven = Reason("anacron runs it, and logs no script by name")
        elif caller is None:
            job.unproven = Reason(f"no crontab that we can read runs {folder}")
        elif not job.broken:
            changed_at = path.lstat().st_ctime
            self._add_evidence(job, caller, changed_at)
            job.runs = [run for run in job.runs if (run.at or 0) > changed_at]
            job.attempts = job.executed = 0
            job.missed = None  # the caller's row raises that alarm
            if streak(job.runs, "failed"):
                job.runs, job.unproven = [], Reason(f"some script in {folder} failed")
        return job

    def _add_evidence(self, job: ScheduledJob, line: Line, changed_at: float | None) -> None:
        log, scheduler, now = self._log, self.scheduler, time.time()
        runs = log.runs.get(evidence.key_of(line), [])
        job.runs, job.attempts, job.executed = runs[-RUNS_KEPT:], len(runs), len(runs)
        job.says = "started" if runs else job.says
        if status := log.statuses.get(evidence.key_of(line)):
            job.setback = Reason(f"exit status {status}", "Run its command by hand to see why.")
        job.unproven = _NO_JOURNAL if log.since is None else Reason("the log holds no start of it")
        if line.expression in ("", "@reboot"):
            job.schedule = "at each boot" if line.expression else line.written
            return
        named = None if self._debian else schedules.zone_named(line.settings.get("CRON_TZ", ""))
        zone = named or schedules.zone_in()
        job.schedule = schedules.cron_in_words(
            line.written if " " in line.written else line.expression
        )
        job.next_run = schedules.due_after(line.expression, now, zone)
        # A cron that was started later had no part in the turns before that.
        since = log.since and max(log.since, scheduler.started_at or psutil.boot_time())
        # Without rights to the system's journal, we may still see our own starts in it.
        since = since if line.user in log.users or os.geteuid() == 0 else None
        watch = Watch(since=since, until=now - self.scope.config.jobs.grace)
        watch.awake = log.minutes if evidence.has_slept() and not scheduler.is_down else None
        job.missed = missed_turn(line.expression, zone, runs, changed_at, watch)
        last_turn = schedules.due_before(line.expression, now, zone)
        if changed_at and last_turn and last_turn < changed_at:
            job.unproven = None  # it has not been due since it was written


def _job(owner: str, subject: str, key: str, command: str) -> ScheduledJob:
    return ScheduledJob(
        system=SYSTEM,
        owner=owner,
        subject=subject,
        key=key,
        says="installed",
        starts_only=True,
        scheduler_id=SCHEDULER_ID,
        revive=START,
        says_from=command,
        really_from=f"the file as cron reads it, and {_SEE_STARTS}",
        command=f"{command}; {_SEE_STARTS}",
    )
