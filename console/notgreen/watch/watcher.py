"""Follows a box, and sends what there is to say until it has arrived."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec
from msgspec import Struct

from notgreen.config.watch import Alert
from notgreen.engine.history.store import StoreError
from notgreen.engine.monitor import Monitor
from notgreen.engine.watch_status import NOTE, Failure, WatchStatus, channel_row
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import Call, call
from notgreen.watch import channels
from notgreen.watch.alarms import Episodes, news_in
from notgreen.watch.messages import Message, compose

HEARTBEAT = "heartbeat"
_MEMORY_NOTE = "alerts"
_MOST_WAITING = 100
_LONGEST_RETRY = 900.0
_HEARTBEAT_TIMEOUT = 10.0
_STATUS_SECONDS = 20.0
_TICK_SECONDS = 1.0


class Memory(Struct):
    """What a restart must not forget. It is stored."""

    episodes: Episodes = {}
    outbox: dict[str, list[Message]] = {}
    """By channel, oldest first."""


class Watcher:
    def __init__(self, monitor: Monitor, log: Callable[[str], None]) -> None:
        self._monitor = monitor
        self._log = log
        self._config = monitor.plan.scope.config
        self._memory = Memory()
        self._saved = b""
        self._status = WatchStatus(pid=os.getpid(), at=0.0, every=self._status_seconds)
        self._stopping = asyncio.Event()

    @property
    def _status_seconds(self) -> float:
        return min(_STATUS_SECONDS, float(self._config.refresh.poll))

    @property
    def _tick_seconds(self) -> float:
        return min(_TICK_SECONDS, self._config.refresh.poll / 2)

    def stop(self) -> None:
        """A delivery that is under way is finished first, so that it is not sent twice."""
        self._stopping.set()

    async def run(self, each_tick: Callable[[], None]) -> None:
        await self._remember()
        await self._note_status()
        async with asyncio.TaskGroup() as group:
            reading = group.create_task(self._monitor.run(lambda report: None))
            for channel in self._config.alert:
                group.create_task(self._keep_delivering(channel))
            beating = group.create_task(self._keep_beating())
            while await self._rest(self._tick_seconds):
                if not self._monitor.report.reading:
                    self._post_news()
                    await self._save()
                    each_tick()
                if abs(time.time() - self._status.at) >= self._status_seconds:
                    await self._note_status()
            reading.cancel()
            beating.cancel()

    async def leave(self, on_purpose: bool) -> None:
        self._status.stopped = True
        await self._put(NOTE, None if on_purpose else self._status)
        await self._monitor.history.close(time.time())

    async def send(self, channel: Alert, message: Message) -> str:
        """Returns why it did not arrive, or nothing."""
        return await self._try(call(channels.deliver, channel, message), channel.timeout)

    def _post_news(self) -> None:
        report, now = self._monitor.report, time.time()
        for kind, items in news_in(report, self._memory.episodes, self._config.watch, now).items():
            self._log(compose(kind, items, report.host, now).title)
            for channel in self._config.alert:
                # News of a channel's own failure could reach it only once that is over.
                own = channel_row(channel.label).id
                if wanted := [i for i in items if i.verdict in channel.verdicts and i.id != own]:
                    waiting = self._memory.outbox.setdefault(channel.label, [])
                    waiting.append(compose(kind, wanted, report.host, now))
                    del waiting[1 : 1 + max(len(waiting) - _MOST_WAITING, 0)]

    async def _keep_delivering(self, channel: Alert) -> None:
        pause = 0.0
        while await self._rest(pause or self._tick_seconds):
            waiting = self._memory.outbox.get(channel.label)
            if not waiting:
                continue
            await self._save()
            error = await self.send(channel, waiting[0])
            if not error:
                del waiting[0]
                await self._save()
            pause = min(2 * pause or self._config.watch.retry_after, _LONGEST_RETRY) if error else 0
            await self._note_outcome(channel.label, error, len(waiting))

    async def _keep_beating(self) -> None:
        settings, missed = self._config.watch, False
        while settings.heartbeat_url:
            if time.time() - self._monitor.alive_at > self._config.stale_after:
                await asyncio.sleep(min(_TICK_SECONDS, settings.heartbeat_every))
                continue
            beat = call(channels.beat, settings.heartbeat_url, _HEARTBEAT_TIMEOUT)
            error = await self._try(beat, _HEARTBEAT_TIMEOUT)
            await self._note_outcome(HEARTBEAT, error if missed else "", 0)  # one miss is no fault
            missed = bool(error)
            await asyncio.sleep(settings.heartbeat_every)

    async def _try(self, action: Call, timeout: float) -> str:
        try:
            await self._monitor.workers.ask(action, self._monitor.plan.scope, timeout + 5)
        except (Unreadable, OSError) as error:
            return str(error)
        return ""

    async def _rest(self, seconds: float) -> bool:
        """Returns whether to go on."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopping.wait()
        return not self._stopping.is_set()

    async def _note_outcome(self, label: str, error: str, waiting: int) -> None:
        earlier = self._status.failures.pop(label, None)
        if error:
            self._log(f"{label}: not delivered: {error}")
            self._status.failures[label] = Failure(error, waiting)
        if error or earlier:
            await self._note_status()

    async def _note_status(self) -> None:
        self._status.at = time.time()
        self._status.channels = len(self._config.alert)
        await self._put(NOTE, self._status)

    async def _remember(self) -> None:
        history = self._monitor.history
        await history.sync(time.time())
        with suppress(msgspec.ValidationError):
            self._memory = msgspec.convert(history.notes.get(_MEMORY_NOTE, {}), Memory)
        labels = {channel.label for channel in self._config.alert}
        outbox = self._memory.outbox
        self._memory.outbox = {label: outbox[label] for label in labels & outbox.keys()}

    async def _save(self) -> None:
        encoded = msgspec.json.encode(self._memory)
        if encoded != self._saved and await self._put(_MEMORY_NOTE, msgspec.Raw(encoded)):
            self._saved = encoded

    async def _put(self, key: str, value: object) -> bool:
        """Alerts matter more than their record: the report already says that the store fails."""
        try:
            if store := self._monitor.history.store:
                await store.put("notes", key, time.time(), value)
        except StoreError:
            return False
        return True
