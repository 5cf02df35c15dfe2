"""What the journal and the process table tell of cron."""

import json
import re
import time
from contextlib import suppress

import psutil
from msgspec import Struct

from notgreen.access import commands
from notgreen.model.errors import Unreadable
from notgreen.readings.jobs import Run
from notgreen.systems.cron.commands import as_run
from notgreen.systems.cron.syntax import Line

_WINDOW = 3000
_SECONDS = 3.0
_MATCHES = ("SYSLOG_FACILITY=9", "SYSLOG_IDENTIFIER=CRON", "SYSLOG_IDENTIFIER=CROND")
_STARTED = re.compile(r"\((\S+)\) CMD \((?:\[(\d+)\] )?(.*)\)", re.S)
_FAILED = re.compile(r"\(CRON\) error \(grandchild #(\d+) failed with exit status (\d+)\)")

Key = tuple[str, str]


def key_of(line: Line) -> Key:
    return _key(line.user, as_run(line.command))


def _key(user: str, command: str) -> Key:
    """cron logs a tab as ^I, other bytes in octal, and the blanks before a command."""
    plain = re.sub(r"\^[IM]|\\[0-7]{3}|[^!-~]|\\", "", command)
    return user, plain


class Log(Struct):
    runs: dict[Key, list[Run]] = {}
    statuses: dict[Key, str] = {}
    """The exit status of each command's latest failure, which only `cron -L 4` logs."""
    since: float | None = None
    """From this time on, every start is here."""
    users: set[str] = set()
    minutes: set[int] = set()
    """Those in which cron started anything."""


def read_log(lines: list[Line]) -> Log:
    """Empty where the journal is missing or closed to us."""
    events = _journal()
    log = Log(since=events[0][0] if events else None)
    _take(log, events)
    if len(events) >= _WINDOW:
        # Frequent jobs crowd rare ones out of the window; a whole message is found by its index.
        unseen = [line for line in lines if key_of(line) not in log.runs]
        wanted = [f"MESSAGE=({line.user}) CMD ({as_run(line.command)})" for line in unseen]
        _take(log, _journal(*wanted) if wanted else [])
    return log


def _take(log: Log, events: list[tuple[float, str]]) -> None:
    by_pid: dict[str, tuple[Key, int]] = {}
    for at, message in events:
        if started := _STARTED.fullmatch(message):
            key = _key(started[1], started[3])
            runs = log.runs.setdefault(key, [])
            by_pid[started[2]] = key, len(runs)
            runs.append(Run("ran", at))
            log.users.add(started[1])
            log.minutes.add(int(at // 60))
        elif (failed := _FAILED.fullmatch(message)) and failed[1] in by_pid:
            key, index = by_pid[failed[1]]
            log.runs[key][index] = Run("failed", log.runs[key][index].at)
            log.statuses[key] = failed[2]


def _journal(*matches: str) -> list[tuple[float, str]]:
    options = ("--quiet", "--all", "--output=json", "--output-fields=MESSAGE", f"--lines={_WINDOW}")
    with suppress(Unreadable, ValueError):
        printed = commands.run(["journalctl", *options, *_MATCHES, *matches], timeout=_SECONDS)
        entries = [json.loads(row) for row in printed.stdout.split("\n") if row[:1] == "{"]
        return [(int(each["__REALTIME_TIMESTAMP"]) / 1e6, str(each["MESSAGE"])) for each in entries]
    return []


class Scheduler(Struct):
    pid: int | None = None
    started_at: float | None = None
    hidden: bool = False
    """Other users' processes cannot be seen from here."""

    @property
    def is_down(self) -> bool:
        return not self.pid and not self.hidden


def find_scheduler() -> Scheduler:
    """The oldest: each job's parent has the same name."""
    found = []
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            if process.info["name"] in ("cron", "crond") and process.status() != "zombie":
                found.append((process.create_time(), process.pid))
    if not found:
        return Scheduler(hidden=1 not in psutil.pids())
    started_at, pid = min(found)
    return Scheduler(pid, started_at)


def has_slept() -> bool:
    """Whether the box has been suspended since it booted. cron makes up no turn."""
    clock = getattr(time, "CLOCK_BOOTTIME", None)
    return clock is None or time.clock_gettime(clock) - time.monotonic() > 60
