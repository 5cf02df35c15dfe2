"""`watch`'s own log. A paused terminal, a full pipe or a full disk must not stop an alert."""

import os
import queue
import threading
from contextlib import suppress

_MOST_WAITING = 1000
_LAST_LINES_SECONDS = 1.0


class Log:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._keep_writing, daemon=True)
        self._writer.start()

    def say(self, text: str) -> None:
        if self._lines.qsize() < _MOST_WAITING:
            self._lines.put(text)

    def close(self) -> None:
        self._lines.put(None)
        self._writer.join(_LAST_LINES_SECONDS)

    def _keep_writing(self) -> None:
        # Not through sys.stdout: Python waits for its lock on exit.
        while (line := self._lines.get()) is not None:
            with suppress(OSError):
                os.write(self._descriptor, f"{line}\n".encode(errors="replace"))
