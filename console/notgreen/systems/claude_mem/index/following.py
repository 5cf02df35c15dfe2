"""Follows a catch-up to its end, by comparing ids again and again."""

import time
from contextlib import suppress

from notgreen.model.errors import Unreadable
from notgreen.model.fixes import Result, Work, judged
from notgreen.readings.index import SyncedTable
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.control import Control
from notgreen.systems.claude_mem.index.reading import read_index
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.log import read_sweep, sweep_failure
from notgreen.text.wording import count, duration

Gaps = dict[tuple[str, str], int]

_SHORTEST_PAUSE = 0.5
_PAUSE_PER_SECOND_READ = 10


def rows_to_index(scope: Scope, install: Install, began: float) -> Gaps:
    """By project and table. Only a row stored since `began` may pass for being in flight."""
    readings = read_index(scope, install, young_from=began).readings
    return {(row.owner, row.subject): row.gap for row in readings if isinstance(row, SyncedTable)}


def follow(control: Control, work: Work, began: float, before: Gaps) -> Result:
    scope, install, limits = control.scope, control.install, control.scope.config.index
    work.step("Watch the index catch up")
    gaps, ended, pace = before, False, ""
    total = left = sum(before.values())
    started = moved = time.monotonic()
    while True:
        now, worker = time.monotonic(), control.find()
        sweep = read_sweep(install, worker)
        with suppress(Unreadable):  # Chroma is locked while it takes a batch
            gaps = rows_to_index(scope, install, began)
            ended = not worker.alive or (sweep is not None and not sweep.running)
        if sum(gaps.values()) < left:
            moved = now
        left = sum(gaps.values())
        if left < total and now > started:
            rate = (total - left) / (now - started)
            pace = f" At {60 * rate:,.0f} a minute, that takes about {duration(left / rate)}."
        work.progress(f"It has {count(left, 'record')} to go.{pace}")
        ended = ended or now - moved >= limits.stalled_after
        if ended or not left or now - started >= limits.follow_for:
            break
        time.sleep(max(_SHORTEST_PAUSE, _PAUSE_PER_SECOND_READ * min(time.monotonic() - now, 3)))
    ours = work.before.owner, work.before.subject
    after = work.look()
    result = judged(work, after, "")
    if after and after.verdict == "unknown":
        return result
    done = f"The worker indexed {count(max(total - left, 0), 'record')}"
    failure = sweep_failure(install, worker) if worker.alive else "the worker has stopped again"
    if not left:
        result.effect, result.summary = "fixed", f"{done}. No project has any left."
    elif not ended and left < total:
        result.effect, result.summary = "improving", f"{done}, with {left:,} to go.{pace}"
    elif not gaps.get(ours):
        result.effect, result.summary = "fixed", f"{done}. Other tables still lack {left:,}."
    elif failure:
        result.effect, result.summary = "failed", f"{done} and left {left:,}: {failure}"
    else:
        result.effect = "no effect"
        result.summary = f"{done}. This table still lacks {gaps[ours]:,}."
    return result
