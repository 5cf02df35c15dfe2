"""Is a recorded pid really that program, and alive?"""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import psutil

from notgreen.model.platform import has_proc

_CLOCK_SLACK = 5.0
_MOMENT_SECONDS = 0.5
_LISTENING = re.compile(r"(:[0-9A-F]{4}) 0+:0000 0A ")

_Socket = tuple[str, int, int]
"""A host, a port and a pid."""


def alive(pid: object, started_by: float | None = None) -> psutil.Process | None:
    """The process, unless it is gone, a zombie, or younger than the record that names it."""
    if not isinstance(pid, int) or isinstance(pid, bool) or not 0 < pid < 2**31:
        return None
    try:
        process = psutil.Process(pid)
        reused = started_by is not None and process.create_time() > started_by + _CLOCK_SLACK
        return None if reused or process.status() == psutil.STATUS_ZOMBIE else process
    except psutil.Error:
        return None


def mentioning(words: Collection[str]) -> Iterator[psutil.Process]:
    """Those whose command line has one of the words in it, in any case. On a box with hundreds of
    processes, this costs a tenth of asking psutil about each."""
    wanted = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
    for pid, command in _commands(_this_moment()).items() if words else ():
        if wanted.search(command):
            with suppress(psutil.Error):
                yield psutil.Process(pid)


def _this_moment() -> object:
    """A key under which the reads of one poll can share a look at the processes and ports. It
    changes when a process or thread is started, and twice a second."""
    with suppress(OSError), open("/proc/loadavg", "rb") as file:
        return file.read().split()[-1], time.monotonic() // _MOMENT_SECONDS
    return object()


@lru_cache(1)
def _commands(moment: object) -> dict[int, str]:
    if not has_proc():
        listed = psutil.process_iter(["name", "cmdline"])
        return {
            each.pid: " ".join(each.info["cmdline"] or [each.info["name"] or ""]) for each in listed
        }
    commands = {}
    for pid in psutil.pids():
        with suppress(OSError), open(f"/proc/{pid}/cmdline", "rb", buffering=0) as file:
            commands[pid] = os.fsdecode(file.read()).replace("\0", " ")
    return commands


def open_paths(process: psutil.Process) -> dict[Path, Path]:
    """The files that it holds open, as it names them, each with a path that leads us to that very
    file. Empty where we may not look."""
    found = {}
    with suppress(OSError, psutil.Error):
        if not has_proc():
            return {Path(file.path): Path(file.path) for file in process.open_files()}
        # Unlike psutil, reading the links touches no file, one of which may be on a hung mount.
        for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
            with suppress(OSError):
                found[descriptor.readlink()] = descriptor
    return found


def has_open(process: psutil.Process, folder: Path) -> bool:
    """Whether it holds a file under `folder` open: proof that it serves this very copy."""
    real = folder.resolve()
    for named, held in open_paths(process).items():
        with suppress(OSError):
            # The same path in a container's own file system is another file.
            if named.is_relative_to(real) and named.samefile(held):
                return True
    return False


def as_seen_by(process: psutil.Process, path: Path) -> Path:
    """Through its own root, since a container may have another folder of the same name."""
    return Path(f"/proc/{process.pid}/root{path}") if has_proc() else path


def listeners(port: int, only: psutil.Process | None = None) -> list[tuple[str, int]]:
    """The addresses at which a TCP port is open, each with its pid, or 0 where that is hidden."""
    moment = _this_moment()
    if has_proc() and not only and f":{port:04X}" not in _open_ports(moment):
        return []
    sockets = _listening_of([only]) if only else _listening(moment)
    return sorted((host, pid) for host, number, pid in sockets if number == port)


@lru_cache(1)
def _open_ports(moment: object) -> set[str]:
    """Far cheaper than finding their owners, which takes every descriptor on the box."""
    ports = set()
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(FileNotFoundError):
            ports.update(_LISTENING.findall(Path(table).read_text()))
    return ports


@lru_cache(1)
def _listening(moment: object) -> list[_Socket]:
    try:
        sockets = psutil.net_connections("tcp")
    except psutil.Error:  # macOS shows the table to root alone, and to us our own processes
        return _listening_of(psutil.process_iter())
    return [
        (*each.laddr, each.pid or 0)
        for each in sockets
        if each.status == psutil.CONN_LISTEN and each.laddr
    ]


def _listening_of(processes: Iterable[psutil.Process]) -> list[_Socket]:
    found: list[_Socket] = []
    for process in processes:
        with suppress(psutil.Error):
            found += [
                (*each.laddr, process.pid)
                for each in process.net_connections("tcp")
                if each.status == psutil.CONN_LISTEN and each.laddr
            ]
    return found


def ancestry(process: psutil.Process) -> list[int]:
    """Its pid, and those of its parents below process 1."""
    with suppress(psutil.Error):
        return [each.pid for each in (process, *process.parents()) if each.pid > 1]
    return [process.pid]
