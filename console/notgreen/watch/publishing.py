"""Serves the metrics and keeps the textfile fresh. Neither can hold up an alert, or end `watch`."""

import asyncio
import os
from collections.abc import Callable
from contextlib import aclosing, suppress
from pathlib import Path
from socketserver import BaseServer

from prometheus_client import generate_latest, start_http_server

from notgreen.config.watch import listen_address
from notgreen.engine.monitor import Monitor
from notgreen.engine.workers.pool import Overdue
from notgreen.engine.workers.wire import Task
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.readings.watch import LISTENER, TEXTFILE
from notgreen.watch.metrics import registry

_RETRY_SECONDS = 5.0
_WRITE_SECONDS = 1.0
_DEADLINE = 5.0


class Publisher:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._note: Callable[[str, str], None] = lambda label, error: None
        self._errors: dict[str, str] = {}
        most_series = monitor.plan.scope.config.watch.most_series
        self._metrics = registry(lambda: monitor.report, most_series)
        self._server: BaseServer | None = None
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self, listen: str, textfile: Path | None) -> None:
        """Returns once each has been tried."""
        if listen and not self._listen(listen):
            self._tasks.append(asyncio.create_task(self._keep_trying(listen)))
        if textfile:
            tried = asyncio.Event()
            self._tasks.append(asyncio.create_task(self._keep_writing(textfile, tried)))
            await tried.wait()

    def report_to(self, note: Callable[[str, str], None]) -> None:
        """It is told what is wrong with the listener or the textfile, and each change in that."""
        self._note = note
        for label, error in self._errors.items():
            note(label, error)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._server:
            await asyncio.to_thread(self._server.shutdown)
            self._server.server_close()

    def _listen(self, listen: str) -> bool:
        host, port = listen_address(listen)
        try:
            self._server, _ = start_http_server(port, host, self._metrics)
        except OSError as error:
            self._report(LISTENER, f"{listen}: {error.strerror}")
            return False
        self._report(LISTENER, "")
        return True

    async def _keep_trying(self, listen: str) -> None:
        """At boot the port may be busy for a moment, or the address not yet up."""
        while not self._listen(listen):
            await asyncio.sleep(_RETRY_SECONDS)

    async def _keep_writing(self, path: Path, tried: asyncio.Event) -> None:
        written = None
        while True:
            if (report := self._monitor.report) is not written:
                error = await self._write(path, tried)
                self._report(TEXTFILE, error)
                written = None if error else report
                tried.set()
            await asyncio.sleep(_WRITE_SECONDS if written else _RETRY_SECONDS)

    async def _write(self, path: Path, tried: asyncio.Event) -> str:
        """A write that hangs is waited for, so that no second one piles up behind it."""
        task = Task(
            call=call(write_textfile, path, generate_latest(self._metrics)),
            scope=self._monitor.plan.scope,
            lock=f"textfile {path}",
            deadline=_DEADLINE,
        )
        try:
            async with aclosing(self._monitor.workers.run(task)) as events:
                async for event in events:
                    if not isinstance(event, Overdue):
                        return str(event.error or "")
                    self._report(TEXTFILE, f"{path}: its folder does not answer")
                    tried.set()
        except OSError as error:
            return str(error)
        return "the worker died"

    def _report(self, label: str, error: str) -> None:
        error = self._monitor.redactor.text(error)
        if error != self._errors.get(label, ""):
            self._errors[label] = error
            self._note(label, error)


def write_textfile(scope: Scope, path: Path, text: bytes) -> None:
    """Whole or not at all, and readable by a collector that runs as another user."""
    temporary = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        temporary.write_bytes(text)
        temporary.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary.unlink()
        raise Unreadable(f"{path}: {error.strerror}") from None
