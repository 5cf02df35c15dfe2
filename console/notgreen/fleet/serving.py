"""The remote end: streams a box's reports, and passes requests to its own gate."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from notgreen import __version__
from notgreen.fleet import protocol
from notgreen.fleet.protocol import Hello, Pulse, Reply, Request
from notgreen.model.answers import SAVE, memory_row
from notgreen.model.box import Box
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.findings import Finding, Report
from notgreen.model.fixes import Refused
from notgreen.model.panes import PANES


class Server:
    def __init__(self, box: Box, stale_after: Callable[[], float], pulse_every: float) -> None:
        self._box = box
        self._stale_after = stale_after
        self._pulse_every = pulse_every
        self._sent: dict[str, Finding] = {}
        self._answering: dict[int, asyncio.Task[None]] = {}

    async def run(self) -> None:
        """Until standard input closes."""
        _send(Hello(protocol.PROTOCOL, __version__, self._box.read_only, protocol.OPS, PANES))
        jobs = [self._box.run(self._update), self._pulse(), self._listen()]
        tasks = [asyncio.create_task(job) for job in jobs]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in (*tasks, *self._answering.values()):
            task.cancel()
        await asyncio.wait(tasks)
        done.pop().result()

    def _update(self, report: Report) -> None:
        earlier, self._sent = self._sent, {row.id: row for row in report.findings}
        changed = [row for row in report.findings if earlier.get(row.id) != row]
        gone = list(earlier.keys() - self._sent.keys())
        _send(protocol.update_of(replace(report, findings=changed), gone))

    async def _pulse(self) -> None:
        started = time.time()
        while True:
            await asyncio.sleep(self._pulse_every)
            _send(Pulse(stale=time.time() - (self._box.alive_at or started) > self._stale_after()))

    async def _listen(self) -> None:
        reader = asyncio.StreamReader(limit=protocol.LONGEST_LINE)
        try:
            await asyncio.get_running_loop().connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(reader), sys.stdin
            )
        except ValueError:  # a plain file: nobody is there to ask anything
            return
        while text := await reader.readline():
            with suppress(msgspec.DecodeError):
                self._take(msgspec.json.decode(text, type=Request))

    def _take(self, request: Request) -> None:
        if request.op != "cancel":
            task = self._answering[request.id] = asyncio.create_task(self._answer(request))
            task.add_done_callback(lambda _: self._answering.pop(request.id, None))
        elif request.id in self._answering:
            self._answering[request.id].cancel()

    async def _answer(self, request: Request) -> None:
        end = Reply(id=request.id, end=True)
        try:
            async for value in self._values(request):
                _send(protocol.reply_of(request, value))
        except (Refused, Unreadable, Absent) as error:
            end.error, end.command = str(error), getattr(error, "command", "")
        _send(end)

    async def _values(self, request: Request) -> AsyncIterator[object]:
        box = self._box
        match request.op:
            case "refresh":
                box.refresh(request.deep)
            case "audit":
                yield await box.audit()
            case "events":
                yield await box.events(request.since)
            case "why":
                async for reply in box.why(request.text):
                    yield reply
            case "logs":
                yield await box.logs(self._row(request))
            case "page":
                agents = (agent for agent in box.report.agents if agent.id == request.finding)
                holder = next(agents, None) or self._row(request)
                yield await box.page(holder, request.kind, request.text)
            case "acknowledge":
                await box.acknowledge(self._row(request), request.text, request.seconds)
            case "ignore":
                await box.ignore(self._row(request), request.text)
            case "preview":
                yield await box.preview(self._row(request), request.fix, request.options)
            case "fix" if request.previewed:
                row = self._row(request)
                async for attempt in box.fix(row, request.fix, request.options, request.previewed):
                    yield attempt

    def _row(self, request: Request) -> Finding:
        if request.fix == SAVE:
            return memory_row(request.finding)
        if request.finding not in self._sent:
            raise Refused("That row is no longer there.")
        return self._sent[request.finding]


def _send(message: object) -> None:
    sys.stdout.buffer.write(protocol.line(message))
    sys.stdout.buffer.flush()
