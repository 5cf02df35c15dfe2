"""Makes a reading of a service's properties."""

import os
import shlex

from notgreen.access.accounts import account_named
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.readings.units import Phase, Service, Starter
from notgreen.readings.watch import UNIT as WATCH_UNIT
from notgreen.systems.systemd.fixes import DisableUnit, RestartUnit
from notgreen.toolkit.systemd.client import Properties, is_stock
from notgreen.toolkit.systemd.journal import log_lines
from notgreen.toolkit.systemd.manager import SYSTEM, Manager
from notgreen.toolkit.systemd.state import EXITED, ended_on_request, exit_in_words, phase_of

_PLACE_VARIABLES = ("HOME", "_DIR", "_PROFILE")


def read_service(scope: Scope, manager: Manager, unit: Properties, own: bool) -> Service:
    """`own` is set where somebody on this box wrote or named it."""
    name, active, sub, load = (unit[key] for key in ("Id", "ActiveState", "SubState", "LoadState"))
    phase = phase_of(unit)
    service = Service(
        system=SYSTEM,
        owner=manager.owner,
        subject=name,
        phase=phase,
        says=load if load != "loaded" and phase == "stopped" else _status(active, sub),
        load=load,
        logs=call(log_lines, manager, name),
    )
    if load != "loaded" and phase == "stopped":
        service.unit_file = "" if load == "not-found" else unit["FragmentPath"]
        return service
    service.restarts = unit["NRestarts"]
    if phase == "up" and sub != "exited":
        service.group, service.up_since = unit["ControlGroup"], unit["ConditionTimestamp"] / 1e6
        service.starting = active == "activating" and unit["Type"] != "oneshot"
    if own or any(word in name for word in scope.config.units.agent_words):
        service.starter = _starter(manager, unit)
    if service.restarts or phase in ("waiting", "failed") or unit["ExecMainStatus"]:
        _add_last_run(service, unit)
    if ended_on_request(unit):
        service.phase, service.stopped_at = "stopped", unit["StateChangeTimestamp"] / 1e6
    # Starting a stock unit that is at rest could power the box off, or drop it into rescue mode.
    if own or phase != "stopped":
        service.offers = {
            "restart": call(RestartUnit, manager, name),
            "disable": call(DisableUnit, manager, name),
        }
    if manager.user and phase in ("up", "waiting") and not lingers(manager):
        service.lacks_linger = manager.user.name if _must_outlast_a_login(scope, unit) else ""
    return service


def lingers(manager: Manager) -> bool:
    return not manager.user or os.path.exists(f"/var/lib/systemd/linger/{manager.user.name}")


def _status(active: str, sub: str) -> str:
    return f"{active} ({sub})" if active == "active" else active


def _starter(manager: Manager, unit: Properties) -> Starter:
    user = manager.user or account_named(unit["User"] or "0")
    home = str(user.home) if user else ""
    given = dict(each.partition("=")[::2] for each in unit["Environment"])
    return Starter(
        command=[word for line in unit["ExecStart"] for word in line.argv],
        variables={"HOME": home} | {n: v for n, v in given.items() if n.endswith(_PLACE_VARIABLES)},
        reads_variables=bool(unit["EnvironmentFiles"]),
        enabled=unit["UnitFileState"] == "enabled",
        pid=unit["MainPID"],
        account=user.name if user and user.uid else "",
    )


def _add_last_run(service: Service, unit: Properties) -> None:
    # Conditions are checked at each start, even one that never gets as far as the main process.
    service.started_at = unit["ConditionTimestamp"] / 1e6 or None
    service.delay = max(unit["RestartUSec"], unit["RestartUSecNext"]) / 1e6
    service.backs_off = unit["RestartUSecNext"] > unit["RestartUSec"]
    service.cpu_seconds = unit["CPUUsageNSec"] / 1e9 or None
    service.unit_file = unit["FragmentPath"]
    service.runs = " ; ".join(
        " ".join(command.argv) if command.split_blindly else shlex.join(command.argv)
        for command in unit["ExecStart"]
    )
    ignored = [line.status for line in unit["ExecStart"] if line.ignores_failure]
    ended_badly = unit["ExecMainCode"] == EXITED and unit["ExecMainStatus"]
    if service.phase == "up" and unit["SubState"] != "exited":
        service.clean_exit = None if unit["Restart"] in ("always", "on-success") else False
        return
    if began := unit["ConditionTimestampMonotonic"]:
        service.ran_for = max(unit["StateChangeTimestampMonotonic"] - began, 0) / 1e6
    service.exit = exit_in_words(unit)
    service.clean_exit = unit["Result"] == "success" and not (ignored and ended_badly)
    service.ignored_exit = bool(ignored and ended_badly) and not is_stock(service.unit_file)
    service.start_limit = _hit_start_limit(service.phase, unit)


def _hit_start_limit(phase: Phase, unit: Properties) -> bool:
    """Its result usually stays "exit-code"."""
    gave_up = unit["Restart"] != "no" and unit["NRestarts"] >= unit["StartLimitBurst"] > 0
    return phase == "failed" and (gave_up or unit["Result"] == "start-limit-hit")


def _must_outlast_a_login(scope: Scope, unit: Properties) -> bool:
    words = scope.config.units.agent_words
    if unit["Id"] == WATCH_UNIT or any(word in unit["Id"] for word in words):
        return True
    command = " ".join(word for line in unit["ExecStart"] for word in line.argv)
    # A desktop starts an editor as a unit too, whatever file it is opened on.
    return any(word in command for word in words) and not unit["Id"].startswith(("app-", "run-"))
