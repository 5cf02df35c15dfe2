"""Cron expressions as OpenClaw's library, croner, reads them."""

import re

from notgreen.toolkit.jobs.cron import MONTHS, NICKNAMES, WEEKDAYS, Cron, in_numbers


def read_cron(expression: str) -> Cron | None:
    """Of six fields the first is the second, and a seventh is the year."""
    text = expression.strip().lower()
    fields = NICKNAMES.get(text, text).split()
    if not 5 <= len(fields) <= 7:
        return None
    years = fields.pop() if len(fields) == 7 else "*"
    *clock, days, months, weekdays = fields
    # Only a bare star leaves the choice of days to the other field: `?` and `*/2` do not.
    both_days = "*" in (days, weekdays) or weekdays.startswith("+")
    weekdays = in_numbers(weekdays.removeprefix("+").replace("-sun", "-7"), WEEKDAYS, 0)
    weekdays = re.sub("#l", "l", weekdays)
    plain = " ".join([*clock, days, in_numbers(months, MONTHS, 1), weekdays])
    return Cron(plain.replace("?", "*"), both_days, years.replace("?", "*"))
