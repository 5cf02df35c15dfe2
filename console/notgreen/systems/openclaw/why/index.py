"""Whether an agent's memory search can return a note."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.sqlite import database
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.index.notes import in_scope
from notgreen.systems.openclaw.index.settings import is_mismatched, search_of, settings_key, why_off
from notgreen.systems.openclaw.index.store import Store, read_store
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.program import shown
from notgreen.toolkit.why.phrases import EXACT, Match
from notgreen.toolkit.why.text_search import Nearness, Steps, TextSearch, Verdict

_PAGE = 256
_SEEN_BY = ["sessions that call memory_search"]


class Chunk(Struct):
    name: str
    is_note: bool
    """Or else from a transcript."""
    match: Match
    text: str


class Index:
    """Its properties raise `Unreadable`."""

    def __init__(
        self, text_search: TextSearch, scope: Scope, install: Install, agent: Agent
    ) -> None:
        self._text_search, self._scope, self._install, self._agent = (
            text_search,
            scope,
            install,
            agent,
        )
        self._search = search_of(install, agent)
        self._off = why_off(install, self._search)
        self._reindex = shown(install, "memory", "index", "--agent", agent.id)
        self.chunks: list[Chunk] = []
        """The first of each file that holds the very words, once `search_chunks` has run."""

    @cached_property
    def covered(self) -> set[Path]:
        """The files that it should hold."""
        return set(in_scope(self._scope, self._install, self._agent, self._search).values())

    @cached_property
    def store(self) -> Store:
        return read_store(self._scope, self._install, self._agent)

    def search_chunks(self) -> Steps:
        if self._off or not self.store.table:
            return
        table = "chunks" if self.store.table == "files" else "memory_index_chunks"
        query = f"""SELECT rowid, path, source, CAST(coalesce(text, '') AS BLOB) FROM {table}
            WHERE rowid > ? ORDER BY rowid LIMIT {_PAGE}"""
        after, phrase, named = -1, self._text_search.phrase, set()
        with database(self.store.path) as db:
            while rows := db.rows(query, [after]):
                after = rows[-1][0]
                for _, name, source, raw in rows:
                    if self._text_search.read(len(raw)):
                        yield self._text_search.bytes_read
                    if name not in named and phrase.may_be_in(raw, EXACT):
                        text = raw.decode("utf-8", "replace")
                        if match := phrase.first(text, EXACT):
                            named.add(name)
                            self.chunks.append(Chunk(str(name), source == "memory", match, text))

    def verdict(self, path: Path) -> Verdict:
        name = os.path.relpath(path, self._agent.workspace)
        if self._off:
            unread = "another backend" in self._off
            advice = f"It is not in the prompt, and {self._off}. Move it into MEMORY.md."
            return Verdict(Nearness.UNKNOWN if unread else Nearness.NOT_INDEXED, advice)
        if (row := self.store.files.get(name)) and row.chunks:
            text = (files.read_bytes(path) or b"").decode("utf-8", "replace").encode()
            is_fresh = row.hash == hashlib.sha256(text).hexdigest()
            if is_fresh or any(chunk.name == name for chunk in self.chunks):
                return self._searchable()
        if row or path in self.covered:
            how = "has changed since it was indexed" if row else "has not been indexed yet"
            advice = (
                f"It is in {name}, which {how}. Run `{self._reindex}`, or use `reindex` in Index."
            )
            return Verdict(Nearness.NOT_INDEXED, advice)
        return Verdict(Nearness.NOT_INDEXED, self._how_to_cover(path, name))

    def report_ghosts(self, of_notes: bool) -> None:
        """For chunks whose file no longer holds the words."""
        for chunk in self.chunks:
            if chunk.is_note == of_notes:
                advice = (
                    f"Only the index still holds it, from {chunk.name}, and the next indexing may "
                    "drop it. Write it down again."
                )
                verdict = Verdict(Nearness.SEARCHABLE, advice, _SEEN_BY)
                self._text_search.saw(chunk.match, chunk.text, verdict, self.store.path, None)

    def _searchable(self) -> Verdict:
        built = self.store.identity
        if not built or is_mismatched(self._install, self._search, built):
            advice = (
                "It is in a note, but no search can find it, because the index was built with "
                f"another model. Run `{self._reindex} --force`."
            )
            return Verdict(Nearness.NOT_INDEXED, advice)
        advice = (
            "It is in a note, which the agent sees only if it searches its memory. Put a rule "
            "near the top of AGENTS.md: run memory_search before answering about past work."
        )
        return Verdict(Nearness.SEARCHABLE, advice, _SEEN_BY)

    def _how_to_cover(self, path: Path, name: str) -> str:
        if path.suffix != ".md":
            return f"Only .md files are indexed. Copy it from {name} into a note under memory/."
        if path.is_symlink() or (self._agent.workspace / Path(name).parts[0]).is_symlink():
            return f"{name} is not indexed, being behind a link. Add its real folder to extraPaths."
        key = settings_key(self._install, self._agent)
        return (
            f"It is in {name}, which is not indexed. Move it under memory/, or add "
            f'"{Path(name).parts[0]}" to extraPaths in {key}.'
        )
