"""Adds up an agent's calls by day, by model and by what they were made for."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import UTC
from itertools import chain
from pathlib import Path
from typing import TypeVar, get_args

from msgspec import Struct

from notgreen.model.errors import Unreadable
from notgreen.readings.model_calls import Kind, ModelCall
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.spend import DAYS_SHOWN, Spender, Usage, Used
from notgreen.toolkit.jobs.schedules import due_after
from notgreen.toolkit.spend.book import DAY
from notgreen.toolkit.spend.ledger import Calls
from notgreen.toolkit.spend.prices import add_list_prices

K = TypeVar("K", bound=Hashable)

_MOST_SPENDERS = 8
_STILL_RUNNING = 600
"""For this many seconds after a tool was called, the run may yet deliver."""
_MOST_RUNS_A_DAY = 1440


class PaidJob(Struct, kw_only=True):
    name: str
    delivers: bool = True
    """False if what its runs answer is sent to nobody."""
    every: float = 0
    """Seconds. This and `cron` are empty for a job that will not run again."""
    cron: str = ""


def usage_of(
    scope: Scope,
    system: str,
    agent: str,
    store: Path,
    found: Calls,
    read_jobs: Callable[[], Mapping[str, PaidJob]] = dict,
    last_resort: Callable[[list[ModelCall]], None] = lambda _: None,
) -> Outcome:
    """`read_jobs` gives them by id. `last_resort` may price calls that the table could not."""
    now = scope.now or time.time()
    for call in found.calls:
        if call.billing == "subscription":
            call.cost = None  # what it would have cost with a key
    has_table = add_list_prices(scope, found.calls)
    last_resort(found.calls)
    by_age = _grouped(found.calls, lambda call: max(int((now - call.at) // DAY), 0))
    today = by_age.get(0, [])
    paid = [call for call in today if call.tokens or call.outcome in ("ok", "empty")]
    try:
        jobs = read_jobs()
    except Unreadable as error:
        jobs = {}
        if any(call.kind == "job" for call in paid):  # it may have run for nobody
            found.troubles.append(str(error))
    idle = _in_idle_runs(today, jobs, now)
    metered = [call for call in paid if call.billing != "subscription"]
    unpriced = [call for call in metered if call.cost is None]
    usage = Usage(
        system=system,
        owner=agent,
        subject=agent,
        until=now,
        days=[_used(by_age.get(age, ())) for age in reversed(range(DAYS_SHOWN))],
        days_known=max(by_age, default=0),
        by_kind={k: sum(call.tokens for call in today if call.kind == k) for k in get_args(Kind)},
        by_model={name: _used(calls) for name, calls in _grouped(paid, lambda c: c.model).items()},
        idle=_used(idle),
        spenders=_spenders(paid, idle, jobs, now),
        unpriced=sorted({call.model for call in unpriced}),
        subscribed=sorted({call.model for call in paid if call.billing == "subscription"}),
        uncounted=sum(call.count for call in paid if not call.tokens),
        failed=sum(call.count for call in today if call.outcome == "error"),
        estimates=_estimates(today, now),
        no_price_table=not has_table and any(call.billing != "unlisted" for call in unpriced),
        troubles=found.troubles,
        store=str(store),
    )
    return Outcome(readings=[usage], examined=found.lines_read, detail=str(store))


def _grouped(calls: Iterable[ModelCall], key: Callable[[ModelCall], K]) -> dict[K, list[ModelCall]]:
    groups = defaultdict(list)
    for call in calls:
        groups[key(call)].append(call)
    return dict(groups)


def _used(calls: Iterable[ModelCall]) -> Used:
    used = Used()
    for call in calls:
        if call.tokens or call.outcome in ("ok", "empty"):
            used.calls += call.count
        used.input += call.input
        used.output += call.output
        used.cache_read += call.cache_read
        used.cache_write += call.cache_write
        if call.cost is not None:
            used.cost = (used.cost or 0) + call.cost
    return used


def _run(call: ModelCall) -> tuple[str, str, float]:
    return call.session, call.job, call.turn


def _in_idle_runs(
    calls: list[ModelCall], jobs: Mapping[str, PaidJob], now: float
) -> list[ModelCall]:
    def may_have_delivered(run: list[ModelCall]) -> bool:
        last = next((call for call in reversed(run) if not call.task), run[-1])
        if any(call.sends for call in run):
            return True
        mute = last.job in jobs and not jobs[last.job].delivers
        if mute or any(call.silent for call in run):
            return False
        if last.uses_tool:
            return now - last.at < _STILL_RUNNING
        return last.outcome == "ok"

    runs = _grouped((call for call in calls if call.kind in ("job", "heartbeat")), _run).values()
    return list(chain.from_iterable(run for run in runs if not may_have_delivered(run)))


def _spenders(
    calls: list[ModelCall], idle: list[ModelCall], jobs: Mapping[str, PaidJob], now: float
) -> list[Spender]:
    def source(call: ModelCall) -> tuple[Kind, str]:
        other = call.task or f"background work in {call.session}"
        names = {"job": call.job, "heartbeat": "heartbeat", "other": other}
        return call.kind, names.get(call.kind) or call.session

    idle_by_source, spenders = _grouped(idle, source), []
    for (kind, name), own in _grouped(calls, source).items():
        job = jobs.get(name) if kind == "job" else None
        spender = Spender(
            name=job.name if job else name,
            kind=kind,
            used=_used(own),
            idle=_used(idle_by_source.get((kind, name), ())),
            runs=len(set(map(_run, own))),
            runs_a_day=_runs_a_day(job, now) if job else None,
        )
        spenders.append(spender)
    spenders.sort(key=lambda each: (each.used.cost or 0, each.used.tokens), reverse=True)
    idlest = max(spenders, key=lambda each: each.idle.cost or 0, default=None)
    return [each for rank, each in enumerate(spenders) if rank < _MOST_SPENDERS or each is idlest]


def _runs_a_day(job: PaidJob, now: float) -> float | None:
    """None for a job that runs less often than daily."""
    if job.every > 0:
        return DAY / job.every if job.every <= DAY else None
    runs, at = 0, now
    while job.cron and runs < _MOST_RUNS_A_DAY:
        at = due_after(job.cron, at, UTC) or float("inf")
        if at > now + DAY:
            break
        runs += 1
    return runs or None


def _estimates(today: Sequence[ModelCall], now: float) -> list[str]:
    reasons = []
    if listed := sorted({call.model for call in today if call.list_price}):
        reasons.append(
            f"No cost was recorded for some calls to {', '.join(listed)}, "
            "so it is worked out from the usual price."
        )
    if any(0 < call.total_since < now - DAY for call in today):
        reasons.append(
            "Only a running total was recorded for a session that began earlier, "
            "so its share of the last 24 hours is an estimate."
        )
    return reasons
