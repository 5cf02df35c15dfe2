"""Timers, as scheduled jobs."""

import os
import shlex
import time
from contextlib import suppress

from msgspec.structs import replace

from notgreen.model.errors import Unreadable
from notgreen.readings.base import finding_id
from notgreen.readings.calls import call
from notgreen.readings.jobs import Reason, ScheduledJob
from notgreen.readings.scope import Scope
from notgreen.systems.systemd import attempts
from notgreen.systems.systemd.fixes import RunTimersService
from notgreen.systems.systemd.schedule import held_up_run, in_words, next_run, why_it_cannot_fire
from notgreen.toolkit.systemd import journal
from notgreen.toolkit.systemd.client import Client, Properties, is_stock
from notgreen.toolkit.systemd.manager import SYSTEM, Manager
from notgreen.toolkit.systemd.state import was_skipped

_JOURNAL_EVENTS = 60
_JOURNAL_SECONDS = 1.0
"""For one pass. Timers beyond it are judged by the last attempt alone."""


class Timers:
    def __init__(self, scope: Scope, manager: Manager, client: Client) -> None:
        self._grace = scope.config.jobs.grace
        self._stuck_after = scope.config.jobs.stuck_after
        self._manager = manager
        self._client = client
        self._services: dict[str, str] = {}
        self._journal_until = 0.0

    def of_services(self, names: set[str]) -> set[str]:
        return {timer for timer, service in self._services.items() if service in names}

    def read(self, units: dict[str, Properties]) -> dict[str, ScheduledJob | None]:
        """A job for each timer among `units`; None for one that is gone."""
        timers = {name: unit for name, unit in units.items() if name.endswith(".timer")}
        for name, timer in timers.items():
            self._services.pop(name, None)
            if timer["LoadState"] == "loaded" and timer["Unit"].endswith(".service"):
                self._services[name] = timer["Unit"]
        if unread := {self._services[n] for n in timers.keys() & self._services} - units.keys():
            units = units | self._client.describe(sorted(unread))
        self._journal_until = time.monotonic() + _JOURNAL_SECONDS
        pairs = [(timer, units.get(self._services.get(name, ""))) for name, timer in timers.items()]
        pairs.sort(key=lambda pair: not _state_hangs_on_its_past(*pair))
        jobs = {timer["Id"]: self._job(timer, service) for timer, service in pairs}
        return {name: jobs[timer["Id"]] for name, timer in timers.items()}

    def _job(self, timer: Properties, service: Properties | None) -> ScheduledJob | None:
        manager, name = self._manager, timer["Id"]
        if timer["LoadState"] in ("not-found", "masked"):
            return None
        shown = shlex.join([name, *([service["Id"]] if service else [])])
        job = ScheduledJob(
            system=SYSTEM,
            owner=manager.name,
            subject=name,
            says=timer["ActiveState"] if timer["LoadState"] == "loaded" else timer["LoadState"],
            schedule=in_words(timer),
            enabled=timer["ActiveState"] == "active",
            next_run=next_run(timer),
            grace=self._grace + timer["AccuracyUSec"] / 1e6,
            says_from=f"systemctl --{manager.name} list-timers",
            really_from="the state of the timer's service, and the journal",
            command=f"systemctl --{manager.name} status --no-pager {shown}",
            logs=call(journal.log_lines, manager, service["Id"] if service else name),
        )
        if job.enabled and timer["LastTriggerUSec"]:
            job.says = "triggered"
        stock = _is_distributions(timer)
        if service and service["LoadState"] == "loaded":
            self._add_attempts(job, timer, service, stock)
        elif job.enabled and timer["LastTriggerUSec"]:
            remedy = "Look at the services that it starts."
            job.unproven = Reason(f"{timer['Unit']} keeps no record of runs", remedy)
        if not stock:
            job.broken = why_it_cannot_fire(manager, timer, service, bool(job.runs))
            job.enabled = job.enabled or job.broken is not None
        return job

    def _add_attempts(
        self, job: ScheduledJob, timer: Properties, service: Properties, stock: bool
    ) -> None:
        manager, name = self._manager, service["Id"]
        known = attempts.with_latest(attempts.Attempts(), timer, service)
        # A stock timer's past matters only where its last attempt went wrong, or was forgotten.
        if job.enabled and (not stock or known.setback or not known.runs):
            known = attempts.with_latest(self._journalled(name), timer, service)
        job.runs, job.setback = known.runs, known.setback
        job.facts = {"service": name}
        job.details = [("Starts", name)]
        job.offers = {"run": call(RunTimersService, manager, name)}
        last = job.runs[-1] if job.runs else None
        if last is None and job.enabled and timer["LastTriggerUSec"]:
            job.unproven = Reason("systemd has no record of its last run", "Run it now to check.")
        elif last and last.result == "running":
            job.running_since, job.runner_alive = last.at, True
            # A service that systemd keeps alive is meant to outlast the timer that starts it.
            if last.at and time.time() - last.at > self._stuck_after and service["Restart"] == "no":
                job.missed = held_up_run(timer, last.at)
        if last and job.setback and last.result == "skipped" and stock:
            job.resting = f"{job.setback.why} on this box"
        elif last and job.setback and last.result == "failed":
            cause = finding_id("units", SYSTEM, "", manager.name, name)
            job.setback = replace(job.setback, cause=cause, fixes=("run",))

    def _journalled(self, service: str) -> attempts.Attempts:
        with suppress(Unreadable):
            if (left := self._journal_until - time.monotonic()) > 0:
                return attempts.from_journal(
                    journal.entries(self._manager, service, _JOURNAL_EVENTS, attempts.KINDS, left)
                )
        return attempts.Attempts()


def _state_hangs_on_its_past(timer: Properties, service: Properties | None) -> bool:
    """Only the journal tells `skipping` from `never-ran`, so these are the first to ask it."""
    if service is None or service["LoadState"] != "loaded":
        return False
    return was_skipped(service) and not _is_distributions(timer)


def _is_distributions(timer: Properties) -> bool:
    """Also where it was linked, or copied by `systemctl edit --full`."""
    shipped = (f"/usr/lib/systemd/{kind}/{timer['Id']}" for kind in ("system", "user"))
    return is_stock(timer["FragmentPath"]) or any(map(os.path.exists, shipped))
