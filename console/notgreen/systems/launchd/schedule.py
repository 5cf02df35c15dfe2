"""A plist's StartCalendarInterval, in words and as times."""

from notgreen.toolkit.jobs import schedules
from notgreen.toolkit.launchd.plists import Plist

_FIELDS = ("Minute", "Hour", "Day", "Month", "Weekday")


def expressions(plist: Plist) -> list[str]:
    """As in a crontab, a missing key matches all, and of Day and Weekday either will do."""
    written = plist.start_calendar_interval
    entries = [written] if isinstance(written, dict) else written or []
    return [" ".join(str(entry.get(name, "*")) for name in _FIELDS) for entry in entries]


def due_after(plist: Plist, epoch: float) -> float | None:
    zone = schedules.zone_in()
    times = (schedules.due_after(each, epoch, zone) for each in expressions(plist))
    return min(filter(None, times), default=None)


def in_words(plist: Plist, interval: int) -> str:
    parts = [schedules.interval_in_words(interval)] if interval > 0 else []
    parts += map(schedules.cron_in_words, expressions(plist))
    more = f"; and {len(parts) - 3} more" if len(parts) > 3 else ""
    return "; ".join(parts[:3]) + more
