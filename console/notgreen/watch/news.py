"""What a channel has not yet been told. Each has its own record, so a new one catches up."""

from collections.abc import Collection

from msgspec import Struct

from notgreen.model.panes import ALARMS, Verdict
from notgreen.watch.alarms import Situation
from notgreen.watch.items import Item, Kind, alarm_item, ended_item


class Told(Struct, kw_only=True):
    """An alarm that a channel was told of, and not yet of its end. It is stored."""

    item: Item
    at: float
    worst: Verdict | None
    """The worst that was said of it, or of what it took down. None has it said again."""


def news_for(
    told: dict[str, Told],
    situation: Situation,
    verdicts: Collection[Verdict],
    remind_every: float,
    now: float,
    but_for: str = "",
) -> dict[Kind, list[Item]]:
    """Brings `told` up to date. `but_for` is the id of a row that this channel is spared."""
    report = situation.report
    wanted = {
        key: alarm
        for key, alarm in situation.standing.items()
        if key != but_for and (alarm.worst in verdicts or alarm.row.verdict in verdicts)
    }
    for entry in told.values():
        entry.at = min(entry.at, now)  # the clock may have been set back
    known = {key for key in wanted.keys() & told if not _is_worse(wanted[key].worst, told[key])}
    # All at once, so that there is one reminder a day however many alarms stand.
    remind = 0 < remind_every <= now - min((told[key].at for key in known), default=now)
    ended = [key for key in told if situation.has_ended(key)]
    if all(map(situation.ends_with_others, ended)):
        ended = []
    news: dict[Kind, list[Item]] = {"alert": [], "recovery": [], "reminder": []}
    for key, alarm in wanted.items():
        if remind or key not in known:
            item, worst = (
                alarm_item(alarm, report),
                told[key].worst if key in known else alarm.worst,
            )
            outlived_its_cause = situation.episodes[key].follows in ended
            news["reminder" if key in known or outlived_its_cause else "alert"].append(item)
            told[key] = Told(item=item, at=now, worst=worst)
    for key in ended:
        row, left_behind = situation.rows.get(key), situation.left_behind(key)
        news["recovery"].append(ended_item(told.pop(key).item, row, left_behind, report))
    for items in news.values():
        items.sort(key=lambda item: (ALARMS.index(item.verdict), not item.not_answering))
    return {kind: items for kind, items in news.items() if items}


def _is_worse(verdict: Verdict, told: Told) -> bool:
    return told.worst is None or ALARMS.index(verdict) < ALARMS.index(told.worst)
