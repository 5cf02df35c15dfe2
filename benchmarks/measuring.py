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
import tempfile
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import psutil

SIZE = (40, 120)
_IDLE_CPU_SECONDS = 0.05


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

    def wait_until_read(self) -> None:
        """The header says so once every source has answered."""
        self.wait_for(r"live \x1b")

    def wait_until_idle(self) -> None:
        used = -1.0
        while self.cpu_seconds() - used > _IDLE_CPU_SECONDS:
            used = self.cpu_seconds()
            self.drain(2)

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
        return _total(self.tree(), measure)

    def cpu_seconds(self) -> float:
        return self.total(lambda process: sum(process.cpu_times()[:4]))

    def pss_mb(self) -> float:
        return self.total(_pss_mb)

    def top_mb(self) -> float:
        """Resident and not from a file. Unlike PSS, it stays put when a sharer comes or goes."""
        return _anonymous_kb(psutil.Process(self.pid)) / 1e3

    def worker_mb(self) -> float:
        """The same, as a mean over the processes below it."""
        return statistics.mean([*filter(None, map(_anonymous_kb, self.tree()[1:]))] or [0]) / 1e3


def _total(processes: list[psutil.Process], measure: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            total += measure(process)
    return total


def _pss_mb(process: psutil.Process) -> float:
    return process.memory_full_info().pss / 1e6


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


def timed(command: Sequence[str], env: dict[str, str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    return time.perf_counter() - started


def sampled(command: Sequence[str], env: dict[str, str], every: float = 0.02) -> tuple[Cost, bytes]:
    """With what it printed. Looking at its memory slows it a little."""
    started, peak = time.perf_counter(), 0.0
    with tempfile.TemporaryFile() as output:
        top = psutil.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=output)
        while top.poll() is None:
            with suppress(psutil.Error):
                tree = [top, *top.children(recursive=True)]
                peak = max(peak, _total(tree, _pss_mb))
            with suppress(psutil.TimeoutExpired):
                top.wait(every)
                break
        seconds = time.perf_counter() - started
        output.seek(0)
        return Cost(seconds, peak), output.read()


def cost(command: Sequence[str], env: dict[str, str], runs: int) -> list[Cost]:
    """After one run to warm the caches. Memory is sampled in runs of its own."""
    timed(command, env)
    return [Cost(timed(command, env), sampled(command, env)[0].peak_mb) for _ in range(runs)]
