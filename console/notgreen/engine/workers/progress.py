"""Tells a process that is working from one that is blocked."""

import time

from notgreen.model.platform import has_proc

_WORKING_TICKS = 3 if has_proc() else 1


class Progress:
    """On a loaded box, or with a large store, a read is slow without being stuck."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._ticks = None if has_proc() else _from_psutil(pid)[1]
        self._seen = time.monotonic()
        self.cpu_seconds = 0.0
        """What it has used since the first look."""

    def touch(self) -> None:
        self._seen = time.monotonic()

    def blocked_for(self) -> float:
        running, ticks = _from_proc(self._pid) if has_proc() else _from_psutil(self._pid)
        used = 0 if self._ticks is None else ticks - self._ticks
        self.cpu_seconds += used / 100
        if running or used >= _WORKING_TICKS:
            self.touch()
        self._ticks = ticks
        return time.monotonic() - self._seen


def _from_proc(pid: int) -> tuple[bool, int]:
    """Whether it is running, and its CPU time. This keeps psutil out of the screen's process."""
    try:
        # Not a Path, which would intern every worker's pid; some Pythons never free those.
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
        # Its own time, and that of the programs that it has run.
        return fields[0] == b"R", sum(map(int, fields[11:15]))
    except (OSError, IndexError):
        return False, 0


def _from_psutil(pid: int) -> tuple[bool, int]:
    """macOS calls a blocked process running too, so only its CPU time tells."""
    import psutil

    try:
        return False, round(100 * sum(psutil.Process(pid).cpu_times()[:4]))
    except psutil.Error:
        return False, 0
