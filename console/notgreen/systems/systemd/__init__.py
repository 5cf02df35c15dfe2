"""systemd's user and system managers: services for Units, timers for Jobs."""

import os

from notgreen.model.platform import on_mac
from notgreen.readings.base import Unjudged
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.toolkit.systemd.manager import SYSTEM, Manager, booted, find_manager


def discover(scope: Scope) -> Outcome | None:
    if on_mac() or not scope.primary or not scope.live:
        return None
    wanted = scope.config.units.managers
    managers: dict[str, Manager] = {
        name: manager for name in wanted if (manager := find_manager(scope, name))
    }
    outcome = Outcome(not_watched=_not_watched(scope, [n for n in wanted if n not in managers]))
    outcome.readings = [
        Unjudged(
            pane="units",
            system=SYSTEM,
            owner=unit.scope or "",
            subject=unit.service,
            reason=f"[[unit]] names it, but no {unit.scope or 'systemd'} manager is read here.",
        )
        for unit in scope.config.unit
        if not managers or (unit.scope and unit.scope not in managers)
    ]
    ours = len(managers)
    if "user" in wanted and os.geteuid() == 0:
        managers |= _of_other_accounts(scope)
    if not managers:
        outcome.state, outcome.detail = "absent", "no systemd manager is running"
        return outcome

    from notgreen.systems.systemd.following import backend, follow, heartbeat

    outcome.detail = f"through {backend(scope)}"
    outcome.probes = [
        Probe(
            name=name,
            panes=("units", "jobs"),
            read=call(follow, manager, ours),
            resident=True,
            every=heartbeat(scope),
        )
        for name, manager in managers.items()
    ]
    return outcome


def _of_other_accounts(scope: Scope) -> dict[str, Manager]:
    """Those that may run an agent."""
    from notgreen.access.mount_table import mount_table
    from notgreen.toolkit.homes.accounts import other_accounts
    from notgreen.toolkit.homes.unit_files import units_that_name_a_runtime

    found = filter(None, (find_manager(scope, "user", user) for user in other_accounts(scope)))
    return {each.owner: each for each in found if units_that_name_a_runtime(each, mount_table())}


def _not_watched(scope: Scope, missing: list[str]) -> list[str]:
    if missing and not booted():
        return ["services and timers (systemd does not run here)"]
    whose = {"user": f"{scope.user.name}'s", "system": "the system's"}
    return [f"{whose[name]} services and timers (no {name} manager answers)" for name in missing]
