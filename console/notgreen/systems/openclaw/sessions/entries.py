"""The entry that OpenClaw keeps for each session key."""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import shaped
from notgreen.model.errors import Unreadable
from notgreen.systems.openclaw.sessions.store import Store

T = TypeVar("T")
_PAGE = 200


class Stored(Struct, kw_only=True, rename="camel"):
    """Only the fields named are decoded: most of an entry's 5 to 15 kB is of no use here."""


class SystemPrompt(Stored):
    chars: int = 0
    project_context_chars: int = 0


class Tools(Stored):
    schema_chars: int = 0


class PromptReport(Stored):
    system_prompt: SystemPrompt | None = None
    tools: Tools | None = None


class Flush(Stored):
    compaction_count: int | None = None


class Snapshot(Stored):
    session_id: str | None = None
    session_file: str | None = None


class Checkpoint(Stored):
    reason: str | None = None
    pre_compaction: Snapshot | None = None
    post_compaction: Snapshot | None = None


class Entry(Stored):
    session_id: str | None = None
    session_file: str | None = None
    updated_at: float | None = None
    session_started_at: float | None = None
    archived_at: float | None = None
    status: str | None = None
    parent_session_key: str | None = None
    model: str | None = None
    """The last one used or tried, which is not a pin."""
    model_provider: str | None = None
    model_override: str | None = None
    provider_override: str | None = None
    model_override_source: str | None = None
    total_tokens: float | None = None
    total_tokens_fresh: bool | None = None
    total_tokens_version: int | None = None
    context_tokens: float | None = None
    compaction_count: int | None = None
    compaction_checkpoints: list[Checkpoint] | None = None
    memory_flush: Flush | None = None
    memory_flush_compaction_count: int | None = None
    usage_family_session_ids: list[str] | None = None
    system_prompt_report: PromptReport | None = None


def decoded(text: Any, kind: type[T], origin: str) -> T:
    """JSON text as `kind`, or `Unreadable`."""
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeError, TypeError, RecursionError):
        # Half a surrogate pair needs the slower parser, which also names the fault better.
        raw = (
            bytes(text).decode("utf-8", "replace")
            if isinstance(text, bytes | msgspec.Raw)
            else text
        )
        return shaped(files.parse_json(raw, origin), kind, origin)


def read_entries(store: Store) -> dict[str, Entry | Unreadable]:
    return read_entries_as(store, Entry)


def read_entries_as(store: Store, kind: type[T]) -> dict[str, T | Unreadable]:
    """By session key. A damaged entry stands as its error, beside its healthy neighbours."""
    entries: dict[str, T | Unreadable] = {}
    for key, value in _from_database(store) if store.db else _from_index(store):
        try:
            if isinstance(value, str | bytes | msgspec.Raw):
                entries[key] = decoded(value, kind, "its entry")
            else:
                entries[key] = shaped(value, kind, "its entry")
        except Unreadable as error:
            entries[key] = error
    return entries


def _from_database(store: Store) -> Iterator[tuple[str, Any]]:
    # A deleted session whose history is retained leaves a node with an empty entry.
    query = """SELECT rowid, session_key, entry_json FROM session_nodes
        WHERE rowid > ? AND entry_json IS NOT '{}' ORDER BY rowid LIMIT ?"""
    after = -1
    while store.db and (rows := store.db.rows(query, [after, _PAGE])):
        yield from ((str(row[1]), row[2]) for row in rows)
        after = rows[-1][0]


def _from_index(store: Store) -> Iterator[tuple[str, Any]]:
    raw = files.read_bytes(store.path) or b""
    try:
        yield from msgspec.json.decode(raw, type=dict[str, msgspec.Raw]).items()
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        parsed = files.parse_json(raw.decode("utf-8-sig", "replace"), str(store.path))
        if not isinstance(parsed, dict):
            raise Unreadable(f"{store.path}: unknown format: not an object") from None
        yield from parsed.items()
