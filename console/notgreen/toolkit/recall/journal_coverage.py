"""Which days a journal covers. A copy refreshes every mtime, so names are believed first."""

import os
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from pathlib import Path

from notgreen.config.recall import DateOrder
from notgreen.model.errors import Unreadable
from notgreen.readings.recall import Coverage
from notgreen.toolkit.recall.journal_dates import Period, Unordered, period_in

Entries = Mapping[str, os.stat_result]


def local_day(epoch: float) -> date:
    return datetime.fromtimestamp(epoch).astimezone().date()


def by_name(root: Path, entries: Entries, today: date, order: DateOrder | None) -> Coverage | None:
    """None if no name holds a date. An empty file covers nothing."""
    above = "/".join(root.parts[-2:])  # the journal may itself be a year's or a month's folder
    above = above if any(part.isdecimal() and len(part) == 4 for part in root.parts[-2:]) else ""
    dated = {name: found for name in entries if (found := period_in(f"{above}/{name}"))}
    if not dated:
        return None
    written = {name: found for name, found in dated.items() if entries[name].st_size}
    days = []
    for name, period in settled(written, today, order, str(root)).items():
        # A week's or a month's file grows, and covers no more than it had when last written.
        last = max(period.first, min(period.last, local_day(entries[name].st_mtime), today))
        days += [period.first + timedelta(n) for n in range((last - period.first).days + 1)]
    return Coverage(
        days=up_to(today, days), entries=len(written), dated_by="name", origin=str(root)
    )


def by_mtime(root: Path, entries: Entries, today: date) -> Coverage:
    days = [local_day(status.st_mtime) for status in entries.values() if status.st_size]
    return Coverage(days=up_to(today, days), entries=len(days), dated_by="mtime", origin=str(root))


def up_to(today: date, days: list[date]) -> list[date]:
    """A note for next month proves nothing. Tomorrow may be today in the writer's zone."""
    return sorted({min(day, today) for day in days if (day - today).days <= 1})


def settled(
    dated: Mapping[str, Period | Unordered], today: date, order: DateOrder | None, origin: str
) -> dict[str, Period]:
    """Reads 03-04-2026 as configured, or as the other names prove. It is never guessed."""
    unordered = {name: found for name, found in dated.items() if isinstance(found, Unordered)}
    order = order or _proven_order(list(unordered.values()))
    periods = {name: found for name, found in dated.items() if isinstance(found, Period)}
    doubtful: dict[str, list[date]] = {}
    for name, found in unordered.items():
        readings = [day for day in dict.fromkeys((found.day_first, found.month_first)) if day]
        if len(readings) == 1 or order:
            day = readings[-1 if order == "month-first" else 0]
            periods[name] = Period(day, day)
        else:
            doubtful[name] = readings
    newest = max(up_to(today, [period.first for period in periods.values()]), default=date.min)
    for name, (day_first, month_first) in sorted(doubtful.items()):
        if max(up_to(today, [day_first, month_first]), default=date.min) > newest:
            raise Unreadable(
                f"{origin}: {name} may mean {day_first} or {month_first}; "
                'set date_order = "day-first" or "month-first" in its [[journal]]'
            )
    return periods


def _proven_order(dates: list[Unordered]) -> DateOrder | None:
    day_first = any(found.month_first is None for found in dates)
    month_first = any(found.day_first is None for found in dates)
    if day_first == month_first:
        return None
    return "day-first" if day_first else "month-first"
