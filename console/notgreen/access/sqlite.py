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
_NO_SUCH_KEY = "No item with that key"
"""What a row of `SELECT *` says when it is asked for a column that it lacks."""


class Changed(Unreadable):
    """A writer came while we read. The worker tries again."""


class Corrupt(Unreadable):
    """SQLite found the file damaged, or to be no database at all."""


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
def database(path: Path, *, lock: bool = True) -> Iterator[Database]:
    """Any SQLite error in the block becomes `Unreadable`. So does a missing file: where that is
    no fault, ask `files.exists` first.

    Outside WAL mode a reader holds up every writer. A long read passes `lock=False`, and gets
    `Changed` if a writer came.
    """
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
    at_rest = (in_wal_mode or not lock) and not wal.exists()
    before = tracking.stamp(real)
    journal = None if lock else files.status(real.with_name(real.name + "-journal"), watch=False)
    if journal and journal.st_size:
        raise Changed(f"{path}: a write is under way")
    uri = f"{real.as_uri()}?mode=ro{'&immutable=1' if at_rest else ''}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda raw: raw.decode("utf-8", "replace")
            yield Database(path, connection)
    except IndexError as error:
        if str(error) != _NO_SUCH_KEY:
            raise
        raise Unreadable(f"{path}: unknown format (a column is missing)") from None
    except sqlite3.Error as error:
        if not at_rest or tracking.stamp(real) == before:
            cause = _cause(error)
            kind = Corrupt if cause.startswith("corrupt") else Unreadable
            raise kind(f"{path}: {cause}") from None
    if at_rest and tracking.stamp(real) != before:
        raise Changed(f"{path}: kept changing while it was read")


def _cause(error: sqlite3.Error) -> str:
    message = str(error)
    # A schema that is written for a newer SQLite than ours is called malformed too.
    if message.startswith("no such") or "unknown table option" in message:
        return f"unknown format ({message})"
    if "malformed" in message or "not a database" in message:
        return f"corrupt ({message})"
    return message
