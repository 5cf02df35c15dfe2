"""Turns the crontabs into readings."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.access.accounts import account, is_stand_in_for
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.jobs import ScheduledJob, streak
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.cron import evidence, parts, tables
from notgreen.systems.cron.rows import Rows
from notgreen.systems.cron.tables import Table
from notgreen.systems.cron.units import NOT_RUNNING, SYSTEM, scheduler_reading
from notgreen.text.redaction import secrets_in
from notgreen.text.wording import count


def read_cron(scope: Scope) -> Outcome:
    reader = _Reader(scope)
    readings = list(reader.readings())
    if not reader.examined:
        raise Absent(f"no crontab in {reader.folder}, nor of {scope.user.name}")
    quiet = reader.examined - len(readings)
    readings += scheduler_reading(reader.scheduler, reader.own_jobs)
    detail = f"{count(quiet, 'packaged job')} with no fault" if quiet else ""
    return Outcome(
        readings=readings, examined=reader.examined, detail=detail, not_watched=reader.closed
    )


class _Reader:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.folder = scope.configured(scope.config.jobs.cron_folder)
        self.examined = self.own_jobs = 0
        self.closed: list[str] = []
        self.scheduler = evidence.find_scheduler()
        self._dialect = tables.installed_dialect()
        self._packaged = tables.packaged_files()

    def readings(self) -> Iterator[Reading]:
        found: list[Table] = []
        for name, read in self._sources():
            try:
                found += filter(None, [read()])
            except Unreadable as error:
                yield from self._unreadable(name, error)
        lines = [line for table in found for line in table.lines if line.written]
        tracking.hide(secrets_in([[line.settings, line.command] for line in lines]))
        rows = Rows(self.scope, self.scheduler, self._dialect, lines)
        for table in found:
            yield from self._of_table(table, rows)
        working = [line for table in found if not table.ignored for line in table.lines]
        for name in (f"cron.{period}" for period in parts.PERIODS):
            callers = (line for line in working if str(self.folder / name) in line.command)
            caller = next(callers, None)
            for path in self._listed(name):
                if not os.path.isdir(path):
                    job = rows.of_script(path, caller)
                    yield from self._counted(job, str(path) in self._packaged)

    def _sources(self) -> Iterator[tuple[str, Callable[[], Table | None]]]:
        user = self.scope.user
        for owner in [user, account(0)] if is_stand_in_for(user) else [user]:
            yield f"crontab of {owner.name}", partial(tables.user_table, owner, self._dialect)
        for path in [self.folder / "crontab", *self._listed("cron.d")]:
            yield (
                str(path),
                partial(tables.system_table, path, self._dialect, self.scheduler.any_mode),
            )

    def _listed(self, name: str) -> list[Path]:
        try:
            listed = files.list_dir(self.folder / name)
        except Unreadable as error:
            self.closed.append(str(error))
            return []
        return [path for path in listed if not tables.is_set_aside(path)]

    def _unreadable(self, name: str, error: Unreadable) -> Iterator[Reading]:
        if "permission denied" in str(error):  # a hardened box keeps these from its users
            self.closed.append(str(error))
            return
        self.examined += 1
        yield Unjudged(pane="jobs", system=SYSTEM, owner="", subject=name, reason=str(error))

    def _of_table(self, table: Table, rows: Rows) -> Iterator[Reading]:
        lines = [line for line in table.lines if line.written]
        if table.ignored and lines:
            yield from self._counted(rows.of_ignored(table), packaged=False)
            return
        for line in lines:
            runs_parts = re.search(r"run-parts .*/cron\.(hour|dai|week|month|year)ly", line.command)
            packaged = bool(runs_parts) or table.name in self._packaged
            yield from self._counted(rows.of_line(table, line), packaged)

    def _counted(self, job: ScheduledJob, packaged: bool) -> Iterator[Reading]:
        """A package's job gets a row only for a fault: most stand down on a box with timers."""
        self.examined += 1
        if not packaged and not job.broken:
            self.own_jobs += 1
            job.broken = NOT_RUNNING if self.scheduler.is_down else None
        failed = streak(job.runs, "failed")
        if not packaged or job.broken or failed or (job.missed and self.scheduler.pid):
            yield job
