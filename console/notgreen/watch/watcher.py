"""Follows a box, and sends what there is to say until it has arrived."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from notgreen.config import Config
from notgreen.config.watch import Alert
from notgreen.engine.monitor import Monitor
from notgreen.engine.watch_status import NOTE, Failure, WatchStatus
from notgreen.model.errors import Unreadable
from notgreen.model.findings import Report
from notgreen.readings.calls import Call, call
from notgreen.readings.watch import HEARTBEAT
from notgreen.watch import channels
from notgreen.watch.keeping import Keeper
from notgreen.watch.messages import Message
from notgreen.watch.outbox import NotDelivered
from notgreen.watch.post import Post

TICK_SECONDS = 1.0
_HEARTBEAT_TIMEOUT = 10.0
_STATUS_SECONDS = 20.0
_FIRST_READ_SECONDS = 20.0
"""How long alarms wait for a read that may find their cause."""


class Watched(Protocol):
    @property
    def report(self) -> Report: ...

    async def run(self, on_report: Callable[[Report], None]) -> None: ...


class Watcher:
    def __init__(
        self, monitor: Monitor, log: Callable[[str], None], watched: Watched | None = None
    ) -> None:
        """`watched` holds this box and others. Without it, only this box is watched."""
        self._monitor = monitor
        self._watched = watched or monitor
        self._log = log
        self._config = monitor.plan.scope.config
        self._post = Post(self._config)
        self._status = WatchStatus(pid=os.getpid(), at=monitor.now(), every=_STATUS_SECONDS)
        self._keeper = Keeper(monitor, self._post)
        self._stopping = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._started = monitor.now() - self._loop.time()
        self._complete_at = self._now()

    def stop(self) -> None:
        """A delivery that is under way is finished first, so that it is not sent twice."""
        self._stopping.set()

    async def run(self) -> None:
        self._monitor.own_notes[NOTE] = self._status
        self._describe_config()
        await self._keeper.save(self._status)
        async with asyncio.TaskGroup() as group:
            reading = group.create_task(self._watched.run(lambda report: None))
            await self._work()
            while not self._stopping.is_set():
                self._take_edited_config()
                await self._work()
            reading.cancel()

    async def _work(self) -> None:
        """Until it is stopped, or the config is edited."""
        async with asyncio.TaskGroup() as group:
            beating = group.create_task(self._keep_beating())
            for channel in self._config.alert:
                group.create_task(self._keep_delivering(channel))
            await self._keep_looking()
            beating.cancel()

    def _take_edited_config(self) -> None:
        for label in (HEARTBEAT, *(channel.label for channel in self._config.alert)):
            self.note_outcome(label, "")
        self._config = self._monitor.plan.scope.config
        self._post.configure(self._config)
        self._describe_config()
        self._log(f"The edited config is now in use. {where_alerts_go(self._config)}")

    def _describe_config(self) -> None:
        self._status.every = min(_STATUS_SECONDS, float(self._config.refresh.poll))
        self._status.channels = len(self._config.alert)

    async def leave(self, on_purpose: bool) -> None:
        self._status.stopped = True
        await self._keeper.close(None if on_purpose else self._status)

    async def send(self, channel: Alert, message: Message) -> NotDelivered | None:
        return await self._try(call(channels.deliver, channel, message), channel.timeout)

    def note_outcome(self, label: str, error: str, waiting: int = 0) -> None:
        """A failure becomes a row in Upkeep, and so an alert on the other channels."""
        earlier = self._status.failures.pop(label, None)
        if error:
            self._log(f"{label}: not delivered: {error}")
            self._status.failures[label] = Failure(error, waiting)
        if error or earlier:
            self._monitor.report_again()

    def _now(self) -> float:
        """The time of day at the start, and from then on deaf to the clock being set."""
        return self._started + self._loop.time()

    async def _keep_looking(self) -> None:
        while await self._rest():
            if abs(self._monitor.now() - self._status.at) >= self._status.every:
                self._status.at = self._monitor.now()
            self._look()
            await self._keeper.save(self._status)

    def _look(self) -> None:
        report = self._watched.report
        if not report.reading:
            self._complete_at = self._now()
        if not report.reading or self._now() - self._complete_at > _FIRST_READ_SECONDS:
            self._keeper.mask_secrets()
            for headline in self._post.look(report, self._now(), self._monitor.now()):
                self._log(headline)

    async def _keep_delivering(self, channel: Alert) -> None:
        outbox = self._post.outboxes[channel.label]
        while await self._rest():
            if outbox.waiting:
                await self._keeper.save(self._status)
                if not self._post.has_seen(self._watched.report):
                    self._look()  # or a recovery could go out just after its relapse
            if message := self._post.next(channel.label, self._watched.report, self._now()):
                if failure := await self.send(channel, message):
                    outbox.failed(message, failure, self._now())
                    self.note_outcome(channel.label, failure.error, len(outbox.waiting))
                else:
                    outbox.delivered(message, self._now())
                    if not outbox.has_refusals:
                        self.note_outcome(channel.label, "")
                await self._keeper.save(self._status)
            elif not outbox.waiting:
                self.note_outcome(channel.label, "")

    async def _keep_beating(self) -> None:
        settings, missed = self._config.watch, False
        while settings.heartbeat_url:
            if self._monitor.now() - self._monitor.alive_at > self._config.stale_after:
                await asyncio.sleep(min(TICK_SECONDS, settings.heartbeat_every))
                continue
            beat = call(channels.beat, settings.heartbeat_url, _HEARTBEAT_TIMEOUT)
            failure = await self._try(beat, _HEARTBEAT_TIMEOUT)
            # One miss is no fault.
            self.note_outcome(HEARTBEAT, failure.error if failure and missed else "")
            missed = failure is not None
            await asyncio.sleep(settings.heartbeat_every)

    async def _try(self, action: Call, timeout: float) -> NotDelivered | None:
        workers, scope = self._monitor.workers, self._monitor.plan.scope
        try:
            failure: NotDelivered | None = await workers.ask(action, scope, timeout + 5)
        except (Unreadable, OSError) as error:
            return NotDelivered(str(error))
        return failure

    async def _rest(self) -> bool:
        """Returns whether to go on with this config."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(TICK_SECONDS, self._config.refresh.poll / 2)):
                await self._stopping.wait()
        return not self._stopping.is_set() and self._config is self._monitor.plan.scope.config


def where_alerts_go(config: Config) -> str:
    channels = ", ".join(channel.label for channel in config.alert)
    return f"Alerts go to: {channels or 'this log alone, as the config has no [[alert]]'}."
