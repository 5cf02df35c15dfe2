"""What a fork does: its tasks in turn, with every failure turned into a reply."""

import os
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator
from itertools import islice
from typing import Any

from notgreen.access import tracking
from notgreen.access.sqlite import Changed
from notgreen.engine.workers.read_lock import read_lock
from notgreen.engine.workers.repeats import Sent
from notgreen.engine.workers.wire import Reply, Started, Task, frame, receive_one
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.probes import Outcome

_TRIES = 3
_LIFE_SECONDS = 10.0
"""Whatever a library has cached about the box is never older than this."""
_NOT_WORTH_KEEPING = "genai_prices"
"""It is needed once a day, and would double the size of the fork server."""


def work(task: Task, connection: socket.socket) -> None:
    born, user = time.monotonic(), _identity()

    def is_fit() -> bool:
        """A read may have become another user, or left a thread waiting."""
        young = time.monotonic() - born < _LIFE_SECONDS
        return young and _identity() == user and threading.active_count() == 1

    connection.sendall(frame(Started(os.getpid())))
    while _do(task, connection, is_fit):
        task = receive_one(connection)


def _identity() -> object:
    return os.getuid(), os.geteuid(), os.getgid(), os.getegid(), os.getgroups()


def _do(task: Task, connection: socket.socket, is_fit: Callable[[], bool]) -> bool:
    """Returns whether the engine was told to send another."""
    tracking.start_again()
    loaded, began, cpu_before = len(sys.modules), time.monotonic(), time.process_time()
    sent = Sent()

    def send(message: object) -> None:
        connection.sendall(frame(message))

    def reply(value: Any = None, error: Exception | None = None, last: bool = True) -> bool:
        if isinstance(value, Outcome):
            for reading in value.readings:
                reading.place, reading.source = task.scope.place, task.source
                if task.scope.disguise:
                    reading.offers = task.scope.disguise.offers(reading)
        more = last and task.shares_worker and is_fit()
        whole = Reply(
            value=value,
            error=error,
            stamps=tracking.stamps,
            secrets=tracking.secrets,
            imported=_imported_since(loaded) if task.shares_worker else (),
            seconds=time.monotonic() - began,
            cpu_seconds=time.process_time() - cpu_before,
            takes_more=more,
        )
        send(whole if last else sent.without_repeats(whole))
        return more

    try:
        with read_lock(task.lock, task.scope.user, task.deadline, send):
            value = _call(task)
        if not isinstance(value, Generator):
            return reply(value)
        for item in value:
            reply(item, last=False)
    except Exception as error:
        return reply(error=plain(error))
    return False


def _imported_since(loaded: int) -> tuple[str, ...]:
    new = tuple(name for name, module in islice(sys.modules.items(), loaded, None) if module)
    if _NOT_WORTH_KEEPING in sys.modules:  # which imports more of itself as it is used
        return tuple(name for name in new if name.startswith("notgreen."))
    return new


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
