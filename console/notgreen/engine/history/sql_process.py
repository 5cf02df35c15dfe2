"""The process that holds our SQLite file open, and runs the statements that it is sent.

It runs as a script, without site-packages, and imports next to nothing. That halves its memory.
"""

import marshal
import os
import sqlite3
import stat
import sys

_HEADER = 8
_BUSY_SECONDS = 2.0


def main(path: str, pickled_user: str) -> None:
    try:
        connection = _connect(path, pickled_user)
    except (sqlite3.Error, OSError) as error:
        return _send([], error)
    try:
        _send([])
        with open(0, "rb") as engine:
            while length := int.from_bytes(engine.read(_HEADER)):
                statement, each = marshal.loads(engine.read(length))
                try:
                    _send([row for values in each for row in connection.execute(statement, values)])
                except sqlite3.Error as error:
                    _send([], error)
    finally:
        connection.close()


def _send(rows: list[object], error: Exception | None = None) -> None:
    body = marshal.dumps((rows, getattr(error, "strerror", None) or str(error or "")))
    with open(0, "wb", closefd=False) as engine:
        engine.write(len(body).to_bytes(_HEADER) + body)


def _connect(path: str, pickled_user: str) -> sqlite3.Connection:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError("not a regular file")
    except FileNotFoundError:
        _create(path, pickled_user)
        os.execv(sys.executable, sys.orig_argv)  # to let go of what that imported
    return sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)


def _create(path: str, pickled_user: str) -> None:
    import pickle
    import site
    from pathlib import Path

    site.main()
    from notgreen.access.accounts import open_private

    os.close(open_private(Path(path), os.O_RDWR, pickle.loads(bytes.fromhex(pickled_user))))


if __name__ == "__main__":
    main(*sys.argv[1:])
