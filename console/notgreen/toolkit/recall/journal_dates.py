"""The date that a file's name, or a manifest's row, says it covers."""

import calendar
import re
from contextlib import suppress
from datetime import date, timedelta

from msgspec import Struct

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTHS, 1) for spelling in (name, name[:3])
}
_NAME = rf"(?<![a-z])(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![a-z])"
_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"[-_./ ]"
_PAD = r"[-_./, ]{0,2}"

_DAYS = [
    rf"{_YEAR}{_GAP}?(?P<month>\d\d)/(?:(?P=month){_GAP}?|day{_GAP}?)?(?P<day>\d\d)(?!\d)",
    rf"{_YEAR}/(?P<month>\d\d)(?P<day>\d\d)(?!\d)",
    rf"{_YEAR}{_GAP}(?P<month>\d\d?){_GAP}{_DAY}(?!\d)",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?(?!\d)",
    rf"{_YEAR}(?:{_GAP}\d\d?)?{_PAD}{_NAME}/{_DAY}(?!\d)",
    rf"(?<!\d){_DAY}{_PAD}{_NAME}{_PAD}{_YEAR}(?!\d)",
    rf"{_NAME}{_PAD}{_DAY}{_PAD}{_YEAR}(?!\d)",
    rf"{_YEAR}{_PAD}{_NAME}{_PAD}{_DAY}(?!\d)",
    rf"{_NAME}{_PAD}{_YEAR}/{_DAY}(?!\d)",
]
_EITHER_WAY = [
    rf"(?<!\d)(?P<one>\d\d?){_GAP}(?P<other>\d\d?){_GAP}{_YEAR}(?!\d)",
    r"(?<!\d)(?P<one>\d\d)(?P<other>\d\d)(?P<year>20\d\d)(?!\d)",
]
_WEEK = rf"{_YEAR}{_GAP}?w(?:eek)?{_GAP}?(?P<week>\d\d?)(?!\d)"
_WHOLE_MONTHS = [
    rf"{_YEAR}{_GAP}(?P<month>\d\d)(?!{_GAP}?\d)",
    rf"{_YEAR}{_PAD}{_NAME}(?!{_PAD}\d)",
    rf"{_NAME}{_PAD}{_YEAR}(?!{_GAP}?\d)",
]


class Period(Struct, frozen=True):
    """A day, a week or a month."""

    first: date
    last: date


class Unordered(Struct, frozen=True):
    """A date with its year last, read both ways. A reading that is impossible is None."""

    day_first: date | None
    month_first: date | None


def day_in(text: str) -> Period | Unordered | None:
    text = text.lower()
    for pattern in _DAYS:
        for match in re.finditer(pattern, text):
            if day := _date(match["year"], match["month"], match["day"]):
                return Period(day, day)
    for pattern in _EITHER_WAY:
        for match in re.finditer(pattern, text):
            year, one, other = match["year"], match["one"], match["other"]
            day_first, month_first = _date(year, other, one), _date(year, one, other)
            if day_first or month_first:
                return Unordered(day_first, month_first)
    return None


def period_in(path: str) -> Period | Unordered | None:
    """The file's own name is believed before the folders that lead to it."""
    name = path.rpartition("/")[2]
    return day_in(name) or day_in(path) or _longer_period(name.lower()) or _in_year_folder(path)


def _in_year_folder(path: str) -> Period | None:
    """Such as 2026/09.md or 2026/W39.md, but not any file in a month's folder."""
    folder, _, name = path.lower().rpartition("/")
    year = folder.rpartition("/")[2]
    return _longer_period(f"{year}/{name}") if re.fullmatch(_YEAR, year) else None


def _longer_period(text: str) -> Period | None:
    if match := re.search(_WEEK, text):
        with suppress(ValueError):
            monday = date.fromisocalendar(int(match["year"]), int(match["week"]), 1)
            return Period(monday, monday + timedelta(days=6))
    for pattern in _WHOLE_MONTHS:
        match = re.search(pattern, text)
        if match and (first := _date(match["year"], match["month"], "1")):
            return Period(first, first.replace(day=calendar.monthrange(first.year, first.month)[1]))
    return None


def _date(year: str, month: str, day: str) -> date | None:
    try:
        return date(int(year), _MONTH_NUMBERS.get(month) or int(month), int(day))
    except ValueError:
        return None
