"""Decides which task starts next. Fifty reads that start at once would all answer last."""

import asyncio
import heapq
import itertools
import math
import os
import time

ASKED = -math.inf
"""The start time of what a person or an alert waits for."""
_LONG_AGO = 1e10
SHARE_OF_A_CORE = 0.2
"""What reads that can wait may use between them."""
_SAVED_UP_SECONDS = 15.0
_MOST_AT_ONCE = 4
_LOOK_SECONDS = 0.05


def first_read(give_way: float = 0.0) -> float:
    """A start time before that of any second read. The first reads that come up in the next
    `give_way` seconds go ahead of it."""
    return time.monotonic() + give_way - _LONG_AGO


class StartQueue:
    """A task names the time by which it should start. Before that time it runs only alone and
    within the budget; from then on it takes any free core. So the budget delays a read, but never
    leaves old data standing for good."""

    def __init__(self) -> None:
        self.cores = min(os.cpu_count() or 1, _MOST_AT_ONCE)
        self._began = time.monotonic()
        self._running = 0
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._numbers = itertools.count()
        self._sparing_until = 0.0
        self._paid_off_at = -math.inf
        self._timer: asyncio.TimerHandle | None = None

    def spare_a_core(self, seconds: float) -> None:
        """Niceness cannot do this: the kernel shares the cores evenly between sessions."""
        self._sparing_until = time.monotonic() + seconds

    def next_beat(self, after: float, every: float) -> float:
        """Polls that keep time together share one worker and one report, and the box sleeps
        between them."""
        return after + every - (after - self._began) % every

    async def quiet(self, most_seconds: float) -> None:
        """Waits until no read has a core."""
        until = time.monotonic() + most_seconds
        while self._running and time.monotonic() < until:
            await asyncio.sleep(_LOOK_SECONDS)

    def add(self, start_by: float, called: "asyncio.Future[None]") -> None:
        heapq.heappush(self._waiting, (start_by, next(self._numbers), called))
        self._call_next()

    def give_back(self) -> None:
        self._running -= 1
        self._call_next()

    def charge(self, cpu_seconds: float) -> None:
        unspent_since = max(self._paid_off_at, time.monotonic() - _SAVED_UP_SECONDS)
        self._paid_off_at = unspent_since + cpu_seconds / SHARE_OF_A_CORE

    def _call_next(self) -> None:
        if self._timer:
            self._timer.cancel()
        now = time.monotonic()
        while self._waiting:
            start_by, _, called = self._waiting[0]
            if not called.done():
                if self._running >= self._room(start_by, now):
                    ahead = (start_by, self._paid_off_at, self._sparing_until)
                    if waits := [at - now for at in ahead if at > now]:
                        self._timer = called.get_loop().call_later(min(waits), self._call_next)
                    return
                self._running += 1
                called.set_result(None)
            heapq.heappop(self._waiting)

    def _room(self, start_by: float, now: float) -> int:
        if start_by > now:
            return int(now >= self._paid_off_at)
        return max(self.cores - (now < self._sparing_until), 1) + (start_by == ASKED)


class Turn:
    """A place in the queue, and then a core. Whoever makes one must end it."""

    def __init__(self, queue: StartQueue, start_by: float = ASKED) -> None:
        self.called: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._queue = queue
        self._start_by = start_by
        self._ended = False
        queue.add(start_by, self.called)

    def hurry(self, start_by: float) -> None:
        if start_by < self._start_by and not self.called.done():
            self._start_by = start_by
            self._queue.add(start_by, self.called)

    def charge(self, cpu_seconds: float) -> None:
        if self._start_by > 0:
            self._queue.charge(cpu_seconds)

    def end(self) -> None:
        self.called.cancel()
        if not (self._ended or self.called.cancelled()):
            self._ended = True
            self._queue.give_back()
