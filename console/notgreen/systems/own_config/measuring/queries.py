"""Runs a user's query so that it can neither write nor outstay its time."""

import re
import shlex
import sqlite3
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Any, cast

from msgspec import Struct

from notgreen.access import tracking
from notgreen.access.accounts import acting_as
from notgreen.access.sqlite import database
from notgreen.access.variables import expanded
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Account
from notgreen.text.wording import one_line

MAX_ROWS = 2_000_000
_STEPS_BETWEEN_LOOKS = 10_000
# libpq would take a part of such a password for the host or port, and name it in its errors.
_UNESCAPED_PASSWORD = re.compile(r"\w+://[^/@?]*[/@][^?]*@")


class Rows(Struct):
    rows: list[tuple[Any, ...]]
    origin: str
    command: str


def from_sqlite(path: Path, query: str, timeout: float) -> Rows:
    deadline = time.monotonic() + timeout
    with database(path) as store:
        connection = store.connection
        # A read-only connection may still ATTACH, or VACUUM INTO, a new file.
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.execute("PRAGMA query_only = ON")
        connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_LOOKS)
        try:
            rows = _limited(connection.execute(query), str(path))
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname == "SQLITE_INTERRUPT":
                raise Unreadable(f"{path}: the query did not finish in {timeout:g}s") from None
            if error.sqlite_errorname in ("SQLITE_ERROR", "SQLITE_READONLY"):
                raise Unreadable(f"{path}: the query was refused: {error}") from None
            raise
    return Rows(rows, str(path), shlex.join(["sqlite3", "-readonly", str(path), query.strip()]))


def from_postgres(written: str, query: str, timeout: float, user: Account) -> Rows:
    try:
        import psycopg
        from psycopg.conninfo import conninfo_to_dict, make_conninfo
    except ImportError:
        raise Unreadable("PostgreSQL needs an extra: pip install 'notgreen[postgres]'") from None
    dsn = expanded(written)
    if _UNESCAPED_PASSWORD.match(dsn):
        raise Unreadable("postgres: write an @ or / in the password as %40 or %2F")
    try:
        settings = conninfo_to_dict(dsn)
    except psycopg.Error:  # its message quotes the string, password and all
        raise Unreadable("postgres: not a valid connection string or URI") from None
    tracking.hide(str(value) for key, value in settings.items() if key.endswith("password"))
    public = {key: value for key, value in settings.items() if not key.endswith("password")}
    shown = make_conninfo("", **public)
    origin = f"PostgreSQL ({shown})"
    try:
        with acting_as(user):  # under sudo, peer authentication must see the calling user
            connection = psycopg.connect(dsn, connect_timeout=ceil(timeout))
        with closing(connection):  # never committed
            connection.read_only = True
            limit = f"{ceil(timeout * 1000)}ms"
            connection.execute("SELECT set_config('statement_timeout', %s, true)", [limit])
            # Streaming takes one statement only, so a COMMIT cannot lead to a second.
            results = cast(Generator[Sequence[Any]], connection.cursor().stream(query.encode()))
            with closing(results) as stream:
                rows = _limited(stream, origin)
    except psycopg.errors.QueryCanceled:
        raise Unreadable(f"{origin}: the query did not finish in {timeout:g}s") from None
    except psycopg.Error as error:
        cause = str(error).partition("\n")[0].rpartition("failed: ")[2]
        raise Unreadable(f"{origin}: {one_line(cause)}") from None
    return Rows(rows, origin, shlex.join(["psql", "-XAt", "-d", shown, "-c", query.strip()]))


def _limited(rows: Iterable[Sequence[Any]], origin: str) -> list[tuple[Any, ...]]:
    taken = [tuple(row) for row in islice(rows, MAX_ROWS + 1)]
    if len(taken) > MAX_ROWS:
        raise Unreadable(f"{origin}: over the limit of {MAX_ROWS:,} rows")
    return taken
