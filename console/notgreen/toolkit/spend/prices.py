"""List prices for calls whose cost was not recorded, from the table inside genai-prices."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct

from notgreen.access.remembered import Cached
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.scope import Scope
from notgreen.toolkit.spend.book import DAY

_STEP = 8000
"""A long prompt may cost more for each token. The thresholds are multiples of this."""
_SAMPLE = 1000


class Rates(Struct, array_like=True):
    """Dollars for one token."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float

    def cost(self, call: ModelCall) -> float:
        for_an_hour = min(call.cache_write_1h, call.cache_write)
        return (
            call.input * self.input
            + call.output * self.output
            + call.cache_read * self.cache_read
            + (call.cache_write - for_an_hour) * self.cache_write
            + for_an_hour * self.cache_write_1h
        )


class _LookedUp(Struct):
    day: int
    rates: dict[str, Rates | None] = {}


def add_list_prices(scope: Scope, calls: Iterable[ModelCall]) -> bool:
    """False if a price was needed and there is no table. Importing it is slow, so what it said is
    remembered for the day."""
    now = scope.now or time.time()
    kept = Cached(scope, "prices", "list prices", _LookedUp)
    day = int(now // DAY)
    known, new = _rates_of(kept.recall(), day), {}
    for call in filter(needs_price, calls):
        prompt = (call.tokens - call.output) // max(call.count, 1)
        size = max(prompt - 1, 0) // _STEP * _STEP + _STEP // 2
        key = f"{call.provider} {call.model} {call.billing} {size}"
        if key not in known:
            try:
                known[key] = new[key] = _look_up(call, size, now)
            except ImportError:
                return False
        if rates := known[key]:
            call.cost, call.list_price = rates.cost(call), True
    if new:  # with what other reads have added while the table was being imported
        kept.keep(_LookedUp(day, _rates_of(kept.recall(), day) | new))
    return True


def _rates_of(kept: _LookedUp | None, day: int) -> dict[str, Rates | None]:
    return kept.rates if kept and kept.day == day else {}


def needs_price(call: ModelCall) -> bool:
    return call.cost is None and call.tokens > 0 and call.billing != "subscription"


def _look_up(call: ModelCall, prompt: int, now: float) -> Rates | None:
    model = call.model.removeprefix(f"{call.provider}/")
    guesses: list[tuple[str | None, str]] = [(call.provider, model)] if call.provider else []
    # On the user's own server, a model's name says nothing of a bill.
    if call.billing != "unlisted" and not model.endswith(":free"):
        maker, _, name = model.rpartition("/")
        guesses.append((maker or None, name))
    for provider, name in guesses:
        with suppress(LookupError, ValueError):
            return _rates(provider, name, prompt, now)
    return None


def _rates(provider: str | None, model: str, prompt: int, now: float) -> Rates:
    from genai_prices import Usage, calc_price

    def price(**tokens: int) -> float:
        usage = Usage(input_tokens=prompt, **tokens)  # its input includes the cached tokens
        at = datetime.fromtimestamp(now, UTC)
        found = calc_price(usage, model, provider_id=provider, genai_request_timestamp=at)
        return float(found.total_price)

    plain = price()
    return Rates(
        input=plain / prompt,
        output=(price(output_tokens=_SAMPLE) - plain) / _SAMPLE,
        cache_read=price(cache_read_tokens=prompt) / prompt,
        cache_write=price(cache_write_tokens=prompt) / prompt,
        cache_write_1h=price(cache_write_tokens=prompt, cache_write_1h_tokens=prompt) / prompt,
    )
