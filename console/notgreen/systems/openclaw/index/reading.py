"""Sets an agent's notes against its index, by path and hash."""

import hashlib
import os
import shlex
import time
import zlib
from contextlib import suppress
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.index import Embedder, NotesIndex
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.index import notes
from notgreen.systems.openclaw.index.reindex import Reindex
from notgreen.systems.openclaw.index.settings import is_mismatched, search_of, settings_key, why_off
from notgreen.systems.openclaw.index.store import Store, read_store
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.program import serves, shown
from notgreen.toolkit.budgets.encodings import not_utf8
from notgreen.toolkit.owners_program import listener

_HIGH_BYTES = bytes(range(0x80, 0x100))
_WATCHED_NOTES = 64
"""The last by name, which are the newest daily notes. The poll covers the rest."""


def read_index(scope: Scope, install: Install, agent: Agent) -> Outcome:
    search = search_of(install, agent)
    index = NotesIndex(
        system=SYSTEM,
        owner=agent.id,
        subject="memory",
        configured=search.embedder,
        off=why_off(install, search),
        settings_key=settings_key(install, agent),
        says_from=str(install.config_path),
        reindex_command=shown(install, "memory", "index", "--agent", agent.id),
        offers={"reindex": call(Reindex, install, agent)},
    )
    if index.off:
        return Outcome(readings=[index], examined=1)
    store = read_store(scope, install, agent)
    if store.files and not files.exists(agent.workspace):
        raise Unreadable(f"{agent.workspace}: no such workspace, though its notes are indexed")
    on_disk = notes.in_scope(scope, install, agent, search)
    # A row proves that this release indexes a file that we would have left out.
    if "USER.md" in store.files and (agent.workspace / "USER.md").is_file():
        on_disk["USER.md"] = agent.workspace / "USER.md"
    index.stored, index.created, index.really_from = (
        len(on_disk),
        bool(store.table),
        str(store.path),
    )
    index.outside = notes.outside(install, agent, {*on_disk, *store.files})
    if not on_disk and not store.files and not index.outside:
        index.off = "There are no notes to index."
    elif not store.table and not _was_used(agent):
        index.off = "This agent has not been used yet."
    elif store.untried:
        index.untried = True
    elif store.table:
        _compare(scope, install, agent, index, on_disk, store)
        if built := store.identity:
            index.built_with = Embedder(built.provider, built.model)
        index.mismatched = index.chunks > 0 and (not built or is_mismatched(install, search, built))
        listing = f"SELECT hash, path FROM {store.table} WHERE source = 'memory' ORDER BY path"
        index.command = f'sqlite3 -readonly {shlex.quote(str(store.path))} "{listing}"'
    else:
        index.created = not on_disk
    return Outcome(readings=[index], examined=len({*on_disk, *store.files}))


def _was_used(agent: Agent) -> bool:
    return any(
        files.list_dir(folder) for folder in (agent.folder / "sessions", agent.database.parent)
    )


def _compare(
    scope: Scope,
    install: Install,
    agent: Agent,
    index: NotesIndex,
    on_disk: dict[str, Path],
    store: Store,
) -> None:
    behind: dict[str, list[str]] = {}
    with_text = set()
    for position, name in enumerate(sorted(on_disk, reverse=True)):
        try:
            raw = _read(on_disk[name], watch=position < _WATCHED_NOTES)
        except Unreadable as error:
            index.unreadable.append(str(error).removeprefix(f"{agent.workspace}/"))
            continue
        text = raw.decode("utf-8", "replace").encode()  # as Node does, keeping a BOM
        if _is_garbled(raw):
            index.garbled.append(f"{name}: {not_utf8(raw)}")
        row = store.files.get(name)
        if row is None:
            behind[name] = index.missing
        elif row.hash != hashlib.sha256(text).hexdigest():
            behind[name] = index.stale
        if text.strip():
            with_text.add(name)
    for name in store.files.keys() - on_disk.keys():
        path = agent.workspace / name
        if not notes.is_beyond_the_copy(scope, agent.workspace, path) and not os.path.lexists(path):
            behind[name] = index.deleted
    young = set()
    if scope.live and behind:
        index.writer_alive = _gateway_is_alive(scope, install)
        if index.writer_alive or scope.command_prefix:
            young = {name for name in behind if _is_young(agent.workspace / name, scope)}
    for name in sorted(behind):
        (index.in_flight if name in young else behind[name]).append(name)
    if first := min(behind.keys() - young, default=""):
        row = store.files.get(first)
        index.gap_key = zlib.crc32(os.fsencode(f"{first} {row and row.hash}"))
    index.indexed = len(on_disk.keys() & store.files.keys())
    index.chunks = sum(row.chunks for row in store.files.values())
    index.without_vector = sum(row.without_vector for row in store.files.values())
    index.hollow = bool(with_text - young) and not index.chunks


def _read(path: Path, watch: bool) -> bytes:
    if watch:
        raw = files.read_bytes(path)
    else:
        with tracking.unwatched():
            raw = files.read_bytes(path)
    return raw or b""


def _is_garbled(raw: bytes) -> bool:
    """One torn character, as `head -c` leaves at the end, hides nothing from a search."""
    return bool(not_utf8(raw.rstrip().rstrip(_HIGH_BYTES)))


def _is_young(path: Path, scope: Scope) -> bool:
    """A deletion is dated by its folder."""
    for dated in (path, path.parent):
        with suppress(OSError):
            return 0 <= time.time() - dated.stat().st_mtime <= scope.config.index.in_flight
    return False


def _gateway_is_alive(scope: Scope, install: Install) -> bool | None:
    gateway = None if scope.command_prefix else listener(install.port)
    proof = serves(gateway, install.state_dir) if gateway else False
    return (proof or None) if scope.foreign else proof is not False
