"""What the console costs and how soon it answers."""

import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import peers
from benchmarks.box import NOTGREEN, environment, systemctl, write_unit
from benchmarks.measuring import OnTerminal, ratio

Row = tuple[str, str, str, bool]
"""The measure, its target, what was found, and whether that meets it."""

_IDLE_SECONDS = 300
_KEYS = 200
_ANY_ROW = "FAIL |WARN |NOTE |OK   "


class Idle(NamedTuple):
    cpu_percent: float
    pss_mb: float
    bytes_per_second: float


def first_screen(home: Path) -> Iterator[Row]:
    rounds = []
    for _ in range(22):
        with OnTerminal(peers.EMPTY_APP, environment(home)) as running:
            bare = running.wait_for("an empty app") - running.started
        with OnTerminal(NOTGREEN, environment(home)) as running:
            times = [running.wait_for(text) - running.started for text in (_ANY_ROW, "live")]
        rounds.append([bare, *times])
    empty, ours, complete = map(statistics.median, zip(*rounds[1:], strict=True))
    factor, words = ratio([(shown, bare) for bare, shown, _ in rounds[1:]])
    found = f"{words}: {ours:.2f} s against {empty:.2f} s"
    found += f"; every source read at {complete:.2f} s"
    yield "First screen with data", "at most 1.6 times an empty app", found, factor <= 1.6


def idle(home: Path) -> Iterator[Row]:
    others = [
        [str(peers.program("glances")), "--disable-check-update"],
        [str(peers.program("isd"))],
    ]
    ours, glances, isd = _idle_side_by_side([NOTGREEN, *others], home)

    def found(field: str, form: str) -> str:
        values = (form.format(getattr(each, field)) for each in (ours, glances, isd))
        return "{}; glances {}; isd {}".format(*values)

    half = ours.cpu_percent <= glances.cpu_percent / 2
    yield "Idle CPU", "at most half of glances", found("cpu_percent", "{:.2f}%"), half
    yield "Memory (PSS)", "at most 100 MB", found("pss_mb", "{:.0f} MB"), ours.pss_mb <= 100
    quiet = ours.bytes_per_second <= 200
    yield "Idle output", "at most 200 B/s", found("bytes_per_second", "{:,.0f} B/s"), quiet


def _idle_side_by_side(commands: Sequence[list[str]], home: Path) -> list[Idle]:
    running = [OnTerminal(command, environment(home)) for command in commands]

    def watch(seconds: int) -> list[int]:
        written = [0] * len(running)
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            written = [n + each.drain(0.02) for n, each in zip(written, running, strict=True)]
        return written

    try:
        watch(10)
        before = [each.cpu_seconds() for each in running]
        written = watch(_IDLE_SECONDS)
        return [
            Idle(100 * (each.cpu_seconds() - cpu) / _IDLE_SECONDS, each.pss_mb(), n / _IDLE_SECONDS)
            for each, cpu, n in zip(running, before, written, strict=True)
        ]
    finally:
        for each in running:
            each.__exit__()


def change_to_screen(home: Path) -> Iterator[Row]:
    soul = home / ".openclaw/workspace-ops/SOUL.md"
    original, on_disk, in_systemd = soul.read_text(), [], []
    for number in range(5):
        write_unit(f"aa-fails-{number}", "ExecStart=/bin/false")
    systemctl("daemon-reload")
    with OnTerminal(NOTGREEN, environment(home)) as running:
        running.wait_for("live")
        for number in range(5):
            running.press("4")
            running.drain(2)
            started = time.perf_counter()
            soul.write_text("x" * (30_000 + number))
            on_disk.append(running.wait_for(f"30,00{number}") - started)
            running.press("1g")
            running.drain(2)
            started = time.perf_counter()
            systemctl("start", f"aa-fails-{number}")
            in_systemd.append(running.wait_for(f"aa-fails-{number}") - started)
    soul.write_text(original)
    found = f"{max(on_disk):.2f} s on disk, {max(in_systemd):.2f} s in systemd; worst of 5"
    yield "Change to screen", "under 1 s", found, max(on_disk + in_systemd) < 1


def key_to_repaint(home: Path) -> Iterator[Row]:
    seconds = []
    with OnTerminal(NOTGREEN, environment(home)) as running:
        running.wait_for("live")
        running.press("1")
        running.drain(3)
        for number in range(_KEYS):
            started = time.perf_counter()
            running.press("\x1b[6~" if number % 10 == 9 else "j")
            last = started
            while running.read(5 if last == started else 0.06):
                last = time.perf_counter()
            seconds.append(last - started)
    slow = statistics.quantiles(seconds, n=20)[-1] * 1000
    found = f"{slow:.0f} ms; median {statistics.median(seconds) * 1000:.0f} ms"
    yield "Key to repaint, 3,000 rows", "under 50 ms at the 95th percentile", found, slow < 50
