"""Writes an OpenClaw agent's notes, index and chats, as each generation stores them."""

import hashlib
import json
import sqlite3
from contextlib import closing

import zstandard

from notgreen.demo.chats import OPENCLAW_SCHEMA

RELEASES = ("2026.4.15", "2026.7.1", "2026.9.6")


def said(text, role="user", **fields):
    at = fields.pop("at", "2026-10-18T09:00:00.000Z")
    content = text if isinstance(text, list) else [{"type": "text", "text": text}]
    message = {"role": role, "content": content, **fields}
    return {"type": "message", "timestamp": at, "message": message}


def called(name, **arguments):
    call = {"type": "toolCall", "id": "c1", "name": name, "arguments": arguments}
    return said([call], "assistant")


class OpenClawHome:
    def __init__(self, home, release="2026.9.6", **settings):
        self.home, self.release = home, release
        self.database = home / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
        self.sessions = home / ".openclaw/agents/main/sessions"
        home.write(".openclaw/openclaw.json", {"meta": {"lastTouchedVersion": release}, **settings})
        self._entries = {}

    def note(self, name, text, indexed=False):
        path = self.home.write(f".openclaw/workspace/{name}", text)
        if indexed:
            self._index(name, text)
        return path

    def chat(self, name, *events, **fields):
        """Each event's id is its position from 1. Every other one is compressed in a database."""
        numbered = [{"id": str(number), **event} for number, event in enumerate(events, 1)]
        lines = [json.dumps(event, ensure_ascii=False) for event in numbered]
        key, entry = f"agent:main:{name}", {"sessionId": name.replace(":", "-"), "updatedAt": 1}
        entry |= fields
        session = entry["sessionId"]
        if self.release != "2026.9.6":
            self._entries[key] = entry
            self.home.write(self.sessions / "sessions.json", self._entries)
            self.home.write(self.sessions / f"{session}.jsonl", "\n".join(lines))
            return
        with closing(self._open(self.database)) as db, db:
            db.executescript(OPENCLAW_SCHEMA)
            node = key, session, json.dumps(entry)
            db.execute("INSERT INTO session_nodes VALUES (?, ?, ?, 1, NULL)", node)
            for seq, line in enumerate(lines):
                stored = (line, None) if seq % 2 else (None, zstandard.compress(line.encode()))
                row = session, seq, stored[0], 1, stored[1], len(line)
                db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?, ?)", row)

    def _index(self, name, text):
        path = self.database
        sources, chunks, meta = (f"memory_index_{part}" for part in ("sources", "chunks", "meta"))
        if self.release == "2026.4.15":
            path = self.home / ".openclaw/memory/main.sqlite"
            sources, chunks, meta = "files", "chunks", "meta"
        with closing(self._open(path)) as db, db:
            db.executescript(
                f"""CREATE TABLE IF NOT EXISTS {sources} (path, source, hash, size);
                CREATE TABLE IF NOT EXISTS {chunks} (path, source, model, text);
                CREATE TABLE IF NOT EXISTS {meta} AS SELECT 'memory_index_meta_v1' AS key,
                    '{{"provider": "openai", "model": "e1"}}' AS value;"""
                + (OPENCLAW_SCHEMA if self.release == "2026.9.6" else "")
            )
            digest = hashlib.sha256(text.encode()).hexdigest()
            db.execute(f"INSERT INTO {sources} VALUES (?, 'memory', ?, 1)", (name, digest))
            db.execute(f"INSERT INTO {chunks} VALUES (?, 'memory', 'e1', ?)", (name, text))

    def _open(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(path)
        db.execute("PRAGMA synchronous = OFF")
        return db
