"""Keeps `watch`'s memory in the history file. Alerts matter more than their record, so a file
that is full, damaged or hung holds none up. The report already says that it fails."""

import asyncio
from contextlib import suppress

import msgspec

from notgreen.engine.history.store import Store, StoreError
from notgreen.engine.monitor import Monitor
from notgreen.engine.watch_status import NOTE, WatchStatus
from notgreen.watch.memory import Memory
from notgreen.watch.post import Post

_MEMORY_NOTE = "alerts"
_PATIENCE = 5.0


class Keeper:
    def __init__(self, monitor: Monitor, post: Post) -> None:
        self._monitor = monitor
        self._post = post
        self._recalled = False
        self._saved: dict[str, bytes] = {}
        self._saving: asyncio.Task[None] | None = None
        self._late_at = 0.0
        self._secrets_known = -1

    async def save(self, status: WatchStatus | None) -> None:
        """Saves what has changed. The first save that can do so recalls the earlier run's."""
        await self._finish()
        if self._monitor.history.store and (self._saving is None or self._saving.done()):
            self._late_at = asyncio.get_running_loop().time() + _PATIENCE
            self._saving = asyncio.create_task(self._save(self._monitor.history.store, status))
        await self._finish()

    async def close(self, status: WatchStatus | None) -> None:
        await self.save(status)
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                await self._monitor.history.close(self._monitor.now())

    def mask_secrets(self) -> None:
        """What was stored may hold a secret that was not known as one at the time."""
        redactor = self._monitor.redactor
        if self._secrets_known != len(redactor.secrets):
            self._secrets_known = len(redactor.secrets)
            self._post.memory.mask(redactor)

    async def _finish(self) -> None:
        left = self._late_at - asyncio.get_running_loop().time()
        if self._saving and not self._saving.done() and left > 0:
            await asyncio.wait([self._saving], timeout=left)

    async def _save(self, store: Store, status: WatchStatus | None) -> None:
        with suppress(StoreError):
            if not self._recalled:
                self._recall(await store.all("notes", object))
            memory = self._post.memory
            told = {label: set(keys) for label, keys in memory.told.items()}
            if await self._put(store, _MEMORY_NOTE, memory):
                self._post.told_on_disk = told
            await self._put(store, NOTE, status)

    def _recall(self, notes: dict[str, object]) -> None:
        self._recalled = True
        with suppress(msgspec.ValidationError):
            memory = self._post.memory
            stored = msgspec.convert(notes.get(_MEMORY_NOTE, {}), Memory)
            stored.mask(self._monitor.redactor)
            memory.take_in(stored, self._monitor.plan.scope.config.alert)
            self._post.told_on_disk = {label: set(keys) for label, keys in stored.told.items()}

    async def _put(self, store: Store, key: str, value: object) -> bool:
        """Returns whether it had changed."""
        encoded = msgspec.json.encode(value)
        if encoded == self._saved.get(key):
            return False
        await store.put("notes", key, self._monitor.now(), value and msgspec.Raw(encoded))
        self._saved[key] = encoded
        return True
