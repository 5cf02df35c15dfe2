"""What the ledger remembers between reads, and how that stays small."""

import hashlib
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from notgreen.readings.model_calls import Billing, Kind, ModelCall
from notgreen.toolkit.spend.totals import added

HOUR = 3600
DAY = 86400
MOST_CALLS = 20_000
"""Of single calls, and of hourly sums."""
_ID_LENGTH = 12


class Bookmark(Struct, kw_only=True, array_like=True):
    """Where we stopped in one transcript, and what had been said up to there."""

    stamp: str = ""
    """While it stays the same, the transcript is not opened."""
    position: int = 0
    check: str = ""
    """A digest of what stands before `position`. If that changes, it was rewritten."""
    session: str = ""
    began: float = 0
    """What is older than this was copied from elsewhere, or has been read."""
    kind: Kind = "chat"
    job: str = ""
    turn: float = 0
    model: str = ""
    billing: Billing | None = None
    latest: float = 0
    totals: list[ModelCall] = []
    """The running totals that were last seen, where a runtime keeps such."""
    first_totals: list[ModelCall] = []
    forked: bool = False
    asking: bool = False
    """The transcript has recorded a request of its own. What comes before that is a copy."""


class Book(Struct, kw_only=True, dict=True):
    since: float = 0
    bookmarks: dict[str, Bookmark] = {}
    calls: list[ModelCall] = []
    sums: list[ModelCall] = []
    summed_ids: dict[int, str] = {}
    """The ids of the calls in `sums`, joined by day, so that a later copy is known as one."""

    @cached_property
    def summed(self) -> set[str]:
        return {
            ids[start : start + _ID_LENGTH]
            for ids in self.summed_ids.values()
            for start in range(0, len(ids), _ID_LENGTH)
        }

    def shrink(self, since: float, single_since: float) -> None:
        """Forget what is older than `since`, and add up what is older than `single_since`."""
        calls = sorted((call for call in self.calls if call.at >= since), key=_time)
        cut = max(sum(call.at < single_since for call in calls), len(calls) - MOST_CALLS)
        old, self.calls, self.since = calls[:cut], calls[cut:], since
        ids = {day: [text] for day, text in self.summed_ids.items() if (day + 1) * DAY > since}
        for call in old:
            ids.setdefault(int(call.at // DAY), []).append(call.id)
        self.summed_ids = {day: "".join(parts) for day, parts in ids.items()}
        self.sums = [call for call in self.sums if call.at >= since]
        if old:
            self.sums = _by_hour(self.sums + old)
        if len(self.sums) > MOST_CALLS:
            self.sums = _by_hour([replace(call, session="") for call in self.sums])[-MOST_CALLS:]


def call_id(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:_ID_LENGTH]


def _time(call: ModelCall) -> float:
    return call.at


def _by_hour(calls: list[ModelCall]) -> list[ModelCall]:
    sums: dict[tuple[object, ...], ModelCall] = {}
    for call in sorted(calls, key=_time):
        source = call.at // HOUR, call.provider, call.model, call.billing, call.session
        purpose = call.kind, call.job, call.task
        key = *source, *purpose, call.outcome, call.status, call.cost is None
        sums[key] = replace(added(sums[key], call) if key in sums else call, id="")
    return sorted(sums.values(), key=_time)
