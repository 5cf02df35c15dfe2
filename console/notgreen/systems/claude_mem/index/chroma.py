"""Which rows have a document in Chroma, on disk or on a server."""

import json
import re
from pathlib import Path
from urllib.parse import quote

from notgreen.access import files, http
from notgreen.access.shapes import dig, shaped
from notgreen.access.sqlite import Database, database
from notgreen.model.errors import Unreadable
from notgreen.systems.claude_mem.install import Install

Indexed = dict[str, set[int]]
"""Row ids, by the prefix of their documents' ids."""

PREFIXES = ("obs", "summary", "prompt")
PAGE = 5000
"""Documents per statement. Chroma's writer waits for each, which takes a few milliseconds."""
_COLLECTION = "cm__claude-mem"
_DEFAULT_PLACE = ("default_tenant", "default_database")
_DOCUMENT_ID = re.compile(r"(obs|summary|prompt)_(\d+)")
_SEGMENTS = """
    SELECT s.id FROM collections c
    LEFT JOIN segments s ON s.collection = c.id AND s.scope = 'METADATA' WHERE c.name = ?"""
# Stepping to the end of a page first costs half as much as taking the max() of a LIMIT.
_NEXT_PAGE = """
    SELECT embedding_id FROM embeddings
    WHERE segment_id = ? AND embedding_id > ? AND embedding_id < ?
    ORDER BY embedding_id LIMIT 1 OFFSET ?"""
_PAGE = """
    SELECT json_group_array(CAST(substr(embedding_id, ?) AS INTEGER)) FROM embeddings
    WHERE segment_id = ? AND embedding_id >= ? AND embedding_id < ?"""


def is_off(install: Install) -> bool:
    return install.settings.get("CLAUDE_MEM_CHROMA_ENABLED") == "false"


def is_remote(install: Install) -> bool:
    return install.settings.get("CLAUDE_MEM_CHROMA_MODE") == "remote"


def local_path(install: Install) -> Path:
    return install.data_dir / "chroma/chroma.sqlite3"


def remote_url(install: Install) -> str:
    scheme = "https" if _setting(install, "SSL") == "true" else "http"
    host, port = _setting(install, "HOST") or "127.0.0.1", _setting(install, "PORT") or "8000"
    return f"{scheme}://{host}:{port}"


def read_local(install: Install) -> Indexed:
    indexed: Indexed = {prefix: set() for prefix in PREFIXES}
    path = local_path(install)
    # Until chroma-mcp first comes up, there is nothing here but perhaps the worker's lock.
    if all(entry.name.startswith(".") for entry in files.list_dir(path.parent)):
        return indexed
    with database(path) as chroma:
        for (segment,) in chroma.rows(_SEGMENTS, [_COLLECTION]):
            if segment is None:
                raise Unreadable(f"{path}: unknown format ({_COLLECTION} has no metadata segment)")
            for prefix, ids in indexed.items():
                _page_through(chroma, segment, prefix, ids)
    return indexed


def _page_through(chroma: Database, segment: str, prefix: str, ids: set[int]) -> None:
    start, end = f"{prefix}_", f"{prefix}`"  # the backtick follows the underscore
    while start != end:
        stop = chroma.value(_NEXT_PAGE, [segment, start, end, PAGE]) or end
        ids.update(json.loads(chroma.value(_PAGE, [len(prefix) + 2, segment, start, stop])))
        start = stop


def read_remote(install: Install, timeout: float) -> Indexed:
    indexed: Indexed = {prefix: set() for prefix in PREFIXES}
    key = _setting(install, "API_KEY")
    headers = {"x-chroma-token": key} if key else {}
    url = _collection_url(install, headers, timeout)
    offset, last = 0, None
    while url:
        asked = {"include": [], "limit": PAGE, "offset": offset}
        reply = http.request(f"{url}/get", json=asked, headers=headers, timeout=timeout)
        names = shaped(dig(_accepted(reply), "ids"), list[str], reply.url)
        if not names:
            break
        if names[-1] == last:
            raise Unreadable(f"{reply.url}: gives the same page at every offset")
        offset, last = offset + len(names), names[-1]
        for found in filter(None, map(_DOCUMENT_ID.match, names)):
            indexed[found[1]].add(int(found[2]))
    return indexed


def _collection_url(install: Install, headers: dict[str, str], timeout: float) -> str | None:
    """None if the server says that it has no such collection."""
    named = tuple(
        _setting(install, name) or default
        for name, default in zip(("TENANT", "DATABASE"), _DEFAULT_PLACE, strict=True)
    )
    # chroma-mcp is told the tenant and database, and its HTTP client uses the defaults anyway.
    for tenant, name in dict.fromkeys((_DEFAULT_PLACE, named)):
        place = f"tenants/{quote(tenant, safe='')}/databases/{quote(name, safe='')}"
        base = f"{remote_url(install)}/api/v2/{place}/collections"
        reply = http.request(f"{base}/{_COLLECTION}", headers=headers, timeout=timeout)
        if reply.status != 404 or "NotFoundError" not in reply.text:
            return f"{base}/{quote(shaped(dig(_accepted(reply), 'id'), str, reply.url), safe='')}"
    return None


def _accepted(reply: http.Reply) -> object:
    if reply.status != 200:
        raise Unreadable(f"{reply.url}: HTTP {reply.status}")
    return reply.json()


def _setting(install: Install, name: str) -> str:
    return install.settings.get(f"CLAUDE_MEM_CHROMA_{name}", "")
