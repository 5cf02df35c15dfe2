"""What the journal and the process table tell of cron."""

import json
import re
import time
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import psutil
from msgspec import Struct

from notgreen.access import commands
from notgreen.access.processes import mentioning
from notgreen.model.errors import Unreadable
from notgreen.readings.jobs import Run
from notgreen.systems.cron.commands import as_run
from notgreen.systems.cron.missed_runs import Span
from notgreen.systems.cron.syntax import Line

_WINDOW = 3000
_SECONDS = 3.0
_MATCHES = ("SYSLOG_FACILITY=9", "SYSLOG_IDENTIFIER=CRON", "SYSLOG_IDENTIFIER=CROND")
_STARTED = re.compile(r"\((\S+)\) CMD \((?:\[(\d+)\] )?(.*)\)", re.S)
_FAILED = re.compile(r"\(CRON\) error \(grandchild #(\d+) failed with exit status (\d+)\)")

_NAP = 30.0

Key = tuple[str, str]


class _Event(NamedTuple):
    at: float
    uptime: float
    """It stands still while the box sleeps."""
    message: str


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
    awake: list[Span] = []
    """The stretches since then in which the box neither slept nor had its clock set."""


def read_log(lines: list[Line]) -> Log:
    """Empty where the journal is missing or closed to us."""
    events = _journal()
    log = Log(since=events[0].at if events else None, awake=_awake(events))
    _take(log, events)
    if len(events) >= _WINDOW:
        # Frequent jobs crowd rare ones out of the window; a whole message is found by its index.
        unseen = [line for line in lines if key_of(line) not in log.runs]
        wanted = [f"MESSAGE=({line.user}) CMD ({as_run(line.command)})" for line in unseen]
        _take(log, _journal(*wanted) if wanted else [])
    return log


def _awake(events: list[_Event]) -> list[Span]:
    """cron does not make up a run that fell due while the box slept."""
    spans: list[Span] = []
    for earlier, later in pairwise([*events, _Event(time.time(), time.monotonic(), "")]):
        if abs((later.at - earlier.at) - (later.uptime - earlier.uptime)) < _NAP:
            begun = spans.pop()[0] if spans and spans[-1][1] == earlier.at else earlier.at
            spans.append((begun, later.at))
    return spans


def _take(log: Log, events: list[_Event]) -> None:
    by_pid: dict[str, tuple[Key, int]] = {}
    for at, _, message in events:
        if started := _STARTED.fullmatch(message):
            key = _key(started[1], started[3])
            runs = log.runs.setdefault(key, [])
            by_pid[started[2]] = key, len(runs)
            runs.append(Run("ran", at))
            log.users.add(started[1])
        elif (failed := _FAILED.fullmatch(message)) and failed[1] in by_pid:
            key, index = by_pid[failed[1]]
            log.runs[key][index] = Run("failed", log.runs[key][index].at)
            log.statuses[key] = failed[2]


def _journal(*matches: str) -> list[_Event]:
    options = ("--quiet", "--all", "--output=json", "--output-fields=MESSAGE", f"--lines={_WINDOW}")
    with suppress(Unreadable, ValueError):
        printed = commands.run(["journalctl", *options, *_MATCHES, *matches], timeout=_SECONDS)
        entries = [json.loads(row) for row in printed.stdout.split("\n") if row[:1] == "{"]
        return [
            _Event(
                int(each["__REALTIME_TIMESTAMP"]) / 1e6,
                int(each["__MONOTONIC_TIMESTAMP"]) / 1e6,
                str(each["MESSAGE"]),
            )
            for each in entries
        ]
    return []


class Scheduler(Struct):
    pid: int | None = None
    started_at: float | None = None
    hidden: bool = False
    """Other users' processes cannot be seen from here."""
    any_mode: bool = False
    """It was started with `-p`."""

    @property
    def is_down(self) -> bool:
        return not self.pid and not self.hidden


def find_scheduler() -> Scheduler:
    """The oldest: each job's parent has the same name."""
    found = []
    for process in mentioning(["cron"]):
        with suppress(psutil.Error):
            if process.name() in ("cron", "crond") and process.status() != "zombie":
                found.append((process.create_time(), process.pid))
    if not found:
        return Scheduler(hidden=1 not in psutil.pids())
    started_at, pid = min(found)
    scheduler = Scheduler(pid, started_at)
    with suppress(psutil.Error):
        scheduler.any_mode = any(re.match(r"-[a-z]*p", w) for w in psutil.Process(pid).cmdline())
    return scheduler
