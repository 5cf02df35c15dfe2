"""Parses a crontab as Debian's cron does."""

import calendar
import re

from msgspec import Struct

_NICKNAMES = {
    "@reboot": "@reboot",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of the month", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("day of the week", 0, 7, "sun mon tue wed thu fri sat"),
)
_SETTING = re.compile(r"""([^\s=]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'].*?))\s*""")
_RANGE = re.compile(r"(?:\*|([a-z0-9]+)(?:-([a-z0-9]+))?)(?:/(\d+))?")
_LONGEST_COMMAND = 998
_LEAP_YEAR = 2000


class Line(Struct, kw_only=True):
    number: int
    written: str = ""
    """Its schedule, as written."""
    expression: str = ""
    """The same in plain numbers, or "@reboot". Empty if the time never comes."""
    user: str = ""
    command: str = ""
    settings: dict[str, str] = {}
    """The variables set above it."""
    fault: str = ""
    """Why cron refuses it."""


def parse(text: str, user: str | None) -> list[Line]:
    """With no `user`, each line names its own."""
    lines: list[Line] = []
    settings: dict[str, str] = {}
    rows = text.split("\n")
    for number, row in enumerate((row.lstrip(" \t") for row in rows), 1):
        if not row or row.startswith("#"):
            continue
        if setting := _SETTING.fullmatch(row):
            settings = settings | {setting[1]: setting[2] or setting[3] or setting[4] or ""}
        else:
            lines.append(_entry(Line(number=number, settings=settings), row, user))
        if number == len(rows):
            lines.append(Line(number=number, fault="no newline at its end"))
    return lines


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
