"""A cron expression in one form. Each scheduler's reader translates its own dialect into it."""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime

from cronsim import CronSim
from msgspec import Struct

NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
WEEKDAYS = "sun mon tue wed thu fri sat"
_YEARS = re.compile(r"(?:\*|(\d+)(?:-(\d+))?)(?:/(\d+))?")
_FIRST_YEAR, _LAST_YEAR = 1970, 2099


class Cron(Struct, frozen=True):
    fields: str
    """Five, or six with the seconds first. Days may be `L`, `LW`, `15W`, `5L` and `1#2`."""
    both_days: bool | None = None
    """Whether the day of the month and the weekday must both fit, or only one. None leaves it as
    in a crontab, where both must fit if either begins with a star."""
    years: str = "*"

    def times(self, start: datetime, reverse: bool = False) -> Iterator[datetime]:
        """Raises `CronSimError` or `ValueError` if it is not valid."""
        if self.years == "*":
            yield from _Walk(self, start, reverse)
            return
        for year in sorted(_years_in(self.years), reverse=reverse):
            if year == start.year or (year < start.year) == reverse:
                edge = datetime(year + reverse, 1, 1, tzinfo=start.tzinfo)
                just_outside = datetime.fromtimestamp(edge.timestamp() - (not reverse), edge.tzinfo)
                for time in _Walk(self, start if year == start.year else just_outside, reverse):
                    if time.year != year:
                        break
                    yield time

    def explained(self) -> str:
        """Empty where the words would be wrong."""
        walk = _Walk(self, datetime.now(UTC), reverse=False)
        if walk.nearest or self.years != "*":
            return ""
        parts = list(walk.parts)
        if "*" not in (parts[3], parts[5]):
            if walk.day_and and self.both_days:
                return ""
            if not walk.day_and:  # a star would be explained as "only if"
                parts[3], parts[5] = parts[3].replace("*", "1-31"), parts[5].replace("*", "0-6")
        words = CronSim(" ".join(parts), walk.dt).explain()
        return words[0].lower() + words[1:]


def in_numbers(field: str, names: str, first: int) -> str:
    for number, name in enumerate(names.split(), first):
        field = field.replace(name, str(number))
    return field


class _Walk(CronSim):
    def __init__(self, cron: Cron, start: datetime, reverse: bool) -> None:
        fields = cron.fields.upper().split()
        self.nearest = 0
        if len(fields) >= 5 and (found := re.fullmatch(r"(\d+)W", fields[-3])):
            self.nearest, fields[-3] = int(found[1]), found[1]
        super().__init__(" ".join(fields), start, reverse)
        if cron.both_days is not None:
            self.day_and = cron.both_days

    def match_dom(self, d: date) -> bool:
        return d.day == _weekday_nearest(d, self.nearest) if self.nearest else super().match_dom(d)


def _weekday_nearest(month: date, day: int) -> int | None:
    """It never leaves the month."""
    length = calendar.monthrange(month.year, month.month)[1]
    if day > length:
        return None
    near = (day + shift for shift in (0, -1, 1, -2, 2) if 1 <= day + shift <= length)
    return next(each for each in near if month.replace(day=each).weekday() < calendar.SATURDAY)


def _years_in(field: str) -> set[int]:
    years: set[int] = set()
    for part in field.split(","):
        found = _YEARS.fullmatch(part)
        if not found or (found[3] and not found[2]):  # schedulers differ on where `*/2` begins
            raise ValueError(part)
        first, last = int(found[1] or _FIRST_YEAR), int(found[2] or found[1] or _LAST_YEAR)
        years.update(range(first, min(last, _LAST_YEAR) + 1, int(found[3] or 1)))
    return years
