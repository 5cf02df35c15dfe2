"""What a Hermes gateway leaves on disk: its pid, its lock and its heartbeats."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from notgreen.access import files, tracking
from notgreen.access.processes import alive
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.model.platform import has_proc
from notgreen.systems.hermes.install import Install
from notgreen.toolkit.jobs.schedules import parse_time

_START_TIME_FIELD = 19
"""In /proc/PID/stat, counted from after the name."""


def state_file(install: Install) -> Path:
    return install.home / "gateway_state.json"


def pid_file(install: Install) -> Path:
    return install.home / "gateway.pid"


def heartbeat_file(install: Install) -> Path:
    return install.home / "state/gateway.heartbeat"


def shut_down_at(install: Install) -> float | None:
    """After `systemctl stop` its state still says "running". The next start removes this file."""
    marker = files.status(install.home / ".clean_shutdown")
    return marker.st_mtime if marker and not files.exists(pid_file(install)) else None


def recent_starts(install: Install) -> list[float]:
    """It notes each one, whatever ended the run before."""
    with suppress(Unreadable, ValueError):
        written = files.read_text(install.home / "gateway-starts.log") or ""
        return sorted(map(float, written.split()))
    return []


def stated(path: Path) -> Any:
    """A claim that cannot be read is no claim: the process and its heartbeat decide."""
    with suppress(Unreadable):
        return files.read_json(path)
    return None


def gateway_process(install: Install) -> psutil.Process | None:
    records = (stated(pid_file(install)), stated(state_file(install)))
    return _lock_holder(install) or next(filter(None, map(_recorded, records)), None)


def _lock_holder(install: Install) -> psutil.Process | None:
    """The kernel's table gives our pid for a gateway in a container, and takes no lock."""
    lock = install.home / "gateway.lock"
    with suppress(OSError):
        held = rf"(?m)^\d+: FLOCK +\w+ +WRITE +(\d+) +\w+:\w+:{lock.stat().st_ino} "
        for pid in re.findall(held, Path("/proc/locks").read_text()):
            with suppress(psutil.Error):
                if (process := alive(int(pid))) and "gateway" in " ".join(process.cmdline()):
                    return process
    return None


def _recorded(record: object) -> psutil.Process | None:
    process, started = alive(dig(record, "pid")), dig(record, "start_time")
    if process is None:
        return None
    if isinstance(started, int) and not has_proc():  # it then writes hundredths of an epoch
        return alive(process.pid, started_by=started / 100)
    with suppress(OSError):
        if isinstance(started, int):
            fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
            return process if int(fields[_START_TIME_FIELD]) == started else None
    with suppress(psutil.Error):
        return process if "gateway" in " ".join(process.cmdline()) else None
    return None


def last_beat(install: Install) -> float | None:
    """The event loop's, or on a release without that, the cron ticker's."""
    with tracking.unwatched():
        if beat := parse_time(dig(stated(heartbeat_file(install)), "updated_at")):
            return beat
        ticked = stated(install.home / "cron/ticker_heartbeat")
        if isinstance(ticked, int | float):
            return ticked
        if files.exists(heartbeat_file(install)):
            raise Unreadable(f"{heartbeat_file(install)}: unknown format: no time in it")
    return None
