"""Finds where an agent's sessions are kept: its database from 2026.8 on, `sessions.json` before."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.access.sqlite import Database, database
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import Install

_IN_DATABASE_FROM = (2026, 8, 1)


class Store(Struct, kw_only=True):
    scope: Scope
    agent: Agent
    path: Path
    """The database, or `sessions.json`."""
    folder: Path
    """Holds transcript files and archives."""
    db: Database | None = None


def index_path(scope: Scope, install: Install, agent: Agent) -> Path:
    """Where `sessions.json` is or was. Touches no file."""
    moved = dig(install.settings, "session", "store")
    if isinstance(moved, str) and moved.strip():
        return scope.locate(moved.strip().replace("{agentId}", agent.id))
    return agent.folder / "sessions/sessions.json"


@contextmanager
def open_store(scope: Scope, install: Install, agent: Agent) -> Iterator[Store]:
    """Raises `Absent` for an agent that has never had a session."""
    index = index_path(scope, install, agent)
    migrated = (install.version or (0, 0, 0)) >= _IN_DATABASE_FROM
    has_index = index.suffix != ".sqlite" and files.exists(index)
    for path in _databases(agent, index):
        # Before the move, the database holds only the memory index: its faults are not ours.
        if not files.exists(path) or (has_index and not migrated and not _holds_sessions(path)):
            continue
        with database(path) as db:
            tables = db.tables()
            if "session_nodes" in tables:
                yield Store(scope=scope, agent=agent, path=path, folder=index.parent, db=db)
                return
            if migrated or "transcript_events" in tables:
                raise Unreadable(f"{path}: unknown format (no such table: session_nodes)")
    if not has_index:
        raise Absent(f"no sessions in {agent.database if migrated else index}")
    yield Store(scope=scope, agent=agent, path=index, folder=index.parent)


def _databases(agent: Agent, index: Path) -> list[Path]:
    """A store that `session.store` moves gets a database of its own."""
    if index == agent.folder / "sessions/sessions.json":
        return [agent.database]
    if index.match("agents/*/sessions/sessions.json"):
        return [index.parent.parent / "agent/openclaw-agent.sqlite"]
    stem = "openclaw-agent" if index.name == "sessions.json" else index.stem
    return [index.with_name(f"{stem}.{agent.id}.sqlite"), index.with_name(f"{stem}.sqlite")]


def _holds_sessions(path: Path) -> bool:
    try:
        with tracking.unwatched(), database(path) as db:
            return "session_nodes" in db.tables()
    except Unreadable:
        return False
