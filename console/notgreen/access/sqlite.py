"""Opens a watched database without creating, changing or holding up anything."""

import sqlite3
import stat
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from notgreen.access import files, tracking
from notgreen.model.errors import Unreadable

BUSY_SECONDS = 1.5
_WAL_FORMAT = b"\x02\x02"


class Changed(Unreadable):
    """A writer came while we read. The worker tries again."""


class Database:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self.connection = connection

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[sqlite3.Row]:
        """Fetched whole, so that the read lock is gone on return."""
        return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def tables(self) -> set[str]:
        return {row[0] for row in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def columns(self, table: str) -> set[str]:
        return {row[0] for row in self.rows("SELECT name FROM pragma_table_info(?)", [table])}


@contextmanager
def database(path: Path) -> Iterator[Database]:
    """Any SQLite error in the block becomes `Unreadable`. So does a missing file: where that is
    no fault, ask `files.exists` first."""
    found = files.status(path)
    if found is None:
        raise Unreadable(f"{path}: no such database")
    real = path.resolve()
    wal = real.with_name(real.name + "-wal")
    tracking.watch(wal)
    for side in (wal, real.with_name(real.name + "-journal")):
        if (side_status := files.status(side, watch=False)) and not stat.S_ISREG(
            side_status.st_mode
        ):
            raise Unreadable(f"{side}: not a regular file")
    with files.opened(real) as file:
        in_wal_mode = file.read(20)[18:] == _WAL_FORMAT
    # With no -wal nobody has it open. A plain read-only open would create the side files, as
    # ours rather than their owner's, and fails in a folder that we cannot write.
    at_rest = in_wal_mode and not wal.exists()
    before = tracking.stamp(real)
    uri = f"{real.as_uri()}?mode=ro{'&immutable=1' if at_rest else ''}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda raw: raw.decode("utf-8", "replace")
            yield Database(path, connection)
    except sqlite3.Error as error:
        if not at_rest or tracking.stamp(real) == before:
            raise Unreadable(f"{path}: {_cause(error)}") from None
    if at_rest and tracking.stamp(real) != before:
        raise Changed(f"{path}: kept changing while it was read")


def _cause(error: sqlite3.Error) -> str:
    message = str(error)
    if message.startswith("no such"):
        return f"unknown format ({message})"
    if "malformed" in message or "not a database" in message:
        return f"corrupt ({message})"
    return message
