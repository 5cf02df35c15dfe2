"""The end of a rotating log, at a bounded cost."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import files
from notgreen.text.wording import local_time, one_line

MAX_BYTES = 4_000_000


class Entry(Struct, kw_only=True):
    """A message may quote what a person wrote: put only lines that you know into a finding."""

    at: float
    level: str
    """In capitals, and "WARN" for a warning."""
    subsystem: str
    message: str
    session: str = ""
    details: dict[str, Any] = {}
    """What was logged as data, beside the message."""

    @property
    def is_trouble(self) -> bool:
        return self.level in ("WARN", "ERROR", "FATAL", "CRITICAL")

    def __str__(self) -> str:
        return f"{local_time(self.at)} {self.level} {self.subsystem}: {one_line(self.message, 500)}"


def last_lines(
    newest_first: Iterable[Path], since: float, containing: Sequence[str], max_bytes: int
) -> list[str]:
    """Oldest first, from no more than the last `max_bytes` of all the files together."""
    lines: list[str] = []
    for path in newest_first:
        found = files.status(path, watch=False)
        if max_bytes <= 0 or (found and found.st_mtime < since):
            break
        if found:
            lines[:0] = files.tail(path, max_bytes)
            max_bytes -= found.st_size
    if not containing:
        return lines
    return [line for line in lines if any(word in line for word in containing)]
