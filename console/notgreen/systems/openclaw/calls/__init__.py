"""An agent's model calls, from every transcript that it has: current, earlier and archived."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from notgreen.access import files, tracking
from notgreen.access.remembered import digest
from notgreen.model.errors import Absent
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.calls.events import bookmark_for, call_in
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions import transcripts
from notgreen.systems.openclaw.sessions.store import Store, open_store
from notgreen.systems.openclaw.sessions.transcripts import ARCHIVE_NAME, Transcript
from notgreen.toolkit.spend.book import Bookmark
from notgreen.toolkit.spend.events import amount, name_in
from notgreen.toolkit.spend.file_log import read_file
from notgreen.toolkit.spend.ledger import Calls, Ledger


def model_calls(scope: Scope, install: Install, agent: Agent) -> Calls:
    """Raises `Unreadable` if the store is. An agent that has never had a session has no calls."""
    ledger = Ledger(scope, agent.folder, partial(call_in, secrets=install.secrets))
    with suppress(Absent), open_store(scope, install, agent) as store:
        _read_table(ledger, store)
        _read_stored_archives(ledger, store)
        _read_folder(ledger, store)
    return ledger.close()


class TableLog:
    first_step = 64

    def __init__(self, store: Store, session_id: str, last: int, generation: object) -> None:
        self._rows = partial(transcripts.table_lines, store, session_id)
        self._generation = generation
        self.end = last + 1

    def lines(self, position: int) -> Iterator[tuple[bytes, int | None]]:
        return ((line, seq + 1) for seq, line in self._rows(position))

    def check(self, position: int) -> str:
        return digest(ascii((self._generation, next(self._rows(position - 1, page=1), None))))


def _read_table(ledger: Ledger, store: Store) -> None:
    if not (db := store.db):
        return
    generations = _rows(store, "transcript_rewrite_watermarks", "session_id, generation")
    rewritten = {row[0]: row[1] for row in generations}
    # One step in the index for each session, however long it is.
    query = """SELECT id, key, seq, created_at, transcript_events.rowid FROM (
            SELECT id, min(key) AS key FROM (
                SELECT session_id AS id, session_key AS key FROM session_windows
                UNION SELECT current_session_id, session_key FROM session_nodes) GROUP BY id)
        JOIN transcript_events ON session_id = id
            AND seq = (SELECT max(seq) FROM transcript_events WHERE session_id = id)"""
    for session_id, key, last, created_at, rowid in db.rows(query):
        generation, changed_at = rewritten.get(session_id), _seconds(created_at)
        name, stamp = f"session {session_id}", f"{last} {created_at} {rowid} {generation}"
        if ledger.is_recent(changed_at) and ledger.has_changed(name, stamp):
            with ledger.despite_trouble(changed_at):
                log = TableLog(store, session_id, int(amount(last)), generation)
                ledger.read(name, stamp, log, bookmark_for(key))
    cold = "session_transcript_cold_archives", "session_id, archived_at, archive_name"
    for session_id, archived_at, stamp in _rows(store, *cold):
        name, changed_at = f"session {session_id}", _seconds(archived_at)
        if ledger.is_recent(changed_at) and ledger.has_changed(name, str(stamp)):
            query = "SELECT session_key FROM session_windows WHERE session_id = ?"
            mark = bookmark_for(db.value(query, [session_id]) or session_id)
            with ledger.despite_trouble(changed_at):
                ledger.read_whole(name, str(stamp), transcripts.cold_lines(store, session_id), mark)


def _read_stored_archives(ledger: Ledger, store: Store) -> None:
    """A deleted session is a row, which also has its key, and later a file of the same name."""
    table = "session_transcript_archives"
    for name, key, created_at in _rows(store, table, "archive_name, session_key, created_at"):
        changed_at = _seconds(created_at)
        if store.db and ledger.is_recent(changed_at) and ledger.has_changed(name, "stored"):
            query = f"SELECT CAST(archive_blob AS BLOB) FROM {table} WHERE archive_name = ?"
            lines = transcripts.blob_lines(store.db.value(query, [name]) or b"", store.path)
            with ledger.despite_trouble(changed_at):
                ledger.read_whole(name, "stored", lines, bookmark_for(key))


def _read_folder(ledger: Ledger, store: Store) -> None:
    @cache
    def keys() -> dict[str, str]:
        listed = reversed(transcripts.all_transcripts(store))
        return {
            n: each.key for each in listed for n in (each.session_id, each.path.stem) if each.key
        }

    def fresh(name: str) -> Bookmark:
        session_id = name.partition(".jsonl")[0]
        return bookmark_for(keys().get(session_id, session_id))

    with tracking.unwatched():
        paths = files.list_dir(store.folder)
    for path in paths:
        if transcripts.is_transcript_name(path.name):
            read_file(ledger, path, name_in(path.name), partial(fresh, path.name))
    for path in paths:
        name = name_in(path.name)
        if not ARCHIVE_NAME.fullmatch(name) or name in ledger.bookmarks:
            continue
        if path.suffix != ".zst":
            read_file(ledger, path, name, partial(fresh, name))
        elif (found := files.status(path, watch=False)) and (
            stamp := ledger.file_stamp(name, found)
        ):
            archive = Transcript(session_id="", key="", kind="archive", path=path)
            with ledger.despite_trouble(found.st_mtime):
                ledger.read_whole(name, stamp, transcripts.lines(store, archive), fresh(name))


def _rows(store: Store, table: str, columns: str) -> list[sqlite3.Row]:
    """None where this release has no such table."""
    db = store.db
    return db.rows(f"SELECT {columns} FROM {table}") if db and db.columns(table) else []


def _seconds(milliseconds: object) -> float:
    """A time that is missing might be any time."""
    return amount(milliseconds) / 1000 if amount(milliseconds) > 1e11 else float("inf")
