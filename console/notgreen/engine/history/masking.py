"""Masks what was stored before it was known to be a secret. Every record is kept."""

import json
from contextlib import suppress
from typing import Any

import msgspec

from notgreen.engine.history.connection import Connection, StoreError
from notgreen.engine.history.records import Record
from notgreen.text.redaction import Redactor

# Samples are most of the file, and hold only numbers.
_WORDS = "CASE WHEN json_valid(body) THEN json_remove(body, '$.samples') ELSE '' END"


async def mask_tables(connection: Connection, tables: tuple[str, ...], redactor: Redactor) -> None:
    suspects = [
        (table, key)
        for table in tables
        for key, words in await connection.execute(f"SELECT key, {_WORDS} FROM {table}")
        if _holds_a_secret(str(key), words, redactor)
    ]
    if not suspects:
        return
    await connection.execute("PRAGMA secure_delete = ON")
    await connection.execute("BEGIN IMMEDIATE")
    for table, key in suspects:
        await _rewrite(connection, table, key, redactor)
    await connection.execute("COMMIT")
    with suppress(StoreError):  # earlier copies lie in free pages and in the log
        await connection.execute("VACUUM")
        await connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _holds_a_secret(key: str, words: str, redactor: Redactor) -> bool:
    if _masked_key(key, redactor) != key:
        return True
    if redactor.text(words) == words:
        return False
    body = json.loads(words)
    return bool(_masked(body, redactor) != body)


async def _rewrite(connection: Connection, table: str, key: str, redactor: Redactor) -> None:
    query = f"SELECT at, body FROM {table} WHERE key = ?"
    new_key = _masked_key(key, redactor)
    for at, body in await connection.execute(query, [key]):
        with suppress(ValueError):
            body = json.dumps(_masked(json.loads(body), redactor))
        others = await connection.execute(query, [new_key]) if new_key != key else []
        for other_at, other in others:
            if table == "records":
                body = _joined(body, other)
            elif other_at > at:
                body = other
            at = max(at, other_at)
        await connection.execute(f"DELETE FROM {table} WHERE key = ?", [key])
        await connection.execute(f"REPLACE INTO {table} VALUES (?, ?, ?)", [new_key, at, body])


def _joined(body: str, other: str) -> str:
    with suppress(msgspec.DecodeError):
        first, second = (msgspec.json.decode(each, type=Record) for each in (body, other))
        return msgspec.json.encode(second.joined(first)).decode()
    return body


def _masked_key(key: str, redactor: Redactor) -> str:
    """Only a finding's id: the name of a field or a note must stay, whatever the passwords are."""
    return redactor.text(key) if "/" in key else key


def _masked(value: Any, redactor: Redactor) -> Any:
    if isinstance(value, dict):
        return {_masked_key(key, redactor): _masked(item, redactor) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, redactor) for item in value]
    return redactor.text(value) if isinstance(value, str) else value
