"""Memory that keeps growing, children that pile up, and helpers that were left behind."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding
from notgreen.model.past import Sample
from notgreen.readings.units import Daemon, Orphans, Pile
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.units.usage import usage_facts
from notgreen.text.wording import count, duration, size

_MEMORY = "memory_bytes"
_STEP = 0.05
_PARTS = 4
_WINDOWS = (1, 4, 16, 64)
"""Multiples of `leak_window`: a slow leak shows only over a longer time."""


def memory_measure(daemon: Daemon, moment: Moment) -> dict[str, float]:
    """It moves in steps, so the history gains a sample only when memory has really changed."""
    if not daemon.usage:
        return {}
    past, now = moment.past.series(daemon.id, _MEMORY), daemon.usage.memory_bytes
    return {_MEMORY: past[-1][1] if past and abs(now - past[-1][1]) <= _STEP * now else now}


def leaks_of(daemon: Daemon, moment: Moment) -> Iterator[Trouble]:
    if daemon.orphans:
        yield _left_behind(daemon.orphans)
    if (pile := daemon.copies) and _keeps_growing(pile, moment):
        yield Trouble(
            "leaking",
            f"It has piled up {len(pile.started):,} copies of {pile.program}, which hold "
            f"{size(pile.memory_bytes)}.",
            "Restart it to end them. An MCP server is often kept for each session: look for a "
            "setting that ends idle ones.",
            f"ps -o pid,etime,rss,args -p {','.join(map(str, pile.pids[:20]))}",
            fixes=("restart",),
        )
    if growth := _growth(daemon, moment):
        remedy = "Restart it before the box runs out of memory. If it happens again, upgrade it."
        yield Trouble("leaking", f"Its memory keeps growing: {growth}.", remedy, fixes=("restart",))


def judge_orphans(orphans: Orphans, daemons: list[Daemon]) -> Iterator[Finding]:
    claimed = {pid for daemon in daemons for pile in daemon.orphans for pid in pile.pids}
    if piles := [pile for pile in orphans.piles if not claimed.issuperset(pile.pids)]:
        shown = _left_behind(piles)
        pids = [pid for pile in piles for pid in pile.pids]
        yield orphans.finding(
            shown.state,
            says="nothing",
            really=shown.really,
            facts={"restarts": None, "restarts_per_hour": None, "missing_path": None}
            | usage_facts(None)
            | {"orphans": pids, _MEMORY: sum(pile.memory_bytes for pile in piles)},
            evidence=Evidence(
                really_from="the process table",
                remedy=shown.remedy,
                snippet=shown.snippet,
                command=f"ps -o pid,ppid,etime,rss,args -p {','.join(map(str, pids))}",
            ),
        )


def _left_behind(piles: list[Pile]) -> Trouble:
    number = sum(len(pile.started) for pile in piles)
    names = ", ".join(pile.program for pile in piles[:3])
    held = size(sum(pile.memory_bytes for pile in piles))
    return Trouble(
        "leaking",
        f"{count(number, 'process was', 'processes were')} left behind, holding {held}: {names}.",
        "What started them has gone, and nothing can use them any more. End them.",
        f"kill {' '.join(str(pid) for pile in piles for pid in pile.pids)}",
    )


def _keeps_growing(pile: Pile, moment: Moment) -> bool:
    """A pool starts its members together, and may replace a few of them later."""
    middle = pile.started[len(pile.started) // 4 : -(len(pile.started) // 4) or None]
    return bool(middle) and middle[-1] - middle[0] >= moment.config.units.leak_spread


def _growth(daemon: Daemon, moment: Moment) -> str:
    """Work makes peaks, and a leak lifts the lows between them."""
    if not daemon.usage:
        return ""
    limits, used = moment.config.units, daemon.usage.memory_bytes
    series = [s for s in moment.past.series(daemon.id, _MEMORY) if s[0] >= daemon.usage.started_at]
    for window in (limits.leak_window * times for times in _WINDOWS):
        if not series or series[0][0] > moment.now - window:
            break
        edges = [moment.now - window * part / _PARTS for part in range(_PARTS, -1, -1)]
        lows = [_lowest(series, begin, end) for begin, end in pairwise(edges)]
        enough = max(limits.leak_growth_mb * 1e6, lows[0] * limits.leak_growth_percent / 100)
        if all(a < b for a, b in pairwise(lows)) and lows[-1] - lows[0] >= enough:
            return f"from {size(lows[0])} to {size(used)} in {duration(window)}"
    return ""


def _lowest(series: Sequence[Sample], begin: float, end: float) -> float:
    at_first = [value for at, value in series if at <= begin][-1:]
    return min(at_first + [value for at, value in series if begin < at <= end])
