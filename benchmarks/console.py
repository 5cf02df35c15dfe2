"""How soon the console answers."""

import os
import statistics
import time
from collections.abc import Iterator

from benchmarks import peers
from benchmarks.bench import BACKENDS, Bench, Row, at_most, by_backend, spread, with_note
from benchmarks.box import MEMORY_FILE, NOTGREEN, start_units, systemctl, write_unit
from benchmarks.measuring import OnTerminal, cost
from benchmarks.reading import grown

_KEYS = 100
_STARTS_PER_RUN = 2
_ANY_ROW = "FAIL |WARN |NOTE |OK   "


def empty_app_seconds() -> float:
    with OnTerminal(peers.EMPTY_APP, dict(os.environ)) as running:
        return running.wait_for("an empty app") - running.started


def first_screen(bench: Bench) -> Iterator[Row]:
    first, saved, empty = by_backend(), by_backend(), [empty_app_seconds()]
    for backend in [*BACKENDS] * bench.runs * _STARTS_PER_RUN:
        env = bench.first_run(bench.demo, backend)
        for found in (first, saved):
            empty.append(empty_app_seconds())
            with OnTerminal(NOTGREEN, env) as running:
                found[backend].append((running.wait_for(_ANY_ROW) - running.started) / empty[-1])
                if found is first:
                    running.wait_until_read()
                    running.drain(0.5)  # while it saves its report
    unit = "times an empty app"
    row = at_most("First screen with rows, with a saved report", 1.3, unit, saved)
    yield with_note(row, f"the empty app takes {spread(empty[1:], 's')}")
    yield at_most("First screen with rows, on the first run ever", 1.6, unit, first)


def change_to_screen(bench: Bench) -> Iterator[Row]:
    soul, on_disk, in_systemd = bench.demo / MEMORY_FILE, by_backend(), by_backend()
    original = soul.read_text()
    for backend in BACKENDS:
        units = [f"aa-{backend}-{number}" for number in range(bench.runs)]
        for unit in units:
            write_unit(unit, "ExecStart=/bin/false")
        systemctl("daemon-reload")
        with OnTerminal(NOTGREEN, bench.first_run(bench.demo, backend)) as running:
            running.wait_until_read()
            for size, unit in enumerate(units, 30_000):
                running.press("4")
                running.drain(1.5)
                started = time.perf_counter()
                soul.write_text("x" * size)
                on_disk[backend].append(running.wait_for(f"{size:,}") - started)
                running.press("1g")
                running.drain(1)
                started = time.perf_counter()
                systemctl("start", unit)
                in_systemd[backend].append(running.wait_for(unit) - started)
        soul.write_text(original)
        systemctl("reset-failed")
    yield at_most("Change on disk to screen", 1, "s", on_disk)
    yield at_most("Change in systemd to screen", 1, "s", in_systemd)


def many_units(bench: Bench) -> Iterator[Row]:
    check = [*NOTGREEN, "check", "--json", "--only", "units"]
    envs = {backend: bench.first_run(bench.folder, backend) for backend in BACKENDS}
    few = {backend: cost(check, env, bench.runs) for backend, env in envs.items()}
    start_units(range(300, 3000))
    for backend, name in (("pystemd", "with"), ("systemctl", "without")):
        many = cost(check, envs[backend], bench.runs)
        yield grown(f"`check`, 3,000 units, {name} pystemd", few[backend], many)
    slowest = by_backend()
    for backend in BACKENDS:
        with OnTerminal(NOTGREEN, bench.first_run(bench.demo, backend)) as running:
            running.wait_until_read()
            running.press("1")
            running.drain(3)
            for _ in range(bench.runs):
                running.press("g")
                running.drain(0.2)
                seconds = [_repaint_seconds(running, number) for number in range(_KEYS)]
                slowest[backend].append(1000 * statistics.quantiles(seconds, n=20)[-1])
    yield at_most("Key to repaint, 3,000 rows, 95th percentile", 20, "ms", slowest)


def _repaint_seconds(running: OnTerminal, number: int) -> float:
    started = last = time.perf_counter()
    running.press("\x1b[6~" if number % 10 == 9 else "j")
    while running.read(5 if last == started else 0.06):
        last = time.perf_counter()
    return last - started
