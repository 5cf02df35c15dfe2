"""What only a session's totals tell: its cost, and the calls that have no row, as to compact.

Claude Code writes the totals when it exits. A resumed or forked session carries them on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from notgreen.access.shapes import dig
from notgreen.readings.model_calls import ModelCall
from notgreen.toolkit.spend.book import HOUR, Bookmark
from notgreen.toolkit.spend.events import Event, amount, name_in
from notgreen.toolkit.spend.prices import needs_price
from notgreen.toolkit.spend.totals import added, less, shares


def note_totals(row: Event, mark: Bookmark) -> None:
    by_model, totals = row.get("modelUsage"), dict[str, ModelCall]()
    for written, used in by_model.items() if isinstance(by_model, dict) else ():
        model = name_in(written).partition("[")[0]
        total = ModelCall(
            at=mark.latest,
            model=model,
            provider="anthropic",
            session=mark.session,
            count=0,
            input=int(amount(dig(used, "inputTokens"))),
            output=int(amount(dig(used, "outputTokens"))),
            cache_read=int(amount(dig(used, "cacheReadInputTokens"))),
            cache_write=int(amount(dig(used, "cacheCreationInputTokens"))),
            cache_write_1h=int(amount(dig(used, "cacheCreationEphemeral1hInputTokens"))),
            # For a model that it does not know, it makes up a cost.
            cost=None if row.get("hasUnknownModelCost") else amount(dig(used, "costUSD")) or None,
            billing=mark.billing,
        )
        totals[model] = added(totals[model], total) if model in totals else total
    mark.totals, mark.began = list(totals.values()), amount(row.get("startTime")) / 1000
    mark.first_totals = mark.first_totals or mark.totals


def settle(calls: list[ModelCall], marks: Iterable[Bookmark], since: float) -> list[ModelCall]:
    """Gives the calls their cost, and returns what the totals hold beyond them."""
    by_session = defaultdict(list)
    for call in calls:
        by_session[call.session].append(call)
    side_calls, counted_from = list[ModelCall](), set[float]()
    for mark in sorted(marks, key=lambda m: m.first_totals[0].at if m.first_totals else 0):
        own = by_session[mark.session]
        for call in own:
            call.billing = call.billing or mark.billing
        from_zero = mark.began >= since and not mark.forked and mark.began not in counted_from
        counted_from.add(mark.began)
        side_calls += _settle(own, mark, [] if from_zero else mark.first_totals, since)
    return side_calls


def _settle(
    calls: list[ModelCall], mark: Bookmark, before: list[ModelCall], since: float
) -> Iterator[ModelCall]:
    start, earlier = before[0].at if before else 0, {total.model: total for total in before}
    calls = [call for call in calls if call.tokens]
    # Under another name in the totals, a model's calls would be counted twice.
    comparable = {call.model for call in calls} <= {total.model for total in mark.totals}
    for total in mark.totals:
        new = less(total, earlier[total.model]) if total.model in earlier else total
        rate = _rate([new]) or _rate([total])
        rest, times = new, []
        for call in calls:
            # An hourly sum has the time of its last call, and a sub-agent may outlast its parent.
            covered = call.at <= total.at + HOUR * (call.count > 1) or call.kind == "other"
            if covered and call.at > start:
                times.append(min(call.at, total.at))
                rest = less(rest, call) if call.model == total.model else rest
            if call.model == total.model and rate:
                call.cost, call.list_price = rate * _weight(call), not covered
        if rest.tokens and comparable and (not before or start >= since):
            cost = rate * _weight(rest) if rate else None
            rest = replace(rest, kind="other", task="compaction and side calls", cost=cost)
            yield from shares(rest, times or [total.at])


def price_like_the_others(calls: list[ModelCall]) -> None:
    """For a session that is still open, on a model that is newer than the price table."""
    unpriced = list(filter(needs_price, calls))
    rates = {m: _rate([c for c in calls if c.model == m]) for m in {c.model for c in unpriced}}
    for call in unpriced:
        if rate := rates[call.model]:
            call.cost, call.list_price = rate * _weight(call), True


def _rate(calls: list[ModelCall]) -> float | None:
    priced = [call for call in calls if call.cost and call.tokens]
    return sum(call.cost or 0 for call in priced) / sum(map(_weight, priced)) if priced else None


def _weight(call: ModelCall) -> float:
    """Shares a recorded cost among calls, by the usual ratios between prices."""
    cached = 0.1 * call.cache_read + 1.25 * call.cache_write + 0.75 * call.cache_write_1h
    return call.input + 5 * call.output + cached
