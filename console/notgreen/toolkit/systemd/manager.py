"""Finds a systemd manager, and runs `systemctl` on it."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import commands
from notgreen.readings.scope import Account, Scope

SYSTEM = "systemd"
_SYSTEM_BUS = Path("/run/dbus/system_bus_socket")


class Manager(Struct, frozen=True):
    name: str
    """Either "user" or "system"."""
    runtime_dir: Path
    address: str
    """Its D-Bus address."""
    user: Account | None = None
    """Whose it is, if a user's."""

    @property
    def direct(self) -> bool:
        """Whether the address is the manager's own socket, with no bus daemon between."""
        return self.address.endswith("/systemd/private")

    def systemctl(self, *arguments: str, timeout: float = 30) -> commands.Finished:
        env = commands.environment(self.user) if self.user else dict(os.environ)
        env |= {"TZ": "UTC", "LC_ALL": "C", "SYSTEMD_COLORS": "0"}
        env["SYSTEMD_BUS_TIMEOUT"] = f"{timeout + 1:.0f}s"
        if self.user:
            env["XDG_RUNTIME_DIR"] = str(self.runtime_dir)
        argv = ["systemctl", f"--{self.name}", "--no-pager", "--no-ask-password", *arguments]
        return commands.run(argv, timeout=timeout, user=self.user, env=env)

    def shown(self, verb: str, unit: str) -> str:
        """A command that changes a unit, as a person would type it."""
        prefix = "systemctl --user" if self.user else "sudo systemctl"
        return f"{prefix} {verb} {'-- ' * unit.startswith('-')}{shlex.quote(unit)}"


def booted() -> bool:
    return os.path.isdir("/run/systemd/system")


def find_manager(scope: Scope, name: str) -> Manager | None:
    return _user_manager(scope.user) if name == "user" else _system_manager()


def _user_manager(user: Account) -> Manager | None:
    """Through its own socket, which needs no bus variables and which root may use too."""
    for folder in (os.environ.get("XDG_RUNTIME_DIR"), f"/run/user/{user.uid}"):
        socket = Path(f"{folder}/systemd/private")
        with suppress(OSError):
            # After `su` or `sudo`, the variable may name somebody else's folder.
            if folder and socket.stat().st_uid == user.uid:
                return Manager("user", Path(folder), f"unix:path={socket}", user)
    return None


def _system_manager() -> Manager | None:
    if not booted():
        return None
    address = os.environ.get("DBUS_SYSTEM_BUS_ADDRESS")
    for socket in (_SYSTEM_BUS, Path("/run/systemd/private")):
        if not address and os.path.exists(socket):
            address = f"unix:path={socket}"
    return Manager("system", Path("/run"), address) if address else None
