"""What is known of one manager's services and timers, kept up to date unit by unit."""

import re
import time
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from notgreen.access.mount_table import mount_table
from notgreen.readings.calls import call
from notgreen.readings.jobs import ScheduledJob
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.units import Service
from notgreen.readings.usage import Usage
from notgreen.systems.systemd.causes import go_without, look_on_mount, read_journal
from notgreen.systems.systemd.jobs import Timers
from notgreen.systems.systemd.unit_files import own_unit_files
from notgreen.systems.systemd.units import lingers, read_service
from notgreen.toolkit.homes.unit_files import units_that_name_a_runtime
from notgreen.toolkit.systemd.client import KINDS, Client, Properties
from notgreen.toolkit.systemd.manager import Manager
from notgreen.toolkit.systemd.paths import Need, OnRemoteMount, first_missing, needs
from notgreen.toolkit.units.usage import group_cpu_seconds, group_usage

_MOST_EXCERPTS = 40
_EARLY_SECONDS = 3.0
"""Units are measured during a survey, and the next one would be late."""
_SETTLED = ("active", "inactive", "failed")
_HEALTH_CHECK = re.compile(r"[0-9a-f]{64}(-[\w-]+)?\.(service|timer)")
"""Podman names these after a container's id. One miss fails them; the container's row judges."""


class Inventory:
    def __init__(self, scope: Scope, manager: Manager, client: Client, managers: int) -> None:
        self._scope = scope
        self._manager = manager
        self._client = client
        self._managers = managers
        self._declared = {
            unit.service: unit
            for unit in scope.config.unit
            if unit.scope in (None, manager.name) and not manager.of_another
        }
        self._unit_path = client.unit_path()
        self._mounts = mount_table()
        self._listed: dict[str, tuple[str, ...]] = {}
        self._files: dict[str, int] = {}
        self._lingers = lingers(manager)
        self._polled = time.monotonic()
        self._services: dict[str, Service] = {}
        self._timers = Timers(scope, manager, client)
        self._jobs: dict[str, ScheduledJob] = {}
        self._remote_needs: dict[str, tuple[str, list[Need]]] = {}
        self._unread = set(self._declared)
        self._usage: dict[str, Usage | None] = {}
        self._measured = time.time()

    def survey(self) -> bool:
        """Read whatever has changed unannounced. Returns whether any reading differs."""
        self._mounts = mount_table()
        listed, files = self._client.listed(), own_unit_files(self._unit_path, self._mounts)
        changed = {name for name, _ in listed.items() ^ self._listed.items()}
        changed |= {name for name, _ in files.items() ^ self._files.items()}
        self._listed, self._files = listed, files
        now = time.time()
        changed |= {name for name, job in self._jobs.items() if (job.next_run or now) < now}
        if time.monotonic() - self._polled >= self._scope.config.refresh.poll:
            # A script may have come back, or a reload may have changed a schedule.
            self._polled = time.monotonic()
            troubled = {name for name, service in self._services.items() if _troubled(service)}
            changed |= (troubled | self._jobs.keys() | self._declared.keys()) & listed.keys()
        if lingers(self._manager) != self._lingers:
            self._lingers = not self._lingers
            changed |= listed.keys()
        changed, self._unread = changed | self._unread, set()
        differs = self.read(changed)
        is_due = abs(now - self._measured) >= self._scope.config.units.every - _EARLY_SECONDS
        return (is_due and self._measure_again()) or differs

    @property
    def is_unsettled(self) -> bool:
        """Whether a unit is on its way from one state to another."""
        return any(state[1] not in _SETTLED for state in self._listed.values())

    def _measure_again(self) -> bool:
        """Returns whether any figure is new. Most units have not run since the last time."""
        before, looked, self._measured = dict(self._usage), self._measured, time.time()
        for name, usage in before.items():
            service = self._services[name]
            if not (usage and usage.still_holds(group_cpu_seconds(service.group))):
                found = group_usage(service.group, service.up_since)
                if found and usage:
                    found = found.after(replace(usage, at=max(usage.at, looked)))
                self._usage[name] = found
        return self._usage != before

    def read(self, names: Iterable[str]) -> bool:
        """Read these units again. Returns whether any reading differs."""
        asked = {name for name in names if name.endswith(KINDS) and "/" not in name}
        if not asked:
            return False
        asked |= self._timers.of_services(asked) & self._listed.keys()
        self._mounts = mount_table()
        if self._manager.of_another:  # whose other units are its own business
            asked &= set(units_that_name_a_runtime(self._manager, self._mounts))
        units = self._client.describe(sorted(asked)) if asked else {}
        before = dict(self._services), dict(self._jobs)
        for name, unit in units.items():
            if name.endswith(".service"):
                self._take_service(name, unit)
        for name, job in self._timers.read(units).items():
            self._jobs.pop(name, None)
            if job and self._is_known(name, units[name]):
                self._jobs[name] = job
        return before != (self._services, self._jobs)

    def outcome(self, detail: str) -> Outcome:
        return Outcome(
            readings=[*map(self._with_usage, self._services.values()), *self._jobs.values()],
            examined=len(self._services) + len(self._jobs),
            detail=detail,
            probes=[*self._journal_probes(), *self._mount_probes()],
        )

    def _with_usage(self, service: Service) -> Service:
        # A user's manager holds all of that user's units, and would always head the list.
        if not service.group or service.subject.startswith("user@"):
            return service
        if service.subject not in self._usage:
            self._usage[service.subject] = group_usage(service.group, service.up_since)
        return replace(service, usage=self._usage[service.subject])

    def _take_service(self, asked: str, unit: Properties) -> None:
        name = unit["Id"]
        if asked in self._declared:  # perhaps by an alias
            self._declared[name] = self._declared.pop(asked)
        declared = self._declared.get(name)
        self._services.pop(name, None)
        self._remote_needs.pop(name, None)
        self._usage.pop(name, None)
        if not declared and not self._is_known(name, unit):
            return
        own = bool(declared) or name in self._files
        service = self._services[name] = read_service(self._scope, self._manager, unit, own)
        if declared:
            service.must_run = declared.must_run
            service.sought_in = 1 if declared.scope else self._managers
        if service.load == "loaded" and service.phase != "stopped" and _troubled(service):
            home = self._manager.user.home if self._manager.user else Path("/")
            wanted = needs(unit, home)
            try:
                service.missing = first_missing(wanted, self._mounts)
            except OnRemoteMount as remote:
                self._remote_needs[name] = remote.args[0], wanted

    def _is_known(self, name: str, unit: Properties) -> bool:
        """Whether it deserves a row: other units refer to many that this box does not have."""
        if _HEALTH_CHECK.fullmatch(name):
            return False
        if unit["ActiveState"] != "inactive":
            return True
        present = unit["LoadState"] not in ("not-found", "masked")
        return present and (name in self._listed or name in self._files)

    def _journal_probes(self) -> list[Probe]:
        troubled = sorted(
            (service.phase != "failed" and service.restarts in (1, 2), name, _stage(service))
            for name, service in self._services.items()
            if _troubled(service)
        )
        units = [(name, stage) for _, name, stage in troubled[:_MOST_EXCERPTS]]
        read = call(read_journal, self._manager, units)
        probe = Probe(name="journal", panes=("units",), read=read, if_stuck=call(go_without))
        return [probe] if units else []

    def _mount_probes(self) -> list[Probe]:
        by_mount: dict[str, dict[str, list[Need]]] = {}
        for name, (mount, wanted) in sorted(self._remote_needs.items()):
            by_mount.setdefault(mount, {})[name] = wanted
        return [
            Probe(
                name=f"paths{mount}",
                panes=("units",),
                read=call(look_on_mount, self._manager, wanted),
                path=Path(mount),
                if_stuck=call(go_without),
            )
            for mount, wanted in by_mount.items()
        ]


def _troubled(service: Service) -> bool:
    badly_set = service.load in ("bad-setting", "error")
    return service.phase in ("waiting", "failed") or bool(service.restarts) or badly_set


def _stage(service: Service) -> str:
    """Changes when the journal has news, but not with every turn of a long loop."""
    return f"{service.phase == 'failed' and service.started_at} {min(service.restarts, 4)}"
