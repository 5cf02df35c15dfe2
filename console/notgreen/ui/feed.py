"""Keeps a box reading. It needs no Textual, so reading can begin while that is imported."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from notgreen.config import Config
from notgreen.model.box import Box
from notgreen.model.events import Events
from notgreen.model.findings import Report
from notgreen.ui.folding import Folded

START_AGAIN = "start-again"
"""What a screen closes with when an edited config needs a new one."""
_RETRY_SECONDS = 2.0
_EVENTS_EVERY = 120.0
"""A restart or an edit changes no state, so the timeline is also read by the clock."""
_EVENTS_AT_MOST_EVERY = 2.0
_EVENTS_OF_THE_LAST = 30 * 86400
_MOST_EVENTS = 1000


class Feed:
    def __init__(self, box: Box, config: Config) -> None:
        self.box = box
        self.on_change: Callable[[], None] = lambda: None
        self.stale_after = config.stale_after
        self._started = time.time()
        self._broken = False
        self.events: Events | None = None
        self._folded = Folded(box.report)
        self._states = 0
        self._events_wanted = asyncio.Event()
        self._tasks = [
            asyncio.create_task(job) for job in (self._keep_reading(), self._keep_events())
        ]

    @property
    def folded(self) -> Folded:
        if self._folded.whole is not (report := self.box.report):
            self._folded = Folded(report)
        self._folded.report.at = report.at  # a fleet's report stays the same while its time moves
        return self._folded

    @property
    def report(self) -> Report:
        """As the screen shows it."""
        return self.folded.report

    def read_events_soon(self) -> None:
        self._events_wanted.set()

    @property
    def age(self) -> float:
        """Seconds since a read last answered."""
        return max(time.time() - (self.box.alive_at or self._started), 0.0)

    @property
    def stale(self) -> bool:
        return self._broken or self.age > self.stale_after

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    async def _keep_reading(self) -> None:
        while True:
            try:
                await self.box.run(self._reported)
            except Exception:  # whatever it was, the screen says STALE until reading resumes
                self._broken = True
                self.on_change()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _keep_events(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_EVENTS_EVERY):
                    await self._events_wanted.wait()
            self._events_wanted.clear()
            try:
                found = await self.box.events(self.report.at.timestamp() - _EVENTS_OF_THE_LAST)
            except Exception as error:  # its text is not redacted, so only its kind is shown
                found = Events(missing=[f"The timeline cannot be read: {type(error).__name__}."])
            del found.events[_MOST_EVENTS:]
            if found != self.events:
                self.events = found
                self.on_change()
            await asyncio.sleep(_EVENTS_AT_MOST_EVERY)

    def _reported(self, report: Report) -> None:
        self._broken = False
        states = hash(frozenset((row.id, row.state) for row in report.findings))
        if states != self._states and not report.reading:
            self._states = states
            self.read_events_soon()
        self.on_change()
