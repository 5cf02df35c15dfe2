"""Runs a program on a pseudo-terminal, and measures its whole process tree."""

import fcntl
import os
import pty
import re
import select
import signal
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import psutil

SIZE = (40, 120)


class OnTerminal:
    def __init__(self, command: Sequence[str], env: dict[str, str]) -> None:
        env = {**env, "TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        self._below: set[psutil.Process] = set()
        self.started = time.perf_counter()
        self.pid, self._screen = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", *SIZE, 0, 0))
            os.execvpe(command[0], list(command), env)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.tree():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self._screen)

    def press(self, keys: str) -> None:
        os.write(self._screen, keys.encode())

    def read(self, seconds: float) -> bytes:
        ready = select.select([self._screen], [], [], max(seconds, 0))[0]
        return os.read(self._screen, 1 << 20) if ready else b""

    def wait_for(self, pattern: str, seconds: float = 120) -> float:
        """The clock when the text had been drawn."""
        seen, deadline = b"", time.perf_counter() + seconds
        while not re.search(pattern.encode(), seen):
            if time.perf_counter() > deadline:
                raise TimeoutError(f"{pattern!r} was never drawn")
            seen = seen[-200:] + self.read(1)
        return time.perf_counter()

    def drain(self, seconds: float) -> int:
        """How many bytes it wrote."""
        written, end = 0, time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            written += len(self.read(left))
        return written

    def tree(self) -> list[psutil.Process]:
        """With the orphans of a process that was killed, for as long as they run."""
        top = psutil.Process(self.pid)
        self._below = set(filter(_is_alive, self._below.union(top.children(recursive=True))))
        return [top, *sorted(self._below, key=lambda process: process.pid)]

    def total(self, measure: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in self.tree():
            with suppress(psutil.Error):
                total += measure(process)
        return total

    def cpu_seconds(self) -> float:
        return self.total(lambda process: sum(process.cpu_times()[:4]))

    def pss_mb(self) -> float:
        return self.total(lambda process: process.memory_full_info().pss) / 1e6

    def top_mb(self) -> float:
        """Resident and not from a file. Unlike PSS, it stays put when a sharer comes or goes."""
        return _anonymous_kb(psutil.Process(self.pid)) / 1e3

    def worker_mb(self) -> float:
        """The same, as a mean over the processes below it."""
        return statistics.mean([*filter(None, map(_anonymous_kb, self.tree()[1:]))] or [0]) / 1e3


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _anonymous_kb(process: psutil.Process) -> float:
    with suppress(OSError), open(f"/proc/{process.pid}/smaps_rollup") as lines:
        return sum(int(line.split()[1]) for line in lines if line.startswith("Anonymous"))
    return 0


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def timed(command: Sequence[str], env: dict[str, str], runs: int) -> float:
    """The median, after one run to warm the caches."""
    seconds = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:])


def cost(command: Sequence[str], env: dict[str, str]) -> Cost:
    """Memory is sampled in a run of its own, since sampling takes time."""
    seconds, peak = timed(command, env, 3), 0.0
    with OnTerminal(command, env) as running, suppress(OSError):
        while True:
            peak = max(peak, running.pss_mb())
            while running.read(0.02):
                pass
    return Cost(seconds, peak)


def ratio(pairs: Sequence[Sequence[float]]) -> tuple[float, str]:
    """The median of each pair's first over its second, and that with its range in words."""
    ratios = [pair[0] / pair[1] for pair in pairs]
    median = statistics.median(ratios)
    return median, f"{median:.3g} times ({min(ratios):.3g} to {max(ratios):.3g})"
