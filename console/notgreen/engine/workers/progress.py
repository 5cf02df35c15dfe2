"""Tells a process that is working from one that is blocked."""

import time

_WORKING_TICKS = 3


class Progress:
    """On a loaded box, or with a large store, a read is slow without being stuck."""

    def __init__(self, pid: int) -> None:
        # Not a Path, which would intern every worker's pid; some Pythons never free those.
        self._stat = f"/proc/{pid}/stat"
        self._ticks: int | None = None
        self._seen = time.monotonic()

    def touch(self) -> None:
        self._seen = time.monotonic()

    def blocked_for(self) -> float:
        try:
            with open(self._stat, "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
            # Its own time, and that of the programs that it has run.
            running, ticks = fields[0] == b"R", sum(map(int, fields[11:15]))
        except (OSError, IndexError):
            running, ticks = False, 0
        if running or (self._ticks is not None and ticks - self._ticks >= _WORKING_TICKS):
            self.touch()
        self._ticks = ticks
        return time.monotonic() - self._seen
