"""Measures the CPU time and memory of a control group, or of a process and its children."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from notgreen.access.processes import alive, ancestry
from notgreen.model.platform import on_mac
from notgreen.readings.usage import Usage, share

_ROOTS = ("/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd")
_MEMBERSHIP = re.compile(r"(?m)^(?:0:|\d+:name=systemd):(/.*)$")
_IN_USE = re.compile(r"(?m)^(?:anon|file_mapped) (\d+)$")
"""Not `memory.current`, which grows with every file that was read."""
_CPU = re.compile(r"(?m)^usage_usec (\d+)$")


def group_of(pid: int) -> str:
    """The path of its control group, as systemd names it. A Mac has none, so the process that
    launchd started stands for all that descend from it."""
    if on_mac():
        return f"/{ancestry(process)[-1]}" if (process := alive(pid)) else ""
    with suppress(OSError):
        if groups := _MEMBERSHIP.findall(Path(f"/proc/{pid}/cgroup").read_text()):
            return str(groups[-1])
    return ""


def family_usage(process: psutil.Process, children: list[psutil.Process]) -> Usage:
    return _usage(process.create_time(), *_summed([process, *children]))


def group_usage(group: str, started_at: float) -> Usage | None:
    """Where the kernel keeps no totals for the group, its processes are added up."""
    for folder in (Path(root + group) for root in _ROOTS if group):
        cpu = _CPU.search(_text(folder / "cpu.stat"))
        memory = sum(map(int, _IN_USE.findall(_text(folder / "memory.stat"))))
        if cpu and memory:
            return _usage(started_at, int(cpu[1]) / 1e6, memory)
        seconds, memory = _summed(_members(folder))
        if memory:
            return _usage(started_at, int(cpu[1]) / 1e6 if cpu else seconds, memory)
    return None


def group_cpu_seconds(group: str) -> float | None:
    totals = (_CPU.search(_text(f"{root}{group}/cpu.stat")) for root in _ROOTS)
    return next((int(total[1]) / 1e6 for total in totals if total), None)


def _usage(started_at: float, cpu_seconds: float, memory: int) -> Usage:
    now = time.time()
    return Usage(
        started_at=started_at,
        at=now,
        cpu_seconds=cpu_seconds,
        cpu_percent=share(cpu_seconds, now - started_at),
        memory_bytes=memory,
    )


def _members(folder: Path) -> list[psutil.Process]:
    members = []
    with suppress(OSError):
        for pid in (pid for each in folder.rglob("cgroup.procs") for pid in _text(each).split()):
            with suppress(psutil.Error):
                members.append(psutil.Process(int(pid)))
    return members


def _summed(processes: Iterable[psutil.Process]) -> tuple[float, int]:
    """CPU seconds, with those of children that have ended, and resident bytes."""
    seconds, memory = 0.0, 0
    for process in processes:
        with suppress(psutil.Error):
            seconds += sum(process.cpu_times()[:4])
            memory += process.memory_info().rss
    return seconds, memory


def _text(path: Path | str) -> str:
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read().decode()
    return ""
