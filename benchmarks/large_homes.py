"""The lived-in home, and one ten times its size."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks import lived_in as building
from benchmarks.bench import BACKENDS, Bench, Row, at_most, by_backend, spread, with_note
from benchmarks.box import NOTGREEN
from benchmarks.console import empty_app_seconds
from benchmarks.measuring import Cost, OnTerminal, sampled
from notgreen.model.panes import PANES

_CHECK = [*NOTGREEN, "check", "--json"]
_DEBOUNCE = 2
_LONGEST_WAIT = 200
_KNOWN = ["budgets/hermes/*/MEMORY.md", *(f"{pane}/*" for pane in PANES if pane != "budgets")]
"""The demo's own faults, times 200. Their hundreds of messages would go out one a second."""


def lived_in(bench: Bench) -> Iterator[Row]:
    first, again, peak, seconds = by_backend(), by_backend(), by_backend(), []
    for backend in [*BACKENDS] * bench.runs:
        env, empty = bench.first_run(bench.lived_in, backend), empty_app_seconds()
        for found in (first, again):
            began = time.perf_counter()
            subprocess.run(_CHECK, env=env, capture_output=True)
            seconds.append(time.perf_counter() - began)
            found[backend].append(seconds[-1] / empty)
        peak[backend].append(sampled(_CHECK, bench.first_run(bench.lived_in, backend))[0].peak_mb)
    yield at_most("Memory, lived-in home, at its peak", 120, "MB", peak)
    unit = "times an empty app's start"
    for measure, limit, found, took in (
        ("Lived-in home, all sources read", 12, first, seconds[::2]),
        ("The same again", 4, again, seconds[1::2]),
    ):
        yield with_note(at_most(measure, limit, unit, found), spread(took, "s"))


def tenfold(bench: Bench) -> Iterator[Row]:
    slower, larger, lost, sources = by_backend(), by_backend(), 0, 0
    costs: list[Cost] = []
    for backend in [*BACKENDS] * bench.runs:
        small, _ = sampled(_CHECK, bench.first_run(bench.lived_in, backend), every=0.2)
        large, printed = sampled(_CHECK, bench.first_run(bench.tenfold, backend), every=0.2)
        states = [source["state"] for source in json.loads(printed)["sources"]]
        lost += sum(state not in ("read", "absent") for state in states)
        sources = len(states)
        slower[backend].append(large.seconds / small.seconds)
        larger[backend].append(large.peak_mb / small.peak_mb)
        costs.append(large)
    seconds, peak = map(statistics.median, zip(*costs, strict=True))
    name = "Ten times the lived-in home"
    yield with_note(at_most(f"{name}, time", 10, "times", slower), f"{seconds:.0f} s")
    yield with_note(at_most(f"{name}, memory", 10, "times", larger), f"{peak:.0f} MB")
    yield f"{name}, sources lost", "none", f"{lost} of {sources:,}, in {len(costs)} runs", not lost


def first_alert(bench: Bench) -> Iterator[Row]:
    """The faults are in the last agent and the last profile. `watch` starts knowing nothing."""
    faults, late = building.overfill_the_last(bench.tenfold), by_backend()
    with ExitStack() as stack:
        for _ in range(os.cpu_count() or 1):
            stack.enter_context(OnTerminal(["sh", "-c", "while :; do :; done"], dict(os.environ)))
        for number, backend in enumerate([*BACKENDS] * bench.runs):
            inbox = bench.folder / f"alerts-{number}"
            config = f'watch.debounce = "{_DEBOUNCE}s"\n'
            config += f'alert = [{{ command = ["tee", "-a", "{inbox}"] }}]\n'
            config += "".join(f'[[ignore]]\nid = "{rows}"\nreason = "known"\n' for rows in _KNOWN)
            env = bench.first_run(bench.tenfold, backend, config)
            late[backend].append(_seconds_to_alert(env, inbox, faults) - _DEBOUNCE)
    measure = "`watch`, ten times that home, every core busy: a standing fault's alert"
    yield at_most(measure, 30, "s after the debounce", late)


def _seconds_to_alert(env: dict[str, str], inbox: Path, faults: list[str]) -> float:
    inbox.touch()
    with OnTerminal([*NOTGREEN, "watch"], env) as watch:
        while time.perf_counter() < watch.started + _LONGEST_WAIT:
            if all(fault in inbox.read_text() for fault in faults):
                break
            watch.drain(0.25)
        return time.perf_counter() - watch.started
