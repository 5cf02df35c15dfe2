"""Leaves the console, the kiosk and `watch` on a box where everything keeps breaking.

The argument is minutes.
"""

import os
import random
import signal
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pyte

from benchmarks import box, lived_in
from benchmarks.measuring import SIZE, OnTerminal
from notgreen.demo.index_stores import ClaudeMemStore
from notgreen.demo.stage import Stage

_CONFIG = """
refresh.poll = "3s"
mounts.every = "1s"
kiosk.rotate = "2s"
watch.debounce = "2s"
alert = [{ command = ["true"] }]
"""
_METRICS = "metrics.prom"
_OPENING = "\r\rl?A/RK"
_KEYS = "013456789CE$ejjjjkkY\x12" + _OPENING
_PARTS = 6
_TICKS_PER_CHECK = 50
_MOST_SECONDS_TO_SHOW = 30

Measure = tuple[str, float]
"""Its name, and how far the last part's median may lie above the second's."""


class Face(OnTerminal):
    """Knows what stands on its screen, of which only the changes are sent."""

    def __init__(self, command: Sequence[str], env: dict[str, str]) -> None:
        super().__init__(command, env)
        self._picture = pyte.Screen(*reversed(SIZE))
        self._painter = pyte.ByteStream(self._picture)

    def read(self, seconds: float) -> bytes:
        self._painter.feed(drawn := super().read(seconds))
        return drawn

    @property
    def text(self) -> str:
        return "\n".join(self._picture.display)


def disturb(home: Path, dice: random.Random, tick: int) -> None:
    mem = ClaudeMemStore(Stage(home, time.time()))
    mem.index("busy", mem.store("busy", 1, age=0))
    (home / box.MEMORY_FILE).write_text("x" * dice.randrange(30_000))
    lived_in.chat(home, tick)
    box.systemctl(dice.choice(("start", "stop")), "--no-block", f"unit-{dice.randrange(300):04}")
    if tick % 10 == 0:
        Path(os.environ["MOUNTS"], "ok.mode").write_text("hung" if tick % 30 == 0 else "ok")


def press_a_key(console: OnTerminal, dice: random.Random) -> None:
    console.press(key := dice.choice(_KEYS))
    if key in _OPENING:
        console.drain(0.4)
        console.press("\x1b")


def kill_a_worker_of_each(faces: Collection[OnTerminal], dice: random.Random) -> None:
    for face in faces:
        with suppress(psutil.NoSuchProcess, IndexError):
            dice.choice(face.tree()[1:]).send_signal(signal.SIGKILL)


def all_show_a_change(home: Path, faces: dict[str, Face], size: int) -> bool:
    """Prints the screen of any that does not."""
    (home / box.MEMORY_FILE).write_text("x" * size)
    faces["console"].press("4g")
    behind, end = dict(faces), time.perf_counter() + _MOST_SECONDS_TO_SHOW
    while behind and time.perf_counter() < end:
        for name, face in faces.items():
            face.drain(0.1)
            metrics = (home / _METRICS).read_text() if name == "watch" else ""
            if f"{size:,}" in face.text or f"}} {size}.0\n" in metrics:
                behind.pop(name, None)
    for name, face in behind.items():
        print(f"The {name} never showed {size:,}:\n{face.text}", file=sys.stderr)
    return not behind


def measured(faces: dict[str, Face]) -> Iterator[tuple[Measure, float]]:
    for name, face in faces.items():
        yield (f"Memory, {name} (MB)", 2), face.top_mb()
    every = faces.values()
    yield ("Memory, mean worker (MB)", 2), statistics.mean(face.worker_mb() for face in every)
    yield ("Descriptors", 12), sum(face.total(psutil.Process.num_fds) for face in every)
    yield ("Processes", 3), sum(len(face.tree()) for face in every)


def soak(home: Path, minutes: float) -> tuple[dict[Measure, list[float]], list[bool]]:
    """Returns the samples, and for each planted change whether every face showed it."""
    samples: dict[Measure, list[float]] = defaultdict(list)
    shown: list[bool] = []
    metrics, env = str(home / _METRICS), box.environment(home)
    commands = {"console": [], "kiosk": ["kiosk"], "watch": ["watch", "--textfile", metrics]}
    flags = ["--config", str(home / "config.toml")]
    with ExitStack() as stack:
        faces = {
            name: stack.enter_context(Face([*box.NOTGREEN, *command, *flags], env))
            for name, command in commands.items()
        }
        dice, tick, end = random.Random(1), 0, faces["console"].wait_for("FAIL") + 60 * minutes
        while time.perf_counter() < end or tick % _TICKS_PER_CHECK:
            disturb(home, dice, tick)
            press_a_key(faces["console"], dice)
            if (tick := tick + 1) % 20 == 7:
                kill_a_worker_of_each(faces.values(), dice)
            for face in faces.values():
                face.drain(1 / len(faces))
            for measure, value in measured(faces):
                samples[measure].append(value)
            if tick % _TICKS_PER_CHECK == 0:
                shown.append(all_show_a_change(home, faces, 70_000 + len(shown)))
    return samples, shown


def report(samples: dict[Measure, list[float]], minutes: float) -> bool:
    """Returns whether all is flat. The first part is warming up."""
    heads = (f"to {minutes * part / _PARTS:.0f} min" for part in range(1, _PARTS + 1))
    print("| Median", *heads, "Flat |", sep=" | ")
    print("|---" * (_PARTS + 2) + "|")
    all_flat = True
    for (name, allowed), values in samples.items():
        length = len(values) // _PARTS
        medians = [statistics.median(values[n * length :][:length]) for n in range(_PARTS)]
        all_flat &= (flat := medians[-1] - medians[1] <= allowed)
        cells = (f"{round(median, 1):g}" for median in medians)
        print(f"| {name}", *cells, "yes |" if flat else "no |", sep=" | ")
    return all_flat


def main() -> None:
    box.enter_rigs("benchmarks.soak", "dead-mount", "with-systemd")
    minutes = float(sys.argv[1]) if sys.argv[1:] else 30
    with tempfile.TemporaryDirectory() as folder:
        home = box.demo_home(Path(folder))
        (home / "config.toml").write_text(_CONFIG)
        box.write_unit("looper", "ExecStart=/bin/false\nRestart=always\nRestartSec=1")
        box.start_units(range(300))
        box.systemctl("start", "looper")
        samples, shown = soak(home, minutes)
    flat = report(samples, minutes)
    print(f"\nAll three showed {sum(shown)} of {len(shown)} planted changes.")
    sys.exit(not (flat and all(shown)))


if __name__ == "__main__":
    main()
