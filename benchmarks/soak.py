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
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from benchmarks import box
from benchmarks.measuring import OnTerminal
from notgreen.demo.index_stores import ClaudeMemStore
from notgreen.demo.stage import Stage

_CONFIG = """
refresh.poll = "3s"
mounts.every = "1s"
kiosk.rotate = "2s"
watch.debounce = "2s"
alert = [{ command = ["true"] }]
"""
_MEMORY_FILE = ".openclaw/workspace-ops/SOUL.md"
_OPENING = "\r\rl?A/"
_KEYS = "01345jjkY\x12" + _OPENING
_PARTS = 6

Measure = tuple[str, float]
"""Its name, and how far the last part's median may lie above the second's."""


def disturb(home: Path, dice: random.Random, tick: int) -> None:
    mem = ClaudeMemStore(Stage(home, time.time()))
    mem.index("busy", mem.store("busy", 1, age=0))
    (home / _MEMORY_FILE).write_text("x" * dice.randrange(30_000))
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


def measured(faces: dict[str, OnTerminal]) -> Iterator[tuple[Measure, float]]:
    for name, face in faces.items():
        yield (f"Memory, {name} (MB)", 2), face.top_mb()
    every = faces.values()
    yield ("Memory, mean worker (MB)", 2), statistics.mean(face.worker_mb() for face in every)
    yield ("Descriptors", 12), sum(face.total(psutil.Process.num_fds) for face in every)
    yield ("Processes", 3), sum(len(face.tree()) for face in every)


def soak(home: Path, minutes: float) -> dict[Measure, list[float]]:
    samples: dict[Measure, list[float]] = defaultdict(list)
    metrics, env = home / "metrics.prom", box.environment(home)
    commands = {"console": [], "kiosk": ["kiosk"], "watch": ["watch", "--textfile", str(metrics)]}
    flags = ["--config", str(home / "config.toml")]
    with ExitStack() as stack:
        faces = {
            name: stack.enter_context(OnTerminal([*box.NOTGREEN, *command, *flags], env))
            for name, command in commands.items()
        }
        dice, tick, end = random.Random(1), 0, faces["console"].wait_for("FAIL") + 60 * minutes
        while time.perf_counter() < end:
            disturb(home, dice, tick)
            press_a_key(faces["console"], dice)
            if (tick := tick + 1) % 20 == 7:
                kill_a_worker_of_each(faces.values(), dice)
            for face in faces.values():
                face.drain(1 / len(faces))
            for measure, value in measured(faces):
                samples[measure].append(value)
        (home / _MEMORY_FILE).write_text("x" * 77_777)
        faces["console"].press("4g")
        faces["console"].wait_for("77,777")
        faces["kiosk"].wait_for("77,777")
        if "77777" not in metrics.read_text():
            time.sleep(10)
            if "77777" not in metrics.read_text():
                raise TimeoutError("the last change never reached the metrics")
    return samples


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
        samples = soak(home, minutes)
    sys.exit(not report(samples, minutes))


if __name__ == "__main__":
    main()
