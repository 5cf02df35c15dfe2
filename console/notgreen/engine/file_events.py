"""Keeps the watcher pointed at the files that the sources have read."""

import asyncio
import pickle
from contextlib import aclosing, suppress

from notgreen.engine.source_tree import SourceTree
from notgreen.engine.workers.pool import Workers
from notgreen.engine.workers.wire import Reply, Task
from notgreen.readings.calls import Call
from notgreen.readings.scope import Scope

_SETTLE_SECONDS = 0.2
_QUIET_SECONDS = 3600.0
_LONGEST_BACK_OFF = 60.0


class FileEvents:
    def __init__(self, tree: SourceTree, workers: Workers, scope: Scope) -> None:
        self._tree = tree
        self._workers = workers
        self._scope = scope
        self._paths: set[str] = set()
        self._task: asyncio.Task[None] | None = None

    def follow_sources(self) -> None:
        sources = self._tree.sources.values()
        if not all(self._paths.issuperset(source.stamps) for source in sources):
            self.stop()
            self._paths = {path for source in sources for path in source.stamps}
            self._task = asyncio.create_task(self._watch(sorted(self._paths)))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _watch(self, paths: list[str]) -> None:
        # Named rather than imported, to keep what it needs out of this process.
        call = Call("notgreen.engine.watcher", "changes", pickle.dumps(((paths,), {})))
        task = Task(call=call, scope=self._scope, deadline=_QUIET_SECONDS)
        pause = _SETTLE_SECONDS
        while True:
            await asyncio.sleep(pause)
            with suppress(OSError):
                async with aclosing(self._workers.run(task, _QUIET_SECONDS)) as events:
                    async for event in events:
                        if not isinstance(event, Reply):
                            break
                        if not event.error:
                            self._tree.files_changed(event.value)
            self._tree.watched.clear()
            pause = min(2 * pause, _LONGEST_BACK_OFF)
