"""Keeps a box reading. It needs no Textual, so reading can begin while that is imported."""

import asyncio
import time
from collections.abc import Callable

from notgreen.config import Config
from notgreen.model.box import Box
from notgreen.model.findings import Report

_RETRY_SECONDS = 2.0


class Feed:
    def __init__(self, box: Box, config: Config) -> None:
        self.box = box
        self.on_change: Callable[[], None] = lambda: None
        self.stale_after = config.stale_after
        self._started = time.time()
        self._broken = False
        self._task = asyncio.create_task(self._keep_reading())

    @property
    def age(self) -> float:
        """Seconds since a read last answered."""
        return max(time.time() - (self.box.alive_at or self._started), 0.0)

    @property
    def stale(self) -> bool:
        return self._broken or self.age > self.stale_after

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _keep_reading(self) -> None:
        while True:
            try:
                await self.box.run(self._reported)
            except Exception:  # whatever it was, the screen says STALE until reading resumes
                self._broken = True
                self.on_change()
            await asyncio.sleep(_RETRY_SECONDS)

    def _reported(self, report: Report) -> None:
        self._broken = False
        self.on_change()
