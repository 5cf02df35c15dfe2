"""Hermes's logs: plain text in local time, each with numbered older copies."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.logs import MAX_BYTES, Entry, last_lines

Name = Literal["agent", "errors", "gateway"]
"""`agent` has everything. The others hold less of it, and so reach further back."""

_LINE = re.compile(r"(\d{4}-\d\d-\d\d [\d:,]+) ([A-Z]+)(?: \[(\S+)\])? (\S+): (.*)")
_COPIES = 3


def read_log(
    scope: Scope,
    install: Install,
    name: Name = "agent",
    *,
    since: float = 0.0,
    containing: Sequence[str] = (),
    max_bytes: int = MAX_BYTES,
) -> list[Entry]:
    """Oldest first. Of a message of several lines, such as a traceback, only the first."""
    path = log_file(install, name)
    paths = [path, *(path.with_suffix(f".log.{n + 1}") for n in range(_COPIES))]
    lines = last_lines(paths, since, containing, max_bytes)
    until = scope.now or float("inf")
    return [entry for line in lines if (entry := _entry(line)) and since <= entry.at <= until]


def log_file(install: Install, name: Name = "agent") -> Path:
    return install.home / f"logs/{name}.log"


def _entry(line: str) -> Entry | None:
    match = _LINE.match(line)
    if not match or not (at := parse_time(match[1])):
        return None
    level = match[2].replace("WARNING", "WARN")
    return Entry(at=at, level=level, session=match[3] or "", subsystem=match[4], message=match[5])
