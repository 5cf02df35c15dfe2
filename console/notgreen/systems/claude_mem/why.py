"""Follows a text through claude-mem's records to its index."""

import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from notgreen.access import files
from notgreen.access.sqlite import Database, database
from notgreen.model.answers import Answer
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.readings.searches import Search
from notgreen.systems.claude_mem.index import chroma
from notgreen.systems.claude_mem.index.rows import rows_sql
from notgreen.systems.claude_mem.install import Install, load_install
from notgreen.systems.claude_mem.records import KINDS, Kind
from notgreen.toolkit.why.text_search import ALL_PROJECTS, Nearness, Steps, TextSearch, Verdict

_PAGE = 256
_SEARCHED_DAYS = 90
_IF_NOWHERE = (
    "It is in no observation, summary or prompt. If it did come up in a session, look in Recall "
    "to see whether claude-mem is still recording."
)
_SEEN_BY = ["sessions that search"]


def searches(scope: Scope, text: str) -> list[Search]:
    install = load_install(scope)
    search_all = Search(owner=ALL_PROJECTS, scope=scope, run=call(search, install, text))
    return [search_all] if files.exists(install.database) else []


def search(scope: Scope, install: Install, text: str) -> Iterator[int | list[Answer]]:
    text_search, index = TextSearch(text, ALL_PROJECTS), _Index(scope, install)
    for kind in KINDS:
        with text_search.part(), database(install.database) as db:
            yield from _search_table(text_search, db, kind, index)
    yield text_search.answers(_IF_NOWHERE)


def _search_table(text_search: TextSearch, db: Database, kind: Kind, index: "_Index") -> Steps:
    columns = db.columns(kind.table.sql_name)
    texts = ", ".join(f"r.{name}" for name in kind.columns if name in columns) or kind.columns[0]
    query = f"""SELECT r.id, project, r.created_at_epoch, {texts} FROM {rows_sql(db, kind.table)}
        WHERE r.id < ? ORDER BY r.id DESC LIMIT {_PAGE}"""
    before = 2**63 - 1
    while rows := db.rows(query, [before]):
        before = rows[-1]["id"]
        for row in map(dict, rows):
            text = kind.text_of(row)
            if text_search.read(len(text)):
                yield text_search.bytes_read
            if not text_search.phrase.may_be_in(text.encode("utf-8", "replace"), text_search.floor):
                continue
            if match := text_search.phrase.first(text, text_search.floor):
                owner = str(row["project"] or "(no session)")
                text_search.saw(match, text, index.verdict(kind, row), db.path, None, owner)


class _Index:
    def __init__(self, scope: Scope, install: Install) -> None:
        self._scope, self._install = scope, install
        self._oldest_ms = ((scope.now or time.time()) - _SEARCHED_DAYS * 86400) * 1000

    def verdict(self, kind: Kind, row: dict[str, Any]) -> Verdict:
        held = f"It is in {kind.noun} {row['id']}"
        if chroma.is_off(self._install):
            advice = f"{held}. Chroma is switched off, so a search finds only these exact words."
            return Verdict(Nearness.SEARCHABLE, advice, _SEEN_BY)
        if isinstance(self._ids, Unreadable):
            return Verdict(Nearness.UNKNOWN, f"{held}, but the index cannot be read: {self._ids}")
        if row["id"] not in self._ids[kind.table.prefix]:
            advice = f"{held}, which is missing from Chroma, so no search finds it. "
            advice += "The project's row in Index says how to fix that."
            return Verdict(Nearness.NOT_INDEXED, advice)
        advice = f"{held}, which is indexed. Tell Claude to search its memory"
        written = row["created_at_epoch"]
        if isinstance(written, int | float) and written < self._oldest_ms:
            advice += f" with a dateStart, or it looks back only {_SEARCHED_DAYS} days"
        return Verdict(Nearness.SEARCHABLE, f"{advice}.", _SEEN_BY)

    @cached_property
    def _ids(self) -> chroma.Indexed | Unreadable:
        try:
            if not chroma.is_remote(self._install):
                return chroma.read_local(self._install)
            if not self._scope.live:
                raise Unreadable("no server is asked while saved files are judged")
            return chroma.read_remote(self._install, self._scope.config.index.timeout)
        except Unreadable as error:
            return error
