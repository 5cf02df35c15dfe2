"""Memory writes that Hermes refused. The model was told; the user was not."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.access.sqlite import Database, database
from notgreen.model.errors import Unreadable
from notgreen.readings.budgets import RefusedWrite
from notgreen.systems.hermes.install import Install
from notgreen.text.wording import one_line
from notgreen.toolkit.budgets.prompt_files import PromptFile

RECENT_MESSAGES = 20_000
_SAME_FACT = 0.6
"""The share of a refused text's words that make a later write its retry."""


class Write(Struct):
    store: str
    turn: tuple[str, int | None]
    attempt: RefusedWrite
    """Its `error` is empty if it went through, and its `text` if it is a removal."""
    replaces: str
    result: Any
    """What the model was told."""


def add_recent_refusals(install: Install, stores: list[PromptFile]) -> None:
    path = install.home / "state.db"
    tracking.watch(install.home / "logs/errors.log")  # where a refusal is logged; far quieter
    try:
        with tracking.unwatched():
            if not stores or not files.exists(path):
                return
            with database(path) as db:
                newest = db.value("SELECT max(id) FROM messages") or 0
                lost = lost_writes(db, newest - RECENT_MESSAGES)
    except Unreadable as error:
        for store in stores:
            store.reading.refused_unknown = str(error)
        return
    for store in stores:
        store.reading.refused = [
            write.attempt
            for write in lost
            if write.store == store.reading.subject and write.attempt.text not in store.text
        ]


def lost_writes(db: Database, after: int = 0) -> list[Write]:
    """Refused writes that no retry in the same turn made good, oldest first."""
    return lost_among(memory_writes(db, after))


def lost_among(writes: Iterable[Write]) -> list[Write]:
    lost: dict[tuple[str, str], Write] = {}
    for write in (each for each in writes if each.attempt.text):
        if write.attempt.error:
            lost[write.store, write.attempt.text] = write
            continue
        saved = _words(write.attempt.text)
        for key, earlier in [item for item in lost.items() if item[1].turn == write.turn]:
            wanted = _words(earlier.attempt.text)
            if len(wanted & saved) >= _SAME_FACT * len(wanted):
                del lost[key]
    return sorted(lost.values(), key=lambda write: write.attempt.at)


def memory_writes(db: Database, after: int) -> Iterator[Write]:
    latest = """(SELECT {column} FROM messages AS earlier
        WHERE earlier.session_id = result.session_id AND earlier.timestamp <= result.timestamp
            AND earlier.id < result.id AND {kind}
        ORDER BY earlier.timestamp DESC, earlier.id DESC LIMIT 1)"""
    query = f"""SELECT session_id, timestamp, tool_call_id, content,
            {latest.format(column="tool_calls", kind="earlier.role = 'assistant'")},
            {latest.format(column="id", kind="earlier.role = 'user'")}
        FROM messages AS result WHERE id > ? AND role = 'tool' AND tool_name = 'memory'
        ORDER BY id"""
    for session, at, call_id, content, calls, turn in db.rows(query, [after]):
        result, asked = _parsed(content), _arguments(calls, call_id)
        failed = dig(result, "success") is False or dig(result, "error")
        error = one_line(str(dig(result, "error") or "refused"), 120) if failed else ""
        operations = dig(asked, "operations")
        for operation in operations if isinstance(operations, list) else [asked]:
            text, old = (_text(dig(operation, key)) for key in ("content", "old_text"))
            if dig(operation, "action") == "remove":
                text = ""
            if (text or old) and isinstance(at, int | float):
                attempt = RefusedWrite(at=at, session=str(session), text=text, error=error)
                store = "USER.md" if dig(asked, "target") == "user" else "MEMORY.md"
                yield Write(store, (session, turn), attempt, old, result)


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _arguments(calls: object, call_id: object) -> Any:
    listed = _parsed(calls)
    for each in listed if isinstance(listed, list) else ():
        if dig(each, "function", "name") == "memory" and call_id in (None, dig(each, "id")):
            return _parsed(dig(each, "function", "arguments"))
    return None


def _parsed(text: object) -> Any:
    """Hermes may append a warning after a tool's JSON."""
    try:
        return json.JSONDecoder().raw_decode(text)[0] if isinstance(text, str) else text
    except (ValueError, RecursionError):
        return None


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}|\d+", text.casefold()))
