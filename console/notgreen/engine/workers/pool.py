"""Starts tasks and listens to them from the event loop."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from notgreen.engine.workers.fork_server import ForkServer
from notgreen.engine.workers.progress import Progress
from notgreen.engine.workers.repeats import Received
from notgreen.engine.workers.start_queue import StartQueue, Turn
from notgreen.engine.workers.wire import Reply, Started, Task, Waiting, frame, receive
from notgreen.model.errors import Unreadable
from notgreen.model.platform import has_proc
from notgreen.readings.calls import Call
from notgreen.readings.scope import Scope
from notgreen.text.redaction import Redactor
from notgreen.text.wording import span

LONGEST_READ = 300.0
"""Even a read that keeps computing is overdue after this long."""
_LOOK_SECONDS = 0.25
_TURN_LOOK_SECONDS = 0.05 if has_proc() else _LOOK_SECONDS
"""Without /proc, a read that waits for a core cannot be told from a blocked one so soon."""
_TURN_CPU_SECONDS = 1.0
"""A read that computes for longer goes on beside the others, as a blocked one does."""
_IDLE_SECONDS = 1.0


class Overdue(Struct):
    """The task has been silent for too long. It may still reply."""

    since: float


class _Worker:
    """The engine's end of one fork."""

    def __init__(self, server: ForkServer) -> None:
        self.server = server
        self.connection = server.start()
        self.pid = 0
        """Zero until it has spoken, and once it is known to have ended."""
        self.idle_since = 0.0
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, task: Task) -> None:
        self._streams = self._streams or await asyncio.open_connection(sock=self.connection)
        self._streams[1].write(frame(task))

    async def receive(self) -> Any:
        assert self._streams
        return await receive(self._streams[0])

    def end(self) -> None:
        self.server.arrived(self.connection)
        (self._streams[1].transport.abort if self._streams else self.connection.close)()
        if self.pid:
            self.server.kill(self.pid)


class Workers:
    """A worker takes one read after another. One that is blocked, or computes for long, loses its
    turn, and the reads behind it go to a new worker. So a hung mount hides nothing else."""

    def __init__(self, server: ForkServer, redactor: Redactor) -> None:
        self._server = server
        self.redactor = redactor
        self.starts = StartQueue()
        self._idle: list[_Worker] = []
        self._retiring: asyncio.Task[None] | None = None
        self._imported: dict[str, None] = {}

    def close(self) -> None:
        self._server.close()

    async def run(
        self, task: Task, quiet: float = 0.0, turn: Turn | None = None
    ) -> AsyncGenerator[Reply | Overdue]:
        """Replies until the task ends, and `Overdue` at each look while it is blocked.

        After a reply, `quiet` seconds of silence are expected. Closing this kills the task.
        """
        turn = turn or Turn(self.starts)
        try:
            await turn.called
            answered = False
            while not answered:
                used = bool(task.shares_worker and self._idle)
                worker = self._idle.pop() if used else self._start()
                async with aclosing(self._follow(worker, task, quiet, turn)) as events:
                    async for event in events:
                        answered = True
                        yield event
                if not used:  # else it may have died while idle, or of an earlier read
                    return
        finally:
            turn.end()

    async def _follow(
        self, worker: _Worker, task: Task, quiet: float, turn: Turn
    ) -> AsyncGenerator[Reply | Overdue]:
        incoming, handed_on, received = None, False, Received()
        try:
            if not worker.pid:
                task = replace(task, preload=tuple(self._imported)[worker.server.preloaded :])
                worker.server.preloaded = len(self._imported)
            await worker.send(task)
            progress = Progress(worker.pid or worker.server.pid)
            since, expected, look = time.time(), 0.0, _TURN_LOOK_SECONDS
            while True:
                incoming = incoming or asyncio.ensure_future(worker.receive())
                await asyncio.wait([incoming], timeout=expected or look)
                if not incoming.done():
                    if expected:
                        progress.touch()
                        since, expected = time.time(), 0.0
                    blocked = progress.blocked_for()
                    if blocked > look / 2 or progress.cpu_seconds > _TURN_CPU_SECONDS:
                        turn.end()
                        look = _LOOK_SECONDS
                    longest = max(LONGEST_READ, task.deadline)
                    if blocked > task.deadline or time.time() - since > longest:
                        yield Overdue(since)
                    continue
                message, incoming = incoming.result(), None
                if message is None:
                    worker.pid = 0
                    return
                progress.touch()
                if isinstance(message, Started):
                    worker.server.arrived(worker.connection)
                    worker.pid, progress = message.pid, Progress(message.pid)
                elif isinstance(message, Waiting):
                    if message.stuck:
                        turn.end()
                        yield Overdue(message.since)
                else:
                    received.fill_in(message)
                    self.redactor.learn(message.secrets)
                    self._imported |= dict.fromkeys(message.imported)
                    if handed_on := message.takes_more and len(self._idle) < self.starts.cores:
                        self._keep(worker)
                    turn.charge(message.cpu_seconds)
                    turn.end()
                    since, expected, look = time.time(), quiet, _LOOK_SECONDS
                    yield message
                    if message.takes_more:
                        return
        finally:
            if incoming:
                incoming.cancel()
            if not handed_on:
                worker.end()

    def _keep(self, worker: _Worker) -> None:
        worker.idle_since = time.monotonic()
        self._idle.append(worker)
        if not self._retiring or self._retiring.done():
            self._retiring = asyncio.create_task(self._retire_idle())

    async def _retire_idle(self) -> None:
        """An idle worker holds on to the memory that its reads used."""
        try:
            while self._idle:
                if (left := self._idle[0].idle_since + _IDLE_SECONDS - time.monotonic()) > 0:
                    await asyncio.sleep(left)
                else:
                    self._idle.pop(0).end()
        finally:
            while self._idle:
                self._idle.pop().end()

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

    def _start(self) -> _Worker:
        try:
            return _Worker(self._server)
        except OSError:
            self._server.reap()
            self._server = ForkServer()
            return _Worker(self._server)
