"""Finds a systemd manager, and runs `systemctl` on it."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import commands
from notgreen.readings.scope import Account, Scope
from notgreen.readings.units import systemctl_for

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
    of_another: bool = False
    """That user is not the one who runs notgreen."""

    @property
    def owner(self) -> str:
        """What its rows are filed under."""
        return f"user-{self.user.name}" if self.user and self.of_another else self.name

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
        return (
            f"{systemctl_for(self.owner)} {verb} {'-- ' * unit.startswith('-')}{shlex.quote(unit)}"
        )


def booted() -> bool:
    return os.path.isdir("/run/systemd/system")


def find_manager(scope: Scope, name: str, user: Account | None = None) -> Manager | None:
    user = user or scope.user
    return _user_manager(user, user.uid != scope.user.uid) if name == "user" else _system_manager()


def _user_manager(user: Account, of_another: bool) -> Manager | None:
    """Through its own socket, which needs no bus variables and which root may use too."""
    for folder in (os.environ.get("XDG_RUNTIME_DIR"), f"/run/user/{user.uid}"):
        socket = Path(f"{folder}/systemd/private")
        with suppress(OSError):
            # After `su` or `sudo`, the variable may name somebody else's folder.
            if folder and socket.stat().st_uid == user.uid:
                return Manager("user", Path(folder), f"unix:path={socket}", user, of_another)
    return None


def _system_manager() -> Manager | None:
    if not booted():
        return None
    address = os.environ.get("DBUS_SYSTEM_BUS_ADDRESS")
    for socket in (_SYSTEM_BUS, Path("/run/systemd/private")):
        if not address and os.path.exists(socket):
            address = f"unix:path={socket}"
    return Manager("system", Path("/run"), address) if address else None
