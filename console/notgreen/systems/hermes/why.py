"""Follows a text through Hermes's memories, context files, skills and chats."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from sqlite3 import Row

from notgreen.access import files
from notgreen.access.sqlite import Database, database
from notgreen.model.answers import Answer
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.readings.searches import Memory, Search
from notgreen.systems.hermes.budgets.context_files import read_project_files, read_soul
from notgreen.systems.hermes.budgets.memories import read_memories
from notgreen.systems.hermes.budgets.refusals import lost_writes
from notgreen.systems.hermes.install import Install, find_profiles, load_install, root_of
from notgreen.text.counting import ENTRY_DELIMITER
from notgreen.text.wording import local_time
from notgreen.toolkit.why.backups import search_edit_backups
from notgreen.toolkit.why.chats import Fate, chat_verdict, strings_in
from notgreen.toolkit.why.saving import Shape, memory_in, named_in
from notgreen.toolkit.why.text_search import Nearness, Steps, TextSearch, Verdict, unsearchable

_PAGE = 64
_IF_NOWHERE = "It is in no memory, context file, skill or chat. Tell Hermes to remember it."
_FROZEN = "A chat keeps the version that it started with, so type /new in an older one."
_FOLDERS = {
    "skills": Verdict(
        Nearness.SEARCHABLE,
        "It is in a skill, which Hermes opens only when it sees a need. Name it when you ask.",
        ["chats that open the skill"],
    ),
    "memories": Verdict(
        Nearness.NOT_INDEXED,
        "Hermes loads only MEMORY.md and USER.md from this folder. Move it into one of them.",
    ),
    "pending/memory": Verdict(
        Nearness.REFUSED,
        "Hermes wants to save it, but memory.write_approval makes it wait for you. Approve it.",
    ),
}


def searches(scope: Scope, text: str) -> list[Search]:
    root, found = root_of(scope), []
    for profile in ("default", *find_profiles(root)):
        try:
            install = load_install(scope, root, profile)
            run, listing = call(search, install, text), call(memories, install)
        except Absent:
            continue
        except Unreadable as error:
            run, listing = call(unsearchable, str(error)), None
        found.append(Search(owner=profile, scope=scope, run=run, memories=listing))
    return found


def memories(scope: Scope, install: Install) -> list[Memory]:
    loaded = read_memories(scope, install, even_if_missing="MEMORY.md")
    ask, shape = partial(search, install=install), Shape(ENTRY_DELIMITER, "", "")
    return [memory_in(scope, named_in(loaded, "MEMORY.md"), ask, shape)]


def search(scope: Scope, install: Install, text: str) -> Iterator[int | list[Answer]]:
    text_search = TextSearch(text, install.profile)
    text_search.in_prompt_files(
        [*read_memories(scope, install), *read_soul(scope, install)], _FROZEN
    )
    with text_search.part():
        text_search.in_prompt_files(read_project_files(scope, install), _FROZEN)
    for name, verdict in _FOLDERS.items():
        for path in text_search.text_files(install.home / name):
            # Hermes ships skills on every subject, so something similar is always among them.
            if not text_search.has(Nearness.CUT) and (
                found := text_search.in_file(path, near=name != "skills")
            ):
                text_search.saw(*found, verdict, path, found[0].line(found[1]))
        yield text_search.bytes_read
    with text_search.part():
        if not text_search.has(Nearness.NOT_INDEXED) and files.exists(install.home / "state.db"):
            with database(install.home / "state.db") as db:
                _search_refusals(text_search, db)
                if not text_search.has(Nearness.REFUSED):
                    yield from _search_chats(text_search, db)
    search_edit_backups(text_search, scope)
    yield text_search.answers(_IF_NOWHERE)


def _search_refusals(text_search: TextSearch, db: Database) -> None:
    for write in reversed(lost_writes(db)):
        attempt = write.attempt
        if match := text_search.phrase.first(attempt.text, text_search.floor):
            advice = (
                f"Hermes refused to add it to {write.store} on {local_time(attempt.at)}, in "
                f'session {attempt.session}: "{attempt.error}" To keep it, save it again '
                "once the file has room."
            )
            text_search.saw(match, attempt.text, Verdict(Nearness.REFUSED, advice), db.path, None)


def _search_chats(text_search: TextSearch, db: Database) -> Steps:
    flags = "active, compacted" if "compacted" in db.columns("messages") else "1, 0"
    query = f"""SELECT m.id, CAST(content AS BLOB), CAST(tool_calls AS BLOB), role, session_id,
            ended_at, end_reason, {flags}
        FROM messages m LEFT JOIN sessions s ON s.id = session_id
        WHERE m.id > ? ORDER BY m.id LIMIT {_PAGE}"""
    after = -1
    while rows := db.rows(query, [after]):
        after = rows[-1][0]
        for row in rows:
            raw = (row[1] or b"") + (row[2] or b"")
            if text_search.read(len(raw)):
                yield text_search.bytes_read
            if not text_search.phrase.may_be_in(raw, text_search.floor):
                continue
            text = "\n".join([(row[1] or b"").decode("utf-8", "replace"), *_unwrapped(row[2])])
            text = "\n".join(_unwrapped(text)) if row["role"] == "tool" else text
            if match := text_search.phrase.first(text, text_search.floor):
                text_search.saw(match, text, _verdict(row), db.path, None)


def _unwrapped(written: bytes | str | None) -> Iterator[str]:
    """Calls and results are JSON, and a call's arguments are JSON inside that."""
    value: object = written
    with suppress(TypeError, ValueError, RecursionError):
        value = json.loads(written or "")
    if isinstance(value, dict | list):
        for text in strings_in(value):
            yield from _unwrapped(text) if text.startswith("{") else [text]
    elif isinstance(written, str):
        yield written


def _verdict(row: Row) -> Verdict:
    *_, active, compacted = row
    fate: Fate = "present" if active and not row["ended_at"] else "ended"
    if compacted or row["end_reason"] == "compression":
        fate = "compacted"
    aside = (
        "Other chats find it only if Hermes calls session_search." if active or compacted else ""
    )
    return chat_verdict(
        f"session {row['session_id']}", fate, row["role"] == "tool", "MEMORY.md", aside
    )
