"""The agents that run on this box itself, as its processes and units give them away."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct

from notgreen.access.accounts import account, account_named
from notgreen.access.env_files import read_dotenv
from notgreen.access.mount_table import MountEntry
from notgreen.access.processes import mentioning
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Account, Scope
from notgreen.toolkit.homes.layouts import Layout, layouts, resolved
from notgreen.toolkit.homes.unit_files import units_that_name_a_runtime
from notgreen.toolkit.systemd.client import Properties
from notgreen.toolkit.systemd.manager import Manager, find_manager
from notgreen.toolkit.systemd.systemctl import Systemctl

_SCRIPT_FLAG = re.compile(r"-[a-z]*c")
_NESTED = re.compile(r"(?m)^NSpid:\s+\d+\s+\d")
_ANSWER_SECONDS = 2.0


class Sighting(Struct, kw_only=True, frozen=True):
    system: str
    uid: int
    home: str
    env: dict[str, str]
    """Only the variables that say where it is."""
    programs: str = ""
    """A PATH that leads to its own install, which ours need not."""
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
    names = {name for each in layouts() for name in (each.system, each.process_name) if name}
    for process in mentioning(names):
        with suppress(psutil.Error):
            command = process.cmdline()
            layout = next((each for each in layouts() if each.is_run_by(command)), None)
            # A shell that is given a script may only mention it. What it runs is seen by itself.
            if layout is None or _SCRIPT_FLAG.fullmatch("".join(command[1:2])):
                continue
            if _is_in_a_container(process.pid):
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
                programs=_programs(command, env),
                guessed=not env,
            )


def _programs(command: Sequence[str], env: Mapping[str, str]) -> str:
    folders = [os.path.dirname(command[0]), *env.get("PATH", "").split(":")]
    return ":".join(dict.fromkeys(folder for folder in folders if folder.startswith("/")))


def _is_in_a_container(pid: int) -> bool:
    """Its paths would mean nothing here. Unlike its namespaces, its status is open to all."""
    with suppress(OSError):
        return bool(_NESTED.search(Path(f"/proc/{pid}/status").read_text(errors="replace")))
    return False


def in_units(scope: Scope, users: list[Account], mounts: list[MountEntry]) -> Iterator[Sighting]:
    """Of the system's manager, and of these users'. A manager that fails has a row of its own."""
    if "systemd" in os.environ.get("NOTGREEN_WITHOUT", "").split(","):
        return
    managers = [find_manager(scope, "user", user) for user in users]
    for manager in filter(None, [find_manager(scope, "system"), *managers]):
        names = units_that_name_a_runtime(manager, mounts)
        with suppress(Unreadable):
            described = Systemctl(manager, _ANSWER_SECONDS).describe(names) if names else {}
            yield from filter(
                None, (_sighting(manager, unit, mounts) for unit in described.values())
            )


def _sighting(manager: Manager, unit: Properties, mounts: list[MountEntry]) -> Sighting | None:
    commands = [line.argv for line in unit["ExecStart"] if line.argv]
    layout = next((each for each in layouts() if any(map(each.is_run_by, commands))), None)
    is_retired = unit["ActiveState"] == "inactive" and unit["UnitFileState"] != "enabled"
    if (
        layout is None
        or is_retired
        or not (user := manager.user or account_named(unit["User"] or "0"))
    ):
        return None
    env = dict(each.partition("=")[::2] for each in unit["Environment"])
    for printed in unit["EnvironmentFiles"]:
        path, is_local = resolved(Path(printed.rpartition(" (ignore_errors")[0]), mounts)
        env |= read_dotenv(path) if is_local else {}
    env |= dict(word.split("=", 1) for argv in commands for word in argv if "=" in word)
    return Sighting(
        system=layout.system,
        uid=user.uid,
        home=env.get("HOME") or str(user.home),
        env=layout.places_in(env),
        programs=_programs(commands[0], env),
        unit=unit["Id"],
        manager=manager.name,
    )
