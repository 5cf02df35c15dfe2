"""What notgreen costs while it is left running."""

import os
import statistics
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from benchmarks import lived_in, peers
from benchmarks.bench import BACKENDS, Bench, Row, at_most, by_backend, spread, with_note
from benchmarks.box import MEMORY_FILE, NOTGREEN, environment
from benchmarks.measuring import OnTerminal

_WINDOW_SECONDS = 60
_SETTLE_SECONDS = 10
_CHAT_SECONDS = 10

Key = tuple[str, str]


def cpu(bench: Bench) -> Iterator[Row]:
    homes = {"demo": bench.demo, "lived-in": bench.lived_in}
    with ExitStack() as stack:
        running: dict[Key, OnTerminal] = {}
        for name, home in homes.items():
            for backend in BACKENDS:
                console = stack.enter_context(OnTerminal(NOTGREEN, bench.first_run(home, backend)))
                console.wait_until_read()
                running[name, backend] = console
        command = [str(peers.program("glances")), "--disable-check-update"]
        running["glances", ""] = stack.enter_context(OnTerminal(command, environment(bench.demo)))
        running["empty", ""] = stack.enter_context(OnTerminal(peers.EMPTY_APP, dict(os.environ)))
        _leave_running(running, bench.lived_in, _SETTLE_SECONDS)
        windows = [
            _leave_running(running, bench.lived_in, _WINDOW_SECONDS) for _ in range(bench.runs)
        ]
    percent = {key: [window[key][0] for window in windows] for key in running}
    glances = percent["glances", ""]
    for name, measure, limit in (
        ("demo", "Idle CPU, demo home and 300 units", 0.1),
        ("lived-in", "Idle CPU, lived-in home, a chat message every 10 s", 0.5),
    ):
        shares = {
            each: [ours / theirs for ours, theirs in zip(percent[name, each], glances, strict=True)]
            for each in BACKENDS
        }
        # Some reads come only every five minutes, and a median of minutes would leave them out.
        means = [statistics.mean(percent[name, each]) for each in BACKENDS]
        peer = statistics.mean(glances)
        note = f"in all {means[0]:.2f}% and {means[1]:.2f}% of a core, against {peer:.2f}%"
        note += f", and {statistics.mean(percent['empty', '']):.2f}% for an empty app"
        row = at_most(measure, limit, "of glances", shares)
        yield with_note(row, note, met=max(means) <= limit * peer)
    written = {each: [window["demo", each][1] for window in windows] for each in BACKENDS}
    peer_output = spread((window["glances", ""][1] for window in windows), "B/s")
    yield with_note(at_most("Idle output", 200, "B/s", written), f"glances {peer_output}")


def _leave_running(
    running: Mapping[Key, OnTerminal], chatty: Path, seconds: int
) -> dict[Key, tuple[float, float]]:
    """For each, the percentage of a core that it used, and the bytes that it wrote in a second."""
    before = {key: each.cpu_seconds() for key, each in running.items()}
    written, began = dict.fromkeys(running, 0), time.perf_counter()
    for number in range(seconds // _CHAT_SECONDS):
        lived_in.chat(chatty, number)
        while time.perf_counter() < began + (number + 1) * _CHAT_SECONDS:
            for key, each in running.items():
                written[key] += each.drain(0.05)
    return {
        key: (100 * (each.cpu_seconds() - before[key]) / seconds, written[key] / seconds)
        for key, each in running.items()
    }


def memory(bench: Bench) -> Iterator[Row]:
    """One at a time, since PSS falls when another process shares a library."""
    for name, command, limit in (("console", [], 70), ("`watch`", ["watch"], 45)):
        found = by_backend()
        for backend in [*BACKENDS] * bench.runs:
            with OnTerminal([*NOTGREEN, *command], bench.first_run(bench.demo, backend)) as running:
                running.wait_until_idle()
                (bench.demo / MEMORY_FILE).touch()  # the fork server grows at the second read
                running.drain(1)
                running.wait_until_idle()
                found[backend].append(running.pss_mb())
        row = at_most(f"Memory (PSS), {name}", limit, "MB", found)
        yield row if command else with_note(row, f"an empty app {_empty_app_mb(bench)}")


def _empty_app_mb(bench: Bench) -> str:
    found = []
    for _ in range(bench.runs):
        with OnTerminal(peers.EMPTY_APP, dict(os.environ)) as running:
            running.wait_for("an empty app")
            found.append(running.pss_mb())
    return spread(found, "MB")
