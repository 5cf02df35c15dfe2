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
    plain = [
        *(_unwrapped(seconds, 0, 59) for seconds in more[:1]),
        _unwrapped(minutes, 0, 59),
        _unwrapped(hours, 0, 23),
        _unwrapped(days, 1, 31),
        _unwrapped(in_numbers(months, MONTHS, 1), 1, 12),
        _unwrapped(weekdays, 0, 6),
    ]
    both_days = "*" in (days, weekdays) or bool(re.search("[#l]", weekdays))
    return Cron(" ".join(plain), both_days, more[1] if len(more) == 2 else "*")


def _unwrapped(field: str, low: int, high: int) -> str:
    """A range may run past the end, as `22-2` does. `5-5` goes all the way round."""
    parts = field.split(",")
    for number, part in enumerate(parts):
        if (found := _RANGE.fullmatch(part)) and int(found[1]) >= int(found[2]):
            first, last = int(found[1]), int(found[2])
            parts[number] = f"{first}-{max(first, high)},{low}-{last}"
    return ",".join(parts)
