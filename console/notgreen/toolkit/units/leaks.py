"""Finds processes that pile up under an agent, and those that one has left behind."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress

import psutil

from notgreen.access.processes import mentioning
from notgreen.config.units import Units
from notgreen.model.platform import on_mac
from notgreen.readings.scope import Scope
from notgreen.readings.units import Pile

_CLIENTS = re.compile(r"node|bun|deno|python")
"""In a container, the agent itself may be process 1."""


def most_copies(children: list[psutil.Process], limits: Units) -> Pile | None:
    by_command: dict[tuple[str, ...], list[psutil.Process]] = {}
    for child in children if len(children) >= limits.leak_processes else ():
        with suppress(psutil.Error):
            is_dead = child.status() == psutil.STATUS_ZOMBIE
            by_command.setdefault(() if is_dead else tuple(child.cmdline()), []).append(child)
    piles = [
        _pile(_name(copies[0], command, limits) if command else "a finished process", copies)
        for command, copies in by_command.items()
        if len(copies) >= limits.leak_processes
    ]
    return max(piles, key=lambda pile: (_spread(pile), len(pile.pids)), default=None)


def _spread(pile: Pile) -> float:
    return pile.started[-1] - pile.started[0] if pile.started else 0.0


def orphans(
    scope: Scope, words: Collection[str], is_helper: Callable[[psutil.Process], bool]
) -> list[Pile]:
    """Helper processes whose parent has died, and that nothing can reach any more. Each has one of
    the `words` in its command line."""
    by_name: dict[str, list[psutil.Process]] = {}
    adopters: dict[int, bool] = {}
    for process in mentioning(words):
        with suppress(psutil.Error, OSError):
            if (parent := process.ppid()) not in adopters:
                adopters[parent] = _adopts(parent, scope.config.units)
            if adopters[parent] and is_helper(process) and not _is_deliberate(process):
                name = _name(process, process.cmdline(), scope.config.units)
                by_name.setdefault(name, []).append(process)
    piles = (_pile(name, found, with_children=True) for name, found in sorted(by_name.items()))
    return [pile for pile in piles if pile.pids]


def talks_to_its_parent(process: psutil.Process) -> bool:
    if on_mac():  # where a pipe cannot be seen; Node gives its children a socket
        return any(each.fd == 0 for each in process.net_connections("unix"))
    return os.readlink(f"/proc/{process.pid}/fd/0").startswith(("pipe:", "socket:"))


def _adopts(pid: int, limits: Units) -> bool:
    name = psutil.Process(pid).name() if pid else ""
    is_client = _CLIENTS.match(name) or any(word in name for word in limits.agent_words)
    return name == "systemd" or (pid == 1 and not is_client)


def _is_deliberate(process: psutil.Process) -> bool:
    """A service of its own, or a server that clients reach over the network."""
    return process.environ().get("SYSTEMD_EXEC_PID") == str(process.pid) or any(
        each.status == psutil.CONN_LISTEN
        for member in (process, *process.children(recursive=True))
        for each in member.net_connections("tcp")
    )


def _name(process: psutil.Process, command: Sequence[str], limits: Units) -> str:
    """The package or script, where that says more than "node"."""
    parts = (part for word in command if " " not in word for part in reversed(word.split("/")))
    telling = (part for part in parts if any(word in part for word in limits.helper_words))
    return next((part for part in telling if re.fullmatch(r"[\w@.=-]{1,40}", part)), process.name())


def _pile(name: str, processes: Iterable[psutil.Process], with_children: bool = False) -> Pile:
    pids, started, memory = [], [], 0
    for process in processes:
        with suppress(psutil.Error):
            family = [process, *(process.children(recursive=True) if with_children else ())]
            memory += sum(member.memory_info().rss for member in family)
            started.append(process.create_time())
            pids += [member.pid for member in family]
    # To the nearest MB, so that it does not differ at each read.
    return Pile(name, sorted(pids), sorted(started), round(memory, -6))
