"""The process that holds our SQLite file open, and runs the statements that it is sent.

It imports next to nothing, to start fast and stay small.
"""

import os
import pickle
import socket
import sqlite3
import stat
import struct
from contextlib import closing, suppress
from typing import Any

_HEADER = struct.Struct("!Q")
_BUSY_SECONDS = 2.0


def main() -> None:
    with socket.socket(fileno=0).makefile("rwb") as engine:

        def receive() -> Any:
            return pickle.loads(engine.read(_HEADER.unpack(engine.read(_HEADER.size))[0]))

        def send(rows: object, error: Exception | None = None) -> None:
            cause = getattr(error, "strerror", None) or str(error or "")
            body = pickle.dumps((rows, cause))
            engine.write(_HEADER.pack(len(body)) + body)
            engine.flush()

        try:
            connection = _connect(*receive())
        except (sqlite3.Error, OSError) as error:
            return send([], error)
        with closing(connection):
            send([])
            while True:
                statement, each = receive()
                try:
                    send([row for values in each for row in connection.execute(statement, values)])
                except sqlite3.Error as error:
                    send([], error)


def _connect(path: str, pickled_user: bytes) -> sqlite3.Connection:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError("not a regular file")
    except FileNotFoundError:
        from pathlib import Path

        from notgreen.access.accounts import open_private

        os.close(open_private(Path(path), os.O_RDWR, pickle.loads(pickled_user)))
    return sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)


if __name__ == "__main__":
    with suppress(struct.error, OSError):  # the engine has closed its end
        main()
