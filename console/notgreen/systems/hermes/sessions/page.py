"""The Read view of Hermes, which stores a session's system text whole, and not its tools."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from notgreen.access.shapes import dig
from notgreen.access.sqlite import Database
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.pages import Page, Part
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.budgets.context_files import read_files_in, read_soul
from notgreen.systems.hermes.budgets.memories import read_memories
from notgreen.systems.hermes.install import Install, load_install
from notgreen.systems.hermes.log import read_log
from notgreen.systems.hermes.sessions.reading import open_routes, route_in
from notgreen.systems.hermes.sessions.system_text import split_system_text
from notgreen.toolkit.prompts import parts
from notgreen.toolkit.prompts.files import expected_file, readable
from notgreen.toolkit.prompts.page import Prompt, prompt_page
from notgreen.toolkit.spend.events import amount

Row = dict[str, Any]

_LATEST = """SELECT session_id FROM messages JOIN sessions ON sessions.id = session_id
    WHERE role = 'assistant' ORDER BY source IN ('cron', 'subagent'), timestamp DESC LIMIT 1"""
_SUMMARY_STARTS = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_CALL = re.compile(r"API call #\d+: .*? in=(\d{1,12}) ")
_WRITE_LAG = 30.0
_NO_TOOLS = "Hermes keeps no record of the tools that it offers, so they are not accounted for."
_NO_SYSTEM_TEXT = "Hermes has stored none, as just after /model. It will at the next turn."


def read_prompt(scope: Scope, root: Path, profile: str, key: str = "") -> Page:
    """Of that chat, or of the session that was answered last."""
    install = load_install(scope, root, profile)
    with open_routes(install) as (db, entries):
        if db is None:
            raise Absent(f"There is no {install.home / 'state.db'}.")
        if key and key not in entries:
            raise Absent("That session is no longer there.")
        route = route_in(*entries[key]) if key else None
        session_id = route.session_id if route else db.value(_LATEST)
        stored = db.rows("SELECT * FROM sessions WHERE id = ?", [session_id])
        session, messages = dict(stored[0]) if stored else {}, _messages(db, session_id)
    if not messages:
        raise Absent("No prompt has been answered here yet.")
    *sent, reply = messages
    at = amount(reply.get("timestamp"))
    counted = route.last_prompt_tokens if route else None
    prompt = Prompt(
        session=key or str(session.get("session_key") or f"session {session_id}"),
        source=str(db.path),
        parts=[
            *_system_parts(scope, install, session),
            parts.not_recorded(parts.TOOLS, _NO_TOOLS),
            *_conversation(sent),
        ],
        at=at,
        model=str(session.get("model") or ""),
        tokens=max(counted or 0, 0) or _logged_tokens(scope, install, session_id, at),
    )
    return prompt_page(prompt)


def _messages(db: Database, session_id: object) -> list[Row]:
    """Up to the last reply. One that a compression or an undo has removed is not active."""
    rows = map(
        dict, db.rows("SELECT * FROM messages WHERE session_id = ? ORDER BY id", [session_id])
    )
    messages = [row for row in rows if row.get("active", 1)]
    while messages and messages[-1]["role"] != "assistant":
        messages.pop()
    return messages


def _system_parts(scope: Scope, install: Install, session: Row) -> list[Part]:
    text = str(session.get("system_prompt") or "")
    named = re.search(r"^Current working directory: (/.*)", text, re.MULTILINE)
    folder = named[1] if named else session.get("cwd")
    loaded = [*read_soul(scope, install), *read_memories(scope, install)]
    if folder:
        loaded += read_files_in(scope, install, scope.locate(str(folder)))
    today = readable(loaded)
    if not text:
        return [parts.not_recorded(parts.SYSTEM_TEXT, _NO_SYSTEM_TEXT), *map(expected_file, today)]
    by_name = {Path(file.reading.path).name: file for file in today}
    is_task = session.get("source") in ("cron", "subagent")
    return split_system_text(text, by_name, amount(session.get("started_at")), is_task)


def _conversation(messages: list[Row]) -> list[Part]:
    said = [each for message in messages for each in _said(message)]
    summaries = [text for _, text in said if text.startswith(_SUMMARY_STARTS)]
    others = [parts.message(who, text) for who, text in said if text not in summaries]
    return [parts.text_part(parts.SUMMARY, "\n".join(summaries)), parts.history(others)]


def _said(message: Row) -> Iterator[tuple[str, str]]:
    """`api_content` is what was sent, where Hermes added something to what was written."""
    who = {"user": parts.USER, "assistant": parts.AGENT, "tool": parts.TOOL_RESULT}
    text = message.get("api_content") or message.get("content")
    if text and message["role"] in who:
        yield who[message["role"]], str(text)
    with suppress(ValueError, TypeError, RecursionError):
        for call in json.loads(message.get("tool_calls") or "[]"):
            name, arguments = dig(call, "function", "name"), dig(call, "function", "arguments")
            yield parts.TOOL_CALL, f"{name} {arguments}"


def _logged_tokens(scope: Scope, install: Install, session_id: object, at: float) -> int | None:
    """A chat in the terminal has its count only in the log."""
    with suppress(Unreadable):
        entries = read_log(scope, install, since=at - _WRITE_LAG, containing=["API call #"])
        own = [each for each in entries if each.session == session_id and each.at <= at + 1]
        if own and (call := _CALL.match(own[-1].message)):
            return int(call[1])
    return None
