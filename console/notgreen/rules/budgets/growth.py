"""When a budget will be full, at the pace that history shows."""

from notgreen.rules.base import Moment
from notgreen.text.wording import count

_DAY = 86400
_LOOK_BACK = 14 * _DAY
_HORIZON_DAYS = 90


def days_until_full(
    finding_id: str, measure: str, used: int, cap: int, moment: Moment
) -> int | None:
    """None unless it has grown over at least a day since it was last shortened."""
    since, least = moment.now, float(used)
    for at, value in reversed(moment.past.series(finding_id, measure)):
        if value > least + 0.1 * cap or since <= moment.now - _LOOK_BACK:
            break
        since, least = max(at, moment.now - _LOOK_BACK), value
    days = (moment.now - since) / _DAY
    if days < 1 or not least < used < cap:
        return None
    left = round((cap - used) / (used - least) * days)
    return max(left, 1) if left <= _HORIZON_DAYS else None


def forecast(days: int | None) -> str:
    return f" At this pace it is full in about {count(days, 'day')}." if days else ""
