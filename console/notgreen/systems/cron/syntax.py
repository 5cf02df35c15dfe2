"""Parses a crontab as Debian's cron does, or as cronie does."""

import calendar
import re
from typing import Literal

from msgspec import Struct

from notgreen.toolkit.jobs.cron import MONTHS, NICKNAMES, WEEKDAYS

Dialect = Literal["debian", "cronie", "other"]

_NICKNAMES = NICKNAMES | {"@reboot": "@reboot"}
_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of the month", 1, 31, ""),
    ("month", 1, 12, MONTHS),
    ("day of the week", 0, 7, WEEKDAYS),
)
_SETTING = re.compile(r"""([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'].*?))\s*""")
_RANGE = re.compile(r"(?:\*|([a-z0-9]+)(?:-([a-z0-9]+))?)(?:/(\d+))?")
_EMPTY_SETTING = re.compile(r"\w+\s*=\s*")
_RANDOM = re.compile(r"(\w*)~(\w*)")
_LONGEST_COMMAND = 998
_LEAP_YEAR = 2000


class Line(Struct, kw_only=True):
    number: int
    written: str = ""
    """Its schedule, as written."""
    expression: str = ""
    """The same in plain numbers, or "@reboot". Empty if the time never comes."""
    latest: str = ""
    """Where cron draws a time at random: the latest, while `expression` is the earliest."""
    logged: bool = True
    user: str = ""
    command: str = ""
    settings: dict[str, str] = {}
    """The variables set above it."""
    fault: str = ""
    """Why cron refuses it."""


def parse(text: str, user: str | None, dialect: Dialect = "debian") -> list[Line]:
    """With no `user`, each line names its own."""
    lines: list[Line] = []
    settings: dict[str, str] = {}
    rows = text.split("\n")
    for number, row in enumerate((row.lstrip(" \t") for row in rows), 1):
        if not row or row.startswith("#"):
            continue
        if setting := _SETTING.fullmatch(row):
            settings = settings | {setting[1]: setting[2] or setting[3] or setting[4] or ""}
        elif dialect != "cronie":
            lines.append(_entry(Line(number=number, settings=settings), row, user))
        elif not _EMPTY_SETTING.fullmatch(row):
            lines.append(_cronie_entry(Line(number=number, settings=settings), row, user))
        if number == len(rows):
            lines.append(Line(number=number, fault="no newline at its end"))
    return lines


def _cronie_entry(line: Line, row: str, user: str | None) -> Line:
    """cronie adds `-` for a line that is not logged, `~` for a random time, and the option `-n`."""
    line.logged = not row.startswith("-")
    _entry(line, row.removeprefix("-"), user)
    line.command = re.sub(r"^-n\s+", "", line.command)
    if len(line.command) > _LONGEST_COMMAND:
        line.fault = ""  # its limit is far higher
    if "~" in line.written:
        try:
            line.expression, line.latest = (
                _expression(_drawn(line.written, end)) for end in (0, 1)
            )
            line.fault = ""
        except ValueError as error:
            line.fault = f"a bad {error}"
    if not line.logged:
        line.written = f"-{line.written}"
        line.fault = (
            line.fault if user in (None, "root") else "a leading -, which only root may use"
        )
    return line


def _drawn(written: str, end: int) -> list[str]:
    """The fields, with each random range replaced by its first (0) or last (1) value."""
    words = written.split()
    if len(words) != len(_FIELDS):
        raise ValueError("schedule")
    return [
        ",".join(
            found[end + 1] or str(limits[end]) if (found := _RANDOM.fullmatch(part)) else part
            for part in word.split(",")
        )
        for word, (_, *limits, _) in zip(words, _FIELDS, strict=True)
    ]


def _entry(line: Line, row: str, user: str | None) -> Line:
    times = 1 if row.startswith("@") else 5
    wanted = times + (user is None)
    words = [*re.split(r"[ \t]+", row, maxsplit=wanted), *[""] * wanted]
    line.written, line.command = " ".join(words[:times]), words[wanted]
    line.user = user or words[times]
    try:
        line.expression = _expression(words[:times])
    except ValueError as error:
        line.fault = _plainer_fault(row) or f"a bad {error}"
    if not line.fault and line.command.startswith("*"):
        line.fault = "one time field too many"
    if not line.fault and len(line.command) > _LONGEST_COMMAND:
        line.fault = f"a command of over {_LONGEST_COMMAND} characters"
    return line


def _plainer_fault(row: str) -> str:
    if row.startswith("\ufeff"):
        return "a byte order mark"
    if row == "\r":
        return "a Windows line ending"
    return "a badly written setting" if re.match(r"(export +)?\w+ *=", row) else ""


def _expression(words: list[str]) -> str:
    if len(words) == 1:
        if words[0] not in _NICKNAMES:
            raise ValueError("@ word")
        return _NICKNAMES[words[0]]
    values = [_values(word.lower(), *field) for word, field in zip(words, _FIELDS, strict=True)]
    _, _, days, months, weekdays = values
    days &= {
        day for month in months for day in range(calendar.monthrange(_LEAP_YEAR, month)[1] + 1)
    }
    # Unless one of the two begins with a star, either kind of day will do.
    either = not words[2].startswith("*") and not words[4].startswith("*")
    if either and bool(days) != bool(weekdays):
        values[4 if days else 2] = set(range(8) if days else range(1, 32))
        words = [*words[:2], "" if days else "*", words[3], "*" if days else ""]
    if not all(values):
        return ""
    return " ".join(
        word if re.fullmatch(r"\*(/\d+)?", word) else ",".join(map(str, sorted(numbers)))
        for word, numbers in zip(words, values, strict=True)
    )


def _values(word: str, label: str, low: int, high: int, names: str) -> set[int]:
    def number(text: str) -> int:
        value = int(text) if text.isdecimal() else -1
        value = low + names.split().index(text) if text in names.split() else value
        if not low <= value <= high:
            raise ValueError(label)
        return value

    values: set[int] = set()
    for part in word.split(","):
        found = _RANGE.match(part)
        if not found:
            raise ValueError(label)
        first, last, step = found.groups()
        rest = part[found.end() :]
        if (step and (not int(step) or (first and not last))) or rest[:1] == "/":
            raise ValueError(label)
        if first and not last and rest[:1] == "-":
            raise ValueError(label)
        begin, end = (number(first), number(last or first)) if first else (low, high)
        values.update(range(begin, end + 1, int(step or 1)))
        if rest:  # cron passes over what follows a sign that it does not know, as in "1#2"
            break
    return values
