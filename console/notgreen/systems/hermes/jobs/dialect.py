"""Cron expressions as Hermes's library, croniter, reads them."""

import re

from notgreen.toolkit.jobs.cron import MONTHS, NICKNAMES, WEEKDAYS, Cron, in_numbers

_RANGE = re.compile(r"(\d+)-(\d+)")


def read_cron(expression: str) -> Cron | None:
    """A sixth field is the second, and a seventh the year."""
    text = expression.strip().lower()
    fields = NICKNAMES.get(text, text).split()
    if not 5 <= len(fields) <= 7:
        return None
    minutes, hours, days, months, weekdays, *more = fields
    days, weekdays = ("*" if {"*", "?"} & set(f.split(",")) else f for f in (days, weekdays))
    weekdays = re.sub(r"l(\d)", r"\1l", in_numbers(weekdays, WEEKDAYS, 0))
    days, weekdays = _unwrapped(days, 1, 31), _unwrapped(weekdays, 0, 6)
    # A weekday such as `1#2` overrules the day. A full range counts as a star beside a step.
    if re.search("[#l]", weekdays) or ("*" in weekdays and _is_full(days, 1, 31)):
        days = "*"
    elif "*" in days and _is_full(weekdays, 0, 6):
        weekdays = "*"
    plain = [
        *(_unwrapped(seconds, 0, 59) for seconds in more[:1]),
        _unwrapped(minutes, 0, 59),
        _unwrapped(hours, 0, 23),
        days,
        _unwrapped(in_numbers(months, MONTHS, 1), 1, 12),
        weekdays,
    ]
    return Cron(" ".join(plain), "*" in (days, weekdays), more[1] if len(more) == 2 else "*")


def _is_full(field: str, low: int, high: int) -> bool:
    ranges = filter(None, map(_RANGE.fullmatch, field.split(",")))
    covered = {
        value for each in ranges for value in range(int(each[1]), min(int(each[2]), high) + 1)
    }
    return covered >= set(range(low, high + 1))


def _unwrapped(field: str, low: int, high: int) -> str:
    """A range may run past the end, as `22-2` does. `5-5` goes all the way round."""
    parts = field.split(",")
    for number, part in enumerate(parts):
        if (found := _RANGE.fullmatch(part)) and int(found[1]) >= int(found[2]):
            first, last = int(found[1]), int(found[2])
            parts[number] = f"{first}-{max(first, high)},{low}-{last}"
    return ",".join(parts)
