"""Is a recorded pid really that program, and alive?"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from notgreen.model.platform import has_proc

_CLOCK_SLACK = 5.0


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


def perhaps_younger_than(seconds: float) -> Iterator[psutil.Process]:
    """All that are, and a few more. A process's folder in /proc is never older than it is, and
    costs far less to ask."""
    since = time.time() - seconds - _CLOCK_SLACK
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if not has_proc() or os.stat(f"/proc/{pid}").st_mtime > since:
                yield psutil.Process(pid)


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
    if has_proc() and not only and not _is_open(port):
        return []
    sockets = None
    with suppress(psutil.Error):  # macOS shows the table to root alone, and to us our own processes
        if not only:
            sockets = [
                (each.status, each.laddr, each.pid) for each in psutil.net_connections("tcp")
            ]
    if sockets is None:
        sockets = []
        for process in [only] if only else psutil.process_iter():
            with suppress(psutil.Error):
                own = process.net_connections("tcp")
                sockets += [(each.status, each.laddr, process.pid) for each in own]
    return sorted(
        (address[0], pid or 0)
        for status, address, pid in sockets
        if status == psutil.CONN_LISTEN and address and address[1] == port
    )


def _is_open(port: int) -> bool:
    """Far cheaper than finding its owner, which takes every descriptor on the box."""
    listening = re.compile(rf":{port:04X} 0+:0000 0A ")
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(FileNotFoundError):
            if listening.search(Path(table).read_text()):
                return True
    return False


def ancestry(process: psutil.Process) -> list[int]:
    """Its pid, and those of its parents below process 1."""
    with suppress(psutil.Error):
        return [each.pid for each in (process, *process.parents()) if each.pid > 1]
    return [process.pid]
