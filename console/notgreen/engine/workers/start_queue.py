"""Fifty reads that start at once all answer last, so they start a few at a time."""

import asyncio
import heapq
import itertools
import os
from collections.abc import Callable

_LONGEST_TURN = 0.05
_BEYOND_THE_CORES = 1


class StartQueue:
    def __init__(self) -> None:
        self._free = (os.cpu_count() or 1) + _BEYOND_THE_CORES
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._numbers = itertools.count()
        self._sparing_until = 0.0

    def spare_a_core(self, seconds: float) -> None:
        """Niceness cannot do this: the kernel shares the cores evenly between sessions."""
        loop = asyncio.get_running_loop()
        self._sparing_until = loop.time() + seconds
        for _ in range(min(_BEYOND_THE_CORES + 1, self._free - 1)):
            self._free -= 1
            loop.call_at(self._sparing_until, self._pass_on)

    async def take(self, urgency: int) -> Callable[[], None]:
        """Returns what ends the turn. It also ends by itself, so a blocked read holds up none."""
        loop = asyncio.get_running_loop()
        if self._free:
            self._free -= 1
        else:
            called = loop.create_future()
            heapq.heappush(self._waiting, (-urgency, next(self._numbers), called))
            try:
                await called
            except asyncio.CancelledError:
                if not called.cancelled():
                    self._pass_on()
                raise

        def end() -> None:
            if not ending.cancelled():
                ending.cancel()
                self._pass_on()

        ending = loop.call_at(max(loop.time() + _LONGEST_TURN, self._sparing_until), end)
        return end

    def _pass_on(self) -> None:
        while self._waiting:
            if not (called := heapq.heappop(self._waiting)[2]).cancelled():
                called.set_result(None)
                return
        self._free += 1
