"""What an agent's memory index holds, in every generation of its store."""

from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig, shaped
from notgreen.access.sqlite import Database, database
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import Install

KEYWORDS_ONLY = "fts-only"
"""The model that is recorded where there is no vector."""
_IN_AGENT_DATABASE = ("memory_index_sources", "memory_index_chunks", "memory_index_meta")
_IN_OWN_FILE = ("files", "chunks", "meta")
_MOVED_IN = (2026, 6, 9)
_ALWAYS_MADE_FROM = (2026, 8, 1)
"""From then on the tables come with the agent's first turn, and before with its first search."""


class IndexedFile(Struct):
    hash: str
    """The SHA-256 of its text when it was indexed."""
    size: int
    chunks: int = 0
    without_vector: int = 0


class Identity(Struct, rename="camel"):
    """What the index was built with."""

    provider: str = ""
    model: str = ""
    chunk_tokens: int = 400


class Store(Struct, kw_only=True):
    path: Path
    table: str = ""
    """The table of files; empty if the index was never created."""
    files: dict[str, IndexedFile] = {}
    """Notes, by their path from the workspace. Transcripts are left out."""
    identity: Identity | None = None
    untried: bool = False
    """No search or reindex has set about building it yet."""


def read_store(scope: Scope, install: Install, agent: Agent) -> Store:
    """Raises `Unreadable`. An index that was never created holds no files."""
    places = [
        (agent.database, _IN_AGENT_DATABASE),
        (_own_file(scope, install, agent), _IN_OWN_FILE),
    ]
    if install.version and install.version < _MOVED_IN:
        places.reverse()
    stores = []
    for path, tables in places:
        if files.exists(path):
            with database(path) as db:
                stores.append(_read(db, *tables))
            if stores[-1].table:
                return stores[-1]
    store = stores[0] if stores else Store(path=places[0][0])
    store.untried = (install.version or _MOVED_IN) < _ALWAYS_MADE_FROM
    return store


def _own_file(scope: Scope, install: Install, agent: Agent) -> Path:
    moved = dig(agent.settings, "memorySearch", "store", "path")
    if moved and isinstance(moved, str):
        return scope.locate(moved.replace("{agentId}", agent.id))
    return install.state_dir / f"memory/{agent.id}.sqlite"


def _read(db: Database, sources: str, chunks: str, meta: str) -> Store:
    tables = db.tables()
    if not tables & {sources, chunks, meta}:
        # An agent's database has other uses, and gets these tables with its first index.
        shared = sources in _IN_AGENT_DATABASE and tables
        if not shared or any(name.startswith("memory_") for name in tables):
            raise Unreadable(f"{db.path}: unknown format (no table {sources})")
        return Store(path=db.path)
    listed = db.rows(f"SELECT path, hash, size FROM {sources} WHERE source = 'memory'")
    held = {
        str(path): IndexedFile(str(digest), size if isinstance(size, int) else 0)
        for path, digest, size in listed
    }
    # `model` comes before the text and the vector in a row, so those are never loaded.
    counts = f"SELECT path, count(*), sum(model = ?) FROM {chunks} WHERE source = 'memory'"
    for path, number, bare in db.rows(f"{counts} GROUP BY path", [KEYWORDS_ONLY]):
        if path in held:
            held[path].chunks, held[path].without_vector = number, bare or 0
    store = Store(path=db.path, table=sources, files=held)
    # The first attempt adds the full-text table, even if the embedding provider then refuses.
    store.untried = not held and "memory_index_state" in tables and f"{chunks}_fts" not in tables
    if written := db.value(f"SELECT value FROM {meta} WHERE key = 'memory_index_meta_v1'"):
        origin = f"{db.path}: {meta}"
        store.identity = shaped(files.parse_json(written, origin), Identity, origin)
    return store
