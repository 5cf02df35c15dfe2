"""Times, as short as a table needs them."""

from datetime import datetime

from notgreen.text.wording import duration

_MINUTE, _DAY = 60, 86400


def lasted(seconds: float) -> str:
    """Seconds are left out: they would be wrong by the next repaint."""
    if seconds < _MINUTE:
        return "<1 min"
    return "1 min" if seconds < 2 * _MINUTE else duration(seconds)


def from_now(when: datetime, now: datetime) -> str:
    seconds = (when - now).total_seconds()
    if abs(seconds) < _MINUTE:
        return "now" if seconds > 0 else "just now"
    return f"in {lasted(seconds)}" if seconds > 0 else f"{lasted(-seconds)} ago"


def clock(when: datetime, now: datetime) -> str:
    """With the day, unless it is within the last 24 hours."""
    seconds, local = (now - when).total_seconds(), when.astimezone()
    if seconds < _DAY:
        return f"{local:%H:%M}"
    return f"{local:%a %H:%M}" if seconds < 6 * _DAY else f"{local:%b} {local.day}"
