"""Cron expressions and intervals: in words, and as times. A time that is in doubt is None."""

import calendar
import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from cronsim import CronSimError

from notgreen.text.wording import count
from notgreen.toolkit.jobs.cron import Cron

_UNITS = ((604800, "week"), (86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
_DAY_SETS = {"*": "every day", "1-5": "on weekdays", "mon-fri": "on weekdays", "0,6": "at weekends"}
_CLOCK_CHANGE = timedelta(hours=3)

Expression = Cron | str | None
"""Text is read as in a crontab. None is one that its reader did not understand."""


def interval_in_words(seconds: float) -> str:
    length, unit = next((pair for pair in _UNITS if seconds % pair[0] == 0), _UNITS[-1])
    number = int(seconds // length)
    return f"every {unit if number == 1 else count(number, unit)}"


def cron_in_words(expression: str, zone: str = "", meaning: Cron | None = None) -> str:
    """The words, with the expression after them; only that where it is not understood."""
    cron = meaning or Cron(expression)
    try:
        usual = cron.years == "*" and cron.both_days is not False and _usual_words(cron)
        words = usual or cron.explained()
    except (CronSimError, ValueError):
        words = ""
    if not words:
        return f"{expression} {zone}".strip()
    return f"{words}{f', {zone}' if zone else ''} ({expression})"


def _usual_words(cron: Cron) -> str:
    fields = cron.fields.lower().split()
    fields = fields[1:] if len(fields) == 6 and fields[0] == "0" else fields
    if len(fields) != 5 or fields[2:4] != ["*", "*"]:
        return ""
    minute, hours, _, _, days = fields
    if not re.fullmatch(r"\d\d?", minute) or not re.fullmatch(r"\d\d?(,\d\d?)*", hours):
        return ""
    when = _DAY_SETS.get(days)
    if re.fullmatch("[0-7]", days):
        when = f"every {calendar.day_name[(int(days) - 1) % 7]}"
    times = ", ".join(f"{hour:0>2}:{minute:0>2}" for hour in hours.split(","))
    return f"{when} at {times}" if when else ""


def zone_named(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def zone_in(path: str = "/etc/localtime") -> tzinfo:
    """A box's own zone, whatever TZ says in our environment."""
    try:
        with open(path, "rb") as file:
            return ZoneInfo.from_file(file)
    except (OSError, ValueError):
        return UTC


def due_after(expression: Expression, epoch: float, zone: tzinfo) -> float | None:
    return _first(expression, epoch, zone, reverse=False)


def due_before(expression: Expression, epoch: float, zone: tzinfo) -> float | None:
    return _first(expression, epoch, zone, reverse=True)


def _first(expression: Expression, epoch: float, zone: tzinfo, reverse: bool) -> float | None:
    cron = expression if isinstance(expression, Cron) else Cron(expression or "")
    try:
        return next(cron.times(datetime.fromtimestamp(epoch, zone), reverse)).timestamp()
    except (CronSimError, StopIteration, ValueError, OverflowError, OSError):
        return None


def cron_period(expression: Expression, epoch: float) -> float | None:
    """The gap between its next two runs."""
    first = due_after(expression, epoch, UTC)
    second = first and due_after(expression, first, UTC)
    return second - first if first and second else None


def near_clock_change(epoch: float, zone: tzinfo) -> bool:
    """Schedulers differ on an hour that daylight saving skips or repeats."""
    moment = datetime.fromtimestamp(epoch, UTC)
    before, after = (moment + shift for shift in (-_CLOCK_CHANGE, _CLOCK_CHANGE))
    return before.astimezone(zone).utcoffset() != after.astimezone(zone).utcoffset()


def parse_time(text: object, zone: tzinfo | None = None) -> float | None:
    """ISO text as an epoch. With no offset it is in `zone`, or else local."""
    try:
        moment = datetime.fromisoformat(str(text))
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
