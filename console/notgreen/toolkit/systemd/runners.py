"""Finds the unit that runs an agent's gateway."""

import re
from contextlib import suppress
from pathlib import Path

from notgreen.access.accounts import account
from notgreen.access.mount_table import mount_table
from notgreen.model.fixes import Refused
from notgreen.readings.scope import Scope
from notgreen.toolkit.homes.sightings import in_units
from notgreen.toolkit.systemd.control import Control
from notgreen.toolkit.systemd.manager import find_manager

_CGROUP = re.compile(r"(?m)^(?:0:|\d+:name=systemd):.*?(?:/user@(\d+)\.service.*)?/_?([^/\n]+)$")
"""systemd puts a _ before a name that could be taken for a controller's file."""


def service_around(pid: int) -> str:
    """The name of the service that a process is part of, if any. No manager is asked."""
    found = _cgroup(pid)
    return found[2] if found else ""


def _cgroup(pid: int) -> re.Match[str] | None:
    with suppress(OSError):
        found = _CGROUP.search(Path(f"/proc/{pid}/cgroup").read_text())
        if found and found[2].endswith(".service") and not found[2].startswith("user@"):
            return found
    return None


def unit_running(scope: Scope, pid: int, program: str) -> Control | None:
    """Not the service of the terminal or login that the process was merely started from."""
    found = _cgroup(pid)
    if not found:
        return None
    uid, name = found.groups()
    if uid and int(uid) != scope.account.uid:
        raise Refused(f"{name} of {account(int(uid)).name} runs it: run the fix as that user")
    manager = find_manager(scope, "user" if uid else "system", scope.account)
    if manager is None:
        return None
    control = Control(manager, name)
    unit = control.read()
    words = [name, *(word for command in unit["ExecStart"] for word in command.argv)]
    return control if unit["MainPID"] == pid or program in " ".join(words) else None


def unit_for(scope: Scope, system: str, folder: Path) -> Control | None:
    """The unit that starts the gateway of a home that was found, whatever it is called."""
    for found in in_units(scope, [scope.account], mount_table()):
        if (found.system, found.folder) == (system, folder):
            manager = find_manager(scope, found.manager, scope.account)
            return Control(manager, found.unit) if manager else None
    return None


def installed_unit(scope: Scope, name: str) -> Control | None:
    """The unit of that name, if it belongs to the home that was read: HOME may name a copy."""
    is_login_home = scope.home == account(scope.user.uid).home
    own_file = scope.home / ".config/systemd/user" / name
    if not name or not (is_login_home or own_file.exists()):
        return None
    for kind in scope.config.units.managers:
        if manager := find_manager(scope, kind):
            control = Control(manager, name)
            unit = control.read()
            ours = (
                is_login_home
                or Path(unit["FragmentPath"]).parent.resolve() == own_file.parent.resolve()
            )
            if unit["LoadState"] == "loaded" and ours:
                return control
    return None
