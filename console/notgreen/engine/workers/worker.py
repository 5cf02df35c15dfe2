"""What a fork does: one task, with every failure turned into a reply."""

import os
import socket
import sys
import time
import traceback
from collections.abc import Generator, Iterator
from typing import Any

from notgreen.access import tracking
from notgreen.access.sqlite import Changed
from notgreen.engine.workers.read_lock import read_lock
from notgreen.engine.workers.wire import Reply, Started, Task, frame
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.probes import Outcome

_TRIES = 3


def work(task: Task, connection: socket.socket) -> None:
    loaded = set(sys.modules)

    def send(message: object) -> None:
        connection.sendall(frame(message))

    def reply(value: Any = None, error: Exception | None = None) -> None:
        send(
            Reply(
                value=value,
                error=error,
                stamps=tracking.stamps,
                secrets=tracking.secrets,
                imported=frozenset(sys.modules.keys() - loaded),
                cpu_seconds=time.process_time(),
            )
        )

    send(Started(os.getpid()))
    try:
        with read_lock(task.lock, task.scope.user, task.deadline, send):
            value = _call(task)
        values: Iterator[Any] = value if isinstance(value, Generator) else iter([value])
        for item in values:
            if isinstance(item, Outcome):
                for reading in item.readings:
                    reading.place, reading.source = task.scope.place, task.source
                    if task.scope.disguise:
                        reading.offers = task.scope.disguise.offers(reading)
            reply(item)
    except Exception as error:
        reply(error=plain(error))


def _call(task: Task) -> Any:
    for _ in range(_TRIES - 1):
        try:
            return task.call(task.scope)
        except Changed:
            tracking.stamps.clear()
    return task.call(task.scope)


def plain(error: Exception) -> Exception:
    """One of the three errors that the engine knows, with a message for a person."""
    if isinstance(error, Refused):
        return Refused(error.reason, error.command)
    if isinstance(error, Absent):
        return Absent(str(error))
    if isinstance(error, Unreadable):
        return Unreadable(str(error))
    if isinstance(error, RecursionError):  # from 3.14 on, the JSON parser lets such data through
        return Unreadable("its data is nested too deeply")
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return Unreadable(where + error.strerror.lower())
    last = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{os.path.basename(last.filename)}:{last.lineno}"
    return Unreadable(f"unexpected data ({type(error).__name__} at {where}: {error})")
