"""The chart and the tables behind a row of Spend."""

import math
from datetime import datetime
from typing import NamedTuple

from notgreen.model.evidence import Block, Pairs, Table
from notgreen.readings.spend import Spender, Usage, Used
from notgreen.text.amounts import dollars, rounded
from notgreen.text.wording import count

_DAY = 86400
_BAR = 24


class Forecast(NamedTuple):
    tokens: float
    cost: float | None


def called(spender: Spender) -> str:
    """For a row, which a kiosk shows. A chat's key may hold somebody's name or number."""
    nouns = {"job": f"the job {spender.name}", "chat": "one chat", "heartbeat": "the heartbeat"}
    return nouns.get(spender.kind, "background work")


def share(spender: Spender, total: Used) -> float:
    if total.cost:
        return (spender.used.cost or 0) / total.cost
    return spender.used.tokens / (total.tokens or 1)


def per_day(spender: Spender) -> Forecast | None:
    """What a job uses if each run that its schedule plans is like the last day's."""
    if not spender.runs_a_day:
        return None
    times, used = spender.runs_a_day / spender.runs, spender.used
    return Forecast(used.tokens * times, None if used.cost is None else used.cost * times)


def blocks(usage: Usage) -> list[Block]:
    found: list[Block] = []
    if usage.spenders:
        found.append(_spenders(usage))
    if any(day.tokens for day in usage.days):
        found.append(_chart(usage))
    if usage.by_model:
        found.append(_models(usage))
    if notes := _notes(usage):
        found.append(Pairs("How exact this is", notes))
    return found


def _chart(usage: Usage) -> Table:
    """A table with bars, which consoles of every release can draw."""
    in_dollars = all(day.cost is not None for day in usage.days if day.tokens)
    sizes = [day.cost or 0 if in_dollars else day.tokens for day in usage.days]
    largest, rows = max(sizes) or 1, []
    for age, (day, size) in enumerate(zip(usage.days[::-1], sizes[::-1], strict=True)):
        ended = datetime.fromtimestamp(usage.until - age * _DAY).astimezone()
        figures = [rounded(day.tokens), _price(day)] if day.tokens else ["-", ""]
        bar = "█" * math.ceil(size / largest * _BAR)
        rows.append([f"{ended:%a %d %b}" if age else "now", *figures, bar])
    columns = ["24 h until", "tokens", "cost", "by cost" if in_dollars else "by tokens"]
    return Table(f"The last {len(rows)} days", columns, rows[::-1])


def _spenders(usage: Usage) -> Table:
    rows = []
    for each in usage.spenders:
        notes = []
        if each.idle.tokens:
            notes.append("delivered nothing" if each.idle == each.used else "some runs were idle")
        if daily := per_day(each):
            amount = (
                f"{rounded(daily.tokens)} tokens" if daily.cost is None else dollars(daily.cost)
            )
            notes.append(f"{amount} a day on its schedule")
        part = f"{share(each, usage.days[-1]):.0%}"
        figures = rounded(each.used.tokens), _price(each.used), part
        rows.append([each.name, each.kind, *figures, "; ".join(notes)])
    return Table(
        "What used most in 24 hours", ["name", "kind", "tokens", "cost", "share", ""], rows
    )


def _models(usage: Usage) -> Table:
    rows = [
        [
            name,
            *(f"{n:,}" for n in (used.calls, used.input, used.output)),
            f"{used.cache_read + used.cache_write:,}",
            "subscription" if name in usage.subscribed and used.cost is None else _price(used),
        ]
        for name, used in sorted(usage.by_model.items(), key=lambda item: -item[1].tokens)
    ]
    return Table("By model", ["model", "calls", "input", "output", "cached", "cost"], rows)


def _notes(usage: Usage) -> list[tuple[str, str]]:
    notes = [("estimate", reason) for reason in usage.estimates]
    if usage.uncounted:
        calls = count(usage.uncounted, "call")
        notes.append(("left out", f"The provider reported no tokens for {calls}."))
    return notes + [("unreadable", trouble) for trouble in usage.troubles[:5]]


def _price(used: Used) -> str:
    return "no price" if used.cost is None else dollars(used.cost)
