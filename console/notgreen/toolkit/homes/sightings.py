"""The agents that run on this box itself, as its processes and units give them away."""

import os
import pwd
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import files, tracking
from notgreen.access.accounts import account
from notgreen.access.mount_table import MountEntry
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Account, Scope
from notgreen.toolkit.homes.layouts import Layout, layouts, resolved
from notgreen.toolkit.systemd.client import Properties
from notgreen.toolkit.systemd.manager import Manager, find_manager
from notgreen.toolkit.systemd.systemctl import Systemctl

_SYSTEM_UNITS = ("/etc/systemd/system", "/usr/local/lib/systemd/system", "/run/systemd/system")
_NESTED = re.compile(r"(?m)^NSpid:\s+\d+\s+\d")
_ANSWER_SECONDS = 2.0


class Sighting(Struct, kw_only=True, frozen=True):
    system: str
    uid: int
    home: str
    env: dict[str, str]
    """Only the variables that say where it is."""
    guessed: bool = False
    """Its variables cannot be read, so it may use another folder than the usual one."""
    unit: str = ""
    manager: str = ""

    @property
    def layout(self) -> Layout:
        return next(layout for layout in layouts() if layout.system == self.system)

    @property
    def folder(self) -> Path:
        return self.layout.folder_in(Path(self.home), self.env)


def in_processes() -> Iterator[Sighting]:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            command = process.cmdline()
            layout = next((each for each in layouts() if each.is_run_by(command)), None)
            if layout is None or _is_in_a_container(process.pid):
                continue
            env: dict[str, str] = {}
            with suppress(psutil.AccessDenied):
                env = process.environ()
            user = account(process.uids().real)
            yield Sighting(
                system=layout.system,
                uid=user.uid,
                home=env.get("HOME") or str(user.home),
                env=layout.places_in(env),
                guessed=not env,
            )


def _is_in_a_container(pid: int) -> bool:
    """Its paths would mean nothing here. Unlike its namespaces, its status is open to all."""
    with suppress(OSError):
        return bool(_NESTED.search(Path(f"/proc/{pid}/status").read_text(errors="replace")))
    return False


def in_units(scope: Scope, users: list[Account], mounts: list[MountEntry]) -> Iterator[Sighting]:
    """Of the system's manager, and of these users'. A manager that fails has a row of its own."""
    if "systemd" in os.environ.get("NOTGREEN_WITHOUT", "").split(","):
        return
    managers = [find_manager(replace(scope, user=user), "user") for user in users]
    for manager in filter(None, [find_manager(scope, "system"), *managers]):
        names = _units_that_name_a_runtime(manager, mounts)
        with suppress(Unreadable):
            described = Systemctl(manager, _ANSWER_SECONDS).describe(names) if names else {}
            yield from filter(None, (_sighting(manager, unit) for unit in described.values()))


def _units_that_name_a_runtime(manager: Manager, mounts: list[MountEntry]) -> list[str]:
    """Asking the manager about every unit would take a second."""
    words = re.compile("|".join(re.escape(layout.system) for layout in layouts()))
    own = manager.user and [manager.user.home / ".config/systemd/user"]
    names = set()
    for written in own or map(Path, _SYSTEM_UNITS):
        folder, is_local = resolved(written, mounts)
        # An instance of a template has no file, only a link that has it started.
        for pattern in ("*.service", "*.wants/*@*.service") if is_local else ():
            for path in folder.glob(pattern):
                real, is_local = resolved(path, mounts)
                with suppress(Unreadable), tracking.unwatched():
                    text = files.read_text(real) if is_local else ""
                    if words.search(f"{path.name} {text}") and not path.stem.endswith("@"):
                        names.add(path.name)
    return sorted(names)


def _sighting(manager: Manager, unit: Properties) -> Sighting | None:
    commands = [line.argv for line in unit["ExecStart"] if line.argv]
    layout = next((each for each in layouts() if any(map(each.is_run_by, commands))), None)
    is_retired = unit["ActiveState"] == "inactive" and unit["UnitFileState"] != "enabled"
    if layout is None or is_retired or not (user := manager.user or _user(unit["User"] or "0")):
        return None
    env = dict(each.partition("=")[::2] for each in unit["Environment"])
    env |= dict(word.split("=", 1) for argv in commands for word in argv if "=" in word)
    return Sighting(
        system=layout.system,
        uid=user.uid,
        home=env.get("HOME") or str(user.home),
        env=layout.places_in(env),
        unit=unit["Id"],
        manager=manager.name,
    )


def _user(name: str) -> Account | None:
    with suppress(KeyError):
        return account(int(name) if name.isdecimal() else pwd.getpwnam(name).pw_uid)
    return None
