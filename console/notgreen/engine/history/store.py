"""Our SQLite file, which any number of consoles and watchers share."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from notgreen.engine.history.connection import Connection, Stuck
from notgreen.engine.history.connection import StoreError as StoreError
from notgreen.engine.history.masking import mask_tables
from notgreen.engine.history.records import Record
from notgreen.readings.scope import Account
from notgreen.text.redaction import Redactor

T = TypeVar("T")

APPLICATION_ID = 0x6E67726E  # "ngrn"
_TABLES = ("records", "acknowledgements", "attempts", "notes")
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    tuple(
        f"CREATE TABLE {table} (key TEXT PRIMARY KEY, at REAL NOT NULL, body TEXT NOT NULL)"
        for table in _TABLES
    ),
)
"""The statements that lead to each format from the one before. Only ever append to this."""

KEEP_UNSEEN_SECONDS = 90 * 86400.0
MOST_RECORDS = 50_000
MOST_ATTEMPTS = 2_000
_JOINED_AT_ONCE = 50
"""Joining holds several copies of each record, and Python would keep that memory."""


class Store:
    """Each table maps a key to a time and a JSON body. It connects on first use."""

    def __init__(self, path: Path, user: Account) -> None:
        self.path = path
        self._user = user
        self._connection: Connection | None = None
        self._turn = asyncio.Lock()

    async def all(self, table: str, kind: type[T]) -> dict[str, T]:
        """Oldest first."""
        async with self._connected() as connection:
            rows = await connection.execute(f"SELECT key, body FROM {table} ORDER BY at")
        return dict(_decoded(rows, kind))

    async def records_without_samples(self, since: float) -> Iterator[tuple[str, Record]]:
        """Samples are most of a full history, and the timeline needs none."""
        async with self._connected() as connection:
            rows = await connection.execute(
                "SELECT key, json_remove(body, '$.samples') FROM records"
                " WHERE at >= ? AND json_valid(body) ORDER BY at",
                [since],
            )
        return _decoded(rows, Record)

    async def put(self, table: str, key: str, at: float, value: object) -> None:
        """None removes the key."""
        async with self._connected() as connection:
            if value is None:
                await connection.execute(f"DELETE FROM {table} WHERE key = ?", [key])
            else:
                await connection.execute(
                    f"REPLACE INTO {table} VALUES (?, ?, ?)", [key, at, _encoded(value)]
                )

    async def join_records(self, records: Mapping[str, Record]) -> None:
        pairs = list(records.items())
        async with self._connected() as connection:
            for start in range(0, len(pairs), _JOINED_AT_ONCE):
                await _join(connection, dict(pairs[start : start + _JOINED_AT_ONCE]))

    async def prune(self, now: float) -> None:
        async with self._connected() as connection:
            await connection.execute("BEGIN IMMEDIATE")
            for table in ("records", "acknowledgements"):
                old = [now - KEEP_UNSEEN_SECONDS]
                await connection.execute(f"DELETE FROM {table} WHERE at < ?", old)
            for table, most in (("records", MOST_RECORDS), ("attempts", MOST_ATTEMPTS)):
                surplus = f"SELECT key FROM {table} ORDER BY at DESC LIMIT -1 OFFSET {most}"
                await connection.execute(f"DELETE FROM {table} WHERE key IN ({surplus})")
            await connection.execute("COMMIT")

    async def mask(self, redactor: Redactor) -> None:
        async with self._connected() as connection:
            await mask_tables(connection, _TABLES, redactor)

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Connection]:
        async with self._turn:
            try:
                yield self._connection or await self._connect()
            except (OSError, StoreError) as error:
                await self.close()
                cause = getattr(error, "strerror", None) or str(error)
                raise StoreError(f"{self.path}: {cause.lower()}") from None
            except asyncio.CancelledError:
                await self.close()  # which rolls back
                raise

    async def _connect(self) -> Connection:
        self._connection = connection = Connection(self.path, self._user)
        await connection.open()
        await connection.execute("PRAGMA synchronous = NORMAL")
        if await _format(connection) < len(MIGRATIONS):
            await connection.execute("BEGIN IMMEDIATE")
            for statements in MIGRATIONS[await _format(connection) :]:
                for statement in statements:
                    await connection.execute(statement)
            await connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            await connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
            await connection.execute("COMMIT")
        try:
            await connection.execute("PRAGMA journal_mode = WAL")
        except Stuck:
            raise
        except StoreError:  # busy: the next to connect will switch it
            pass
        return connection


async def _join(connection: Connection, records: Mapping[str, Record]) -> None:
    await connection.execute("BEGIN IMMEDIATE")
    rows = await connection.execute(
        "SELECT key, body FROM records WHERE key IN (SELECT value FROM json_each(?))",
        [_encoded(list(records))],
    )
    stored = dict(_decoded(rows, Record))
    joint = ((key, ours.joined(stored.pop(key, ours))) for key, ours in records.items())
    await connection.executemany(
        "REPLACE INTO records VALUES (?, ?, ?)",
        [(key, record.seen, _encoded(record)) for key, record in joint],
    )
    await connection.execute("COMMIT")


async def _format(connection: Connection) -> int:
    ((application, version, tables),) = await connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    )
    if application != APPLICATION_ID and (tables or version):
        raise StoreError("another program's database")
    if version > len(MIGRATIONS):
        raise StoreError(f"format {version} is from a newer notgreen")
    return int(version)


def _encoded(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _decoded(rows: Iterable[Any], kind: type[T]) -> Iterator[tuple[str, T]]:
    decoder = msgspec.json.Decoder(kind)
    for key, body in rows:
        with suppress(msgspec.DecodeError, TypeError):  # one damaged row spoils no other
            yield key, decoder.decode(body)
