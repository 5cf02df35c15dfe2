"""Leaves the console open on a box where everything keeps breaking. The argument is minutes."""

import os
import random
import signal
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import box
from benchmarks.measuring import OnTerminal
from notgreen.demo.index_stores import ClaudeMemStore
from notgreen.demo.stage import Stage

_CONFIG = '[refresh]\npoll = "3s"\n[mounts]\nevery = "1s"\n'
_KEYS = ("0", "1", "3", "4", "5", "j", "j", "k", "\r", "\r", "l", "?", "A", "\x12")
_PARTS = 6
_ALLOWED = {
    "Memory, all (MB)": 5.0,
    "Memory, console (MB)": 5.0,
    "Descriptors": 8.0,
    "Processes": 2.0,
}
"""How far the last part's median may lie above the second's. The first is warming up."""


def disturb(running: OnTerminal, home: Path, dice: random.Random, tick: int) -> None:
    mem = ClaudeMemStore(Stage(home, time.time()))
    mem.index("busy", mem.store("busy", 1, age=0))
    (home / ".openclaw/workspace-ops/SOUL.md").write_text("x" * dice.randrange(30_000))
    box.systemctl(dice.choice(("start", "stop")), "--no-block", f"unit-{dice.randrange(300):04}")
    running.press(key := dice.choice(_KEYS))
    if key in "\rl?A":
        running.drain(0.4)
        running.press("\x1b")
    if tick % 10 == 0:
        Path(os.environ["MOUNTS"], "ok.mode").write_text("hung" if tick % 30 == 0 else "ok")
    if tick % 20 == 7:
        with suppress(psutil.NoSuchProcess):
            dice.choice(running.tree()[1:]).send_signal(signal.SIGKILL)


def main() -> None:
    box.enter_rigs("benchmarks.soak", "dead-mount", "with-systemd")
    minutes = float(sys.argv[1]) if sys.argv[1:] else 30
    samples: dict[str, list[float]] = {name: [] for name in _ALLOWED}
    with tempfile.TemporaryDirectory() as folder:
        home = box.demo_home(Path(folder))
        (home / "config.toml").write_text(_CONFIG)
        box.write_unit("looper", "ExecStart=/bin/false\nRestart=always\nRestartSec=1")
        box.start_units(range(300))
        box.systemctl("start", "looper")
        command = [*box.NOTGREEN, "--config", str(home / "config.toml")]
        with OnTerminal(command, box.environment(home)) as running:
            dice, end = random.Random(1), running.wait_for("FAIL") + 60 * minutes
            while time.perf_counter() < end:
                disturb(running, home, dice, len(samples["Processes"]))
                running.drain(1)
                samples["Memory, all (MB)"].append(running.own_mb())
                samples["Memory, console (MB)"].append(running.top_mb())
                samples["Descriptors"].append(running.total(psutil.Process.num_fds))
                samples["Processes"].append(len(running.tree()))
            (home / ".openclaw/workspace-ops/SOUL.md").write_text("x" * 77_777)
            running.press("4g")
            running.wait_for("77,777")
    report(samples, minutes)


def report(samples: dict[str, list[float]], minutes: float) -> None:
    heads = (f"to {minutes * part / _PARTS:.0f} min" for part in range(1, _PARTS + 1))
    print("| Median", *heads, "Flat |", sep=" | ")
    print("|---" * (_PARTS + 2) + "|")
    all_flat = True
    for name, values in samples.items():
        length = len(values) // _PARTS
        medians = [statistics.median(values[n * length :][:length]) for n in range(_PARTS)]
        all_flat &= (flat := medians[-1] - medians[1] <= _ALLOWED[name])
        print(
            f"| {name}",
            *(f"{round(m, 1):g}" for m in medians),
            "yes |" if flat else "no |",
            sep=" | ",
        )
    sys.exit(not all_flat)


if __name__ == "__main__":
    main()
