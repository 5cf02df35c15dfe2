"""Makes a job of a crontab, a line or a script, with what the log holds on it."""

import hashlib
import os
import shlex
import time
from pathlib import Path

import psutil

from notgreen.access.mount_table import mount_table
from notgreen.model.platform import on_mac
from notgreen.readings.jobs import RUNS_KEPT, Reason, ScheduledJob, streak
from notgreen.readings.scope import Scope
from notgreen.systems.cron import commands, evidence, parts, tables
from notgreen.systems.cron.missed_runs import Span, due_by, missed_run
from notgreen.systems.cron.syntax import Dialect, Line
from notgreen.systems.cron.tables import Table
from notgreen.systems.cron.units import SCHEDULER_ID, START, SYSTEM
from notgreen.text.wording import one_line
from notgreen.toolkit.jobs import schedules

_SEE_STARTS = "journalctl -t CRON -t cron -t CROND -n 50"
_NO_JOURNAL = Reason(
    "this user cannot read cron's log",
    "cron records its starts only in the system's journal. Join the group that may read it:",
    'sudo usermod -aG systemd-journal "$USER"',
)
_NOT_LOGGED = Reason(
    "the leading - tells cron not to log it", "Remove the - if you want its starts checked."
)
_BY_ITS_FILE = "Run it by hand, or look at what it should have written."
_NO_LOG_ON_A_MAC = Reason("cron's starts cannot be read on a Mac", _BY_ITS_FILE)
_NO_START = Reason("cron's log has no start of it", "Look again after its next scheduled run.")


class Rows:
    def __init__(
        self, scope: Scope, scheduler: evidence.Scheduler, dialect: Dialect, lines: list[Line]
    ) -> None:
        self.scope = scope
        self.scheduler = scheduler
        self._dialect = dialect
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
            job.schedule = line.written
            if self._dialect == "cronie":
                job.broken = Reason(f"its line has {line.fault}", "Correct the line.")
            else:
                remedy = "Debian's cron would refuse the line. Check that yours accepts it."
                job.unproven = Reason(f"its line seems to have {line.fault}", remedy)
            return job
        self._add_evidence(job, line, table.changed_at)
        home = tables.home_of(line.user) or self.scope.user.home
        never = Reason(
            "no date fits its schedule", "Correct its days, or a range that runs backwards."
        )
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
        job.broken = parts.why_passed_over(path, self._dialect == "debian", self._mounts)
        if period != "hourly" and os.path.exists("/usr/sbin/anacron"):
            job.unproven = Reason("anacron does not log each script", _BY_ITS_FILE)
        elif caller is None:
            job.unproven = Reason(f"no readable crontab runs {folder}", _BY_ITS_FILE)
        elif not job.broken:
            changed_at = path.lstat().st_ctime
            self._add_evidence(job, caller, changed_at)
            job.runs = [run for run in job.runs if (run.at or 0) > changed_at]
            job.attempts = job.executed = 0
            job.missed = None  # the caller's row raises that alarm
            if streak(job.runs, "failed"):
                why = f"one of the scripts in {folder} failed"
                job.runs, job.unproven = [], Reason(why, "Run it by hand to see if it is this one.")
        return job

    def _add_evidence(self, job: ScheduledJob, line: Line, changed_at: float | None) -> None:
        log, now = self._log, time.time()
        runs = log.runs.get(evidence.key_of(line), [])
        job.runs, job.attempts, job.executed = runs[-RUNS_KEPT:], len(runs), len(runs)
        job.says = "started" if runs else job.says
        if status := log.statuses.get(evidence.key_of(line)):
            why = f"its command exited with status {status}"
            job.setback = Reason(why, "Run the command by hand to see why.")
        no_log = _NO_LOG_ON_A_MAC if on_mac() else _NO_JOURNAL
        job.unproven = no_log if log.since is None else _NO_START
        if not line.logged:
            job.runs, job.attempts, job.executed, job.unproven = [], 0, 0, _NOT_LOGGED
        if line.expression in ("", "@reboot"):
            job.schedule = "at each boot" if line.expression else line.written
            return
        named = "" if self._dialect == "debian" else line.settings.get("CRON_TZ", "")
        zone = schedules.zone_named(named) or schedules.zone_in()
        job.schedule, job.next_run = _in_words(line, named), due_by(line, now, zone)
        if line.logged:
            job.missed = missed_run(line, zone, runs, changed_at, self._watched(line, now))
            if changed_at and (due_by(line, changed_at, zone) or 0) > now:
                job.unproven = None  # it has not been due since it was written

    def _watched(self, line: Line, now: float) -> list[Span]:
        # Without rights to the system's journal, we may still see our own starts in it.
        if line.user not in self._log.users and os.geteuid() != 0:
            return []
        # A cron that was started later had no part in the runs before that.
        started = self.scheduler.started_at or psutil.boot_time()
        settled = now - self.scope.config.jobs.grace
        return [(max(since, started), min(until, settled)) for since, until in self._log.awake]


def _in_words(line: Line, zone: str) -> str:
    written = line.written.removeprefix("-")
    if line.latest:
        return f"at a random time ({written})"
    return schedules.cron_in_words(written if " " in written else line.expression, zone)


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
        really_from="the file as cron reads it" + f", and {_SEE_STARTS}" * (not on_mac()),
        command=command if on_mac() else f"{command}; {_SEE_STARTS}",
    )
