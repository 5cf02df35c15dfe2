"""Starts tasks and listens to them from the event loop."""

import asyncio
import socket
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from msgspec import Struct

from notgreen.engine.workers.fork_server import ForkServer
from notgreen.engine.workers.progress import Progress
from notgreen.engine.workers.start_queue import StartQueue
from notgreen.engine.workers.wire import Reply, Started, Task, Waiting, frame, receive
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import Call
from notgreen.readings.scope import Scope
from notgreen.text.redaction import Redactor
from notgreen.text.wording import span

LONGEST_READ = 300.0
"""Even a read that keeps computing is overdue after this long."""
_LOOK_SECONDS = 0.25


class Overdue(Struct):
    """The task has been silent for too long. It may still reply."""

    since: float


class Workers:
    def __init__(self, server: ForkServer, redactor: Redactor) -> None:
        self._server = server
        self.redactor = redactor
        self.starts = StartQueue()

    def close(self) -> None:
        self._server.close()

    async def run(self, task: Task, quiet: float = 0.0) -> AsyncGenerator[Reply | Overdue]:
        """Replies until the task ends, and `Overdue` at each look while it is blocked.

        After a reply, `quiet` seconds of silence are expected. Closing this kills the task.
        """
        # What a person asked for goes first, then the reads that lead to rows rather than to more.
        make_way = await self.starts.take(min(task.source.count("/"), 1) if task.source else 2)
        connection, server = self._start(), self._server
        reader, writer = await asyncio.open_connection(sock=connection)
        writer.write(frame(task))
        pid, progress = 0, Progress(server.pid)
        since, expected = time.time(), 0.0
        incoming = asyncio.ensure_future(receive(reader))
        try:
            while True:
                await asyncio.wait([incoming], timeout=expected or _LOOK_SECONDS)
                if not incoming.done():
                    if expected:
                        progress.touch()
                        since, expected = time.time(), 0.0
                    blocked = progress.blocked_for() > task.deadline
                    if blocked or time.time() - since > max(LONGEST_READ, task.deadline):
                        yield Overdue(since)
                    continue
                message = incoming.result()
                if message is None:
                    pid = 0
                    return
                incoming = asyncio.ensure_future(receive(reader))
                progress.touch()
                if isinstance(message, Started):
                    server.arrived(connection)
                    pid, progress = message.pid, Progress(message.pid)
                elif isinstance(message, Waiting):
                    if message.stuck:
                        yield Overdue(message.since)
                else:
                    make_way()
                    self.redactor.learn(message.secrets)
                    since, expected = time.time(), quiet
                    yield message
        finally:
            incoming.cancel()
            server.arrived(connection)
            writer.close()
            if pid:
                server.kill(pid)

    async def stream(
        self, call: Call, scope: Scope, deadline: float, redact: bool = True
    ) -> AsyncGenerator[Any]:
        """What a call yields, redacted. Raises what it raises, or `Unreadable` if it blocks."""
        async with aclosing(self.run(Task(call=call, scope=scope, deadline=deadline))) as events:
            async for event in events:
                if isinstance(event, Overdue):
                    raise Unreadable(f"no answer in {span(time.time() - event.since)}")
                if event.error:
                    raise type(event.error)(*self.redactor.clean(event.error.args))
                yield self.redactor.clean(event.value) if redact else event.value

    async def ask(self, call: Call, scope: Scope, deadline: float, redact: bool = True) -> Any:
        """What a call returns, on the terms of `stream`."""
        async with aclosing(self.stream(call, scope, deadline, redact)) as values:
            async for value in values:
                return value
        raise Unreadable("the worker died")

    def _start(self) -> socket.socket:
        try:
            return self._server.start()
        except OSError:
            self._server.reap()
            self._server = ForkServer()
            return self._server.start()
