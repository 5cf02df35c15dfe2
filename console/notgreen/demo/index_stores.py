"""Writes indexes in their real formats, with the columns that notgreen reads."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from notgreen.demo.stage import Stage

CLAUDE_MEM_SCHEMA = """
    CREATE TABLE IF NOT EXISTS sdk_sessions (
        id INTEGER PRIMARY KEY, content_session_id TEXT, memory_session_id TEXT,
        project TEXT NOT NULL, platform_source TEXT DEFAULT 'claude', started_at_epoch INTEGER);
    CREATE TABLE IF NOT EXISTS observations (
        id INTEGER PRIMARY KEY AUTOINCREMENT, memory_session_id TEXT, project TEXT NOT NULL,
        text TEXT, title TEXT, subtitle TEXT, facts TEXT, narrative TEXT, generated_by_model TEXT,
        prompt_number INTEGER, created_at_epoch INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS session_summaries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, memory_session_id TEXT, project TEXT NOT NULL,
        request TEXT, investigated TEXT, learned TEXT, completed TEXT, next_steps TEXT, notes TEXT,
        prompt_number INTEGER, created_at_epoch INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS user_prompts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_db_id INTEGER, content_session_id TEXT,
        prompt_number INTEGER, prompt_text TEXT NOT NULL, created_at_epoch INTEGER NOT NULL)"""
_CHROMA = """
    CREATE TABLE IF NOT EXISTS collections (id TEXT PRIMARY KEY, name TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS segments (id TEXT PRIMARY KEY, scope TEXT, collection TEXT);
    CREATE TABLE IF NOT EXISTS embeddings (
        id INTEGER PRIMARY KEY, segment_id TEXT NOT NULL, embedding_id TEXT NOT NULL,
        UNIQUE (segment_id, embedding_id));
    REPLACE INTO collections VALUES ('c', 'cm__claude-mem');
    REPLACE INTO segments VALUES ('s', 'METADATA', 'c')"""
_OPENCLAW = """
    CREATE TABLE IF NOT EXISTS memory_index_meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS memory_index_sources (
        path TEXT NOT NULL, source TEXT NOT NULL, hash TEXT NOT NULL, size INTEGER NOT NULL,
        UNIQUE (path, source));
    CREATE TABLE IF NOT EXISTS memory_index_chunks (
        path TEXT NOT NULL, source TEXT NOT NULL, model TEXT NOT NULL, text TEXT NOT NULL)"""
_TABLES = {
    "observations": ("observations", "narrative", "obs_{}_narrative"),
    "summaries": ("session_summaries", "request", "summary_{}_request"),
    "prompts": ("user_prompts", "prompt_text", "prompt_{}"),
}


class ClaudeMemStore:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.database = stage.claude_mem / "claude-mem.db"
        self.chroma = stage.claude_mem / "chroma/chroma.sqlite3"
        self.marks_file = stage.claude_mem / "chroma-sync-state.json"

    def store(
        self, project: str, number: int, table: str = "observations", *, age: float, **columns: str
    ) -> range:
        """Rows that nothing has indexed. Returns their ids."""
        name, text, _ = _TABLES[table]
        stamp = self.stage.ms_ago(age)
        with self.stage.database(self.database, CLAUDE_MEM_SCHEMA) as db:
            session = db.execute(
                "INSERT INTO sdk_sessions (project, started_at_epoch) VALUES (?, ?)",
                (project, stamp),
            ).lastrowid
            owner: dict[str, object] = {"project": project, "memory_session_id": f"m-{session}"}
            row = {"session_db_id": session} if table == "prompts" else owner
            row = {**row, text: "Work on the importer.", "created_at_epoch": stamp, **columns}
            db.executemany(_insert(name, row), [row] * number)
            last: int = db.execute(f"SELECT max(id) FROM {name}").fetchone()[0]
        return range(last - number + 1, last + 1)

    def index(self, project: str, ids: Sequence[int], table: str = "observations") -> None:
        """As the worker does: each write lifts the watermark to its row."""
        with self.stage.database(self.chroma, _CHROMA) as db:
            names = ((_TABLES[table][2].format(row),) for row in ids)
            db.executemany("INSERT INTO embeddings VALUES (NULL, 's', ?)", names)
        self._mark(project, table, max(ids, default=0), ())

    def fail(self, project: str, ids: range, table: str = "observations") -> None:
        self._mark(project, table, 0, ids)

    def catch_up(self) -> None:
        """As a worker that starts: it indexes what is pending, or above a project's watermark."""
        marks = self._marks()
        with self.stage.database(self.chroma) as db:
            indexed = {name for (name,) in db.execute("SELECT embedding_id FROM embeddings")}
        for table, (name, _, document) in _TABLES.items():
            join = "JOIN sdk_sessions s ON s.id = session_db_id" if table == "prompts" else ""
            with self.stage.database(self.database) as db:
                rows = db.execute(f"SELECT project, r.id FROM {name} r {join}").fetchall()
            for project in {project for project, _ in rows}:
                entry = marks.get(project, {})
                pending = set(entry.get("pending", {}).get(table, ()))
                ids = [row for owner, row in rows if owner == project]
                due = [row for row in ids if row > entry.get(table, 0) or row in pending]
                self.index(project, [n for n in due if document.format(n) not in indexed], table)
                self._mark(project, table, max(ids), ())
        cleared = {name: entry | {"pending": {}} for name, entry in self._marks().items()}
        self.stage.write(self.marks_file, cleared)

    def _marks(self) -> dict[str, Any]:
        return json.loads(self.marks_file.read_text()) if self.marks_file.exists() else {}

    def _mark(self, project: str, table: str, mark: int, pending: Iterable[int]) -> None:
        marks = self._marks()
        entry = marks.setdefault(project, dict.fromkeys(_TABLES, 0))
        entry[table] = max(entry[table], mark)
        if pending:
            entry.setdefault("pending", {}).setdefault(table, []).extend(pending)
        self.stage.write(self.marks_file, marks)


def index_notes(
    stage: Stage, agent: str, notes: Iterable[Path], provider: str = "", model: str = ""
) -> None:
    """With no provider, the tables are made and left empty, as a 429 leaves them."""
    with stage.database(stage.agent_database(agent), _OPENCLAW) as db:
        for note in notes:
            _index_note(db, str(note.relative_to(stage.workspace(agent))), note.read_bytes(), model)
        if provider:
            identity = json.dumps({"provider": provider, "model": model, "chunkTokens": 400})
            db.execute(
                "REPLACE INTO memory_index_meta VALUES (?, ?)", ("memory_index_meta_v1", identity)
            )


def _index_note(db: sqlite3.Connection, name: str, raw: bytes, model: str) -> None:
    key = {"path": name, "source": "memory"}
    db.execute("DELETE FROM memory_index_chunks WHERE path = ?", [name])
    source = {**key, "hash": hashlib.sha256(raw).hexdigest(), "size": len(raw)}
    db.execute(_insert("memory_index_sources", source), source)
    for start in range(0, len(raw), 1600):
        chunk = {**key, "model": model, "text": raw[start : start + 1600].decode(errors="ignore")}
        db.execute(_insert("memory_index_chunks", chunk), chunk)


def _insert(table: str, columns: Iterable[str]) -> str:
    return f"REPLACE INTO {table} ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
