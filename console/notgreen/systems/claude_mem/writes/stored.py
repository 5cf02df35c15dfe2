"""The latest prompts with their tool calls, and what claude-mem's database holds of them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from notgreen.access.sqlite import Database
from notgreen.systems.claude_mem.index.rows import PROMPTS, rows_sql
from notgreen.systems.claude_mem.records import KINDS, Kind
from notgreen.text.wording import one_line
from notgreen.toolkit.jobs.schedules import parse_time

MOST_TURNS = 50
MOST_CALLS = 200
_LONGEST_ARGUMENT = 2000
_OBSERVATION, _SUMMARY, _ = KINDS


class Kept(Struct):
    noun: str
    id: int
    text: str


class ToolCall(Struct, kw_only=True):
    id: str
    at: float
    tool: str
    arguments: dict[str, str]
    received: bool = False
    """It is in claude-mem's database, and not only in Claude Code's transcript."""
    failed: bool = False
    became: int | None = None
    """The id of an observation."""
    observation: Kept | None = None


class Turn(Struct, kw_only=True):
    at: float
    session: str
    project: str
    prompt: str
    received: bool = False
    number: int | None = None
    """claude-mem's own number for the session."""
    folder: str = ""
    calls: list[ToolCall] = []
    kept: list[Kept] = []
    in_transcript: bool = False


def stored_turns(db: Database) -> list[Turn]:
    """Newest first."""
    query = f"""SELECT r.*, s.id AS number, s.project, s.memory_session_id
        FROM {rows_sql(db, PROMPTS)}
        ORDER BY r.created_at_epoch DESC, r.id DESC LIMIT {MOST_TURNS}"""
    has_calls = "tool_uses" in db.tables()
    return [
        Turn(
            at=_seconds(row["created_at_epoch"]),
            session=str(row["content_session_id"]),
            project=str(row["project"] or "(no session)"),
            prompt=str(row["prompt_text"]),
            received=True,
            number=row["number"],
            calls=list(_calls(db, row)) if has_calls else [],
            kept=[
                kept
                for kind in (_OBSERVATION, _SUMMARY)
                for kept in _kept(
                    db,
                    kind,
                    "memory_session_id = ? AND prompt_number = ?",
                    [row["memory_session_id"], row["prompt_number"]],
                )
            ],
        )
        for row in map(dict, db.rows(query))
    ]


def installed_at(db: Database) -> float:
    """Nothing from before then can have been missed."""
    if "schema_versions" not in db.tables():
        return 0
    return parse_time(db.value("SELECT min(applied_at) FROM schema_versions")) or 0


def calls_listed_since(db: Database) -> float:
    """Older releases keep no list of the calls that they were given."""
    if "tool_uses" not in db.tables():
        return float("inf")
    # The first call of a prompt is stored after that prompt.
    query = """SELECT max(created_at_epoch) FROM user_prompts
        WHERE created_at_epoch <= (SELECT min(created_at_epoch) FROM tool_uses)"""
    return _seconds(db.value(query)) or float("inf")


def readable(arguments: object) -> dict[str, str]:
    """Without JSON's escapes, behind which a secret would not be recognised."""
    with suppress(ValueError, RecursionError):
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    return dict(_flat("", arguments))


def _flat(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _flat(f"{name}.{key}".lstrip("."), inner)
    elif value is not None:
        yield name or "input", one_line(str(value), _LONGEST_ARGUMENT)


def _calls(db: Database, prompt: dict[str, Any]) -> Iterator[ToolCall]:
    query = f"""SELECT tool_use_id, created_at_epoch, tool_name, tool_input, observation_id
        FROM tool_uses WHERE content_session_id = ? AND prompt_number = ?
        ORDER BY id LIMIT {MOST_CALLS}"""
    turn = [prompt["content_session_id"], prompt["prompt_number"]]
    for call_id, at, tool, arguments, became in db.rows(query, turn):
        yield ToolCall(
            id=str(call_id),
            at=_seconds(at),
            tool=str(tool),
            arguments=readable(arguments),
            received=True,
            became=became,
            observation=next(_kept(db, _OBSERVATION, "id = ?", [became]), None) if became else None,
        )


def _kept(db: Database, kind: Kind, where: str, values: list[object]) -> Iterator[Kept]:
    query = f"SELECT * FROM {kind.table.sql_name} WHERE {where} ORDER BY id LIMIT {MOST_CALLS}"
    for row in map(dict, db.rows(query, values)):
        lines = filter(None, kind.text_of(row).splitlines())
        yield Kept(kind.noun, row["id"], "\n".join(lines))


def _seconds(milliseconds: object) -> float:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else 0
