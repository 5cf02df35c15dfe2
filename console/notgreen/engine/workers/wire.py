"""The messages between the engine and its own forks."""

import pickle
import socket
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from notgreen.access.tracking import Stamp
from notgreen.readings.calls import Call
from notgreen.readings.scope import Scope

if TYPE_CHECKING:
    from asyncio import StreamReader

HEADER = struct.Struct("!Q")


class Task(Struct, kw_only=True):
    call: Call
    scope: Scope
    source: str = ""
    lock: str = ""
    """Reads with the same lock never run side by side, in any notgreen of this user."""
    deadline: float = 0.0
    shares_worker: bool = False
    """It answers once, and other reads may run in the same process before and after it."""
    preload: tuple[str, ...] = ()
    """Modules that reads have imported, for the fork server to import once and for all. Their order
    matters, since a module may keep a later one from importing what it does not need."""


class Started(Struct):
    pid: int


class Waiting(Struct):
    """Another process has the same read under way. `stuck` if that one is overdue."""

    since: float
    stuck: bool


class Reply(Struct, kw_only=True):
    value: Any = None
    order: list[int] | None = None
    """From a resident, whose `value` then holds only the new readings. It gives each reading's
    place among those of the last outcome, followed by the new ones."""
    error: Exception | None = None
    stamps: dict[str, Stamp] = {}
    secrets: set[str] = set()
    imported: tuple[str, ...] = ()
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    takes_more: bool = False
    """The worker now waits for another task."""


def frame(message: object, pack: Callable[[Any], bytes] = pickle.dumps) -> bytes:
    body = pack(message)
    return HEADER.pack(len(body)) + body


async def receive(reader: "StreamReader", unpack: Callable[[bytes], Any] = pickle.loads) -> Any:
    """The next message, or None once the other end has closed."""
    try:
        (length,) = HEADER.unpack(await reader.readexactly(HEADER.size))
        return unpack(await reader.readexactly(length))
    except (EOFError, OSError):
        return None


def receive_one(connection: socket.socket) -> Any:
    (length,) = HEADER.unpack(receive_exactly(connection, HEADER.size))
    return pickle.loads(receive_exactly(connection, length))


def receive_exactly(connection: socket.socket, length: int) -> bytes:
    received = bytearray()
    while len(received) < length:
        if not (chunk := connection.recv(length - len(received))):
            raise EOFError
        received += chunk
    return bytes(received)
