"""A connection to our SQLite file, through a process of its own.

The file may lie on a mount that hangs. A thread that waits there would keep us from exiting.
"""

import asyncio
import marshal
import pickle
import socket
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from notgreen.access.stuck import HUNG, is_stuck, note_stuck
from notgreen.engine.workers.progress import Progress
from notgreen.engine.workers.wire import frame, receive
from notgreen.readings.scope import Account

_SCRIPT = Path(__file__).with_name("sql_process.py")
_BLOCKED_SECONDS = 3.0
_LOOK_SECONDS = 0.25


class StoreError(Exception):
    """The file cannot be used at present. It is left as it is."""


class Stuck(StoreError):
    def __init__(self) -> None:
        super().__init__(HUNG)


class Connection:
    def __init__(self, path: Path, user: Account) -> None:
        self._path, self._user = path, user
        self._waiting = False
        if is_stuck(path, user):
            raise Stuck
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-S", _SCRIPT, path, pickle.dumps(user).hex()],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
        self._writer: asyncio.StreamWriter | None = None

    async def open(self) -> None:
        self._reader, self._writer = await asyncio.open_connection(sock=self._socket)
        await self._rows()

    async def execute(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        return await self._ask((statement, [values]))

    async def executemany(self, statement: str, each: Iterable[Sequence[object]]) -> None:
        await self._ask((statement, list(each)))

    async def close(self) -> None:
        """What was not committed is rolled back."""
        try:
            if self._writer and not self._waiting:
                with suppress(StoreError, OSError):
                    self._writer.write_eof()
                    await self._next()  # its end, by which the file is complete
        finally:
            self._process.kill()
            (self._writer.transport.abort if self._writer else self._socket.close)()
            asyncio.get_running_loop().call_later(2, self._process.poll)

    async def _ask(self, message: Any) -> list[Any]:
        assert self._writer
        self._writer.write(frame(message, marshal.dumps))
        return await self._rows()

    async def _rows(self) -> list[Any]:
        rows, error = await self._next() or ([], "the process that writes it has died")
        if error:
            raise StoreError(error)
        return list(rows)

    async def _next(self) -> Any:
        self._waiting = True
        progress = Progress(self._process.pid)
        incoming = asyncio.ensure_future(receive(self._reader, marshal.loads))
        try:
            while not (await asyncio.wait([incoming], timeout=_LOOK_SECONDS))[0]:
                if progress.blocked_for() > _BLOCKED_SECONDS:
                    note_stuck(self._path, self._user, self._process.pid)
                    raise Stuck
        finally:
            incoming.cancel()
        self._waiting = False
        return incoming.result()
