"""The Write view. OpenClaw has no tool for remembering: the agent edits its memory files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access.shapes import dig, section
from notgreen.model.errors import Absent
from notgreen.model.pages import Page
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.recall.recent import recent_events
from notgreen.systems.openclaw.sessions.store import open_store
from notgreen.systems.openclaw.sessions.transcripts import parsed, text_of
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.writes import Attempt, Fate, MemoryFiles, writes_page

_MEMORY = re.compile(r"(MEMORY|memory|USER)\.md|memory/[^\0]+")
_MAY_MATTER = re.compile(rb'(?:MEMORY|memory|USER)\.md|memory/|"toolResult"')
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_REDIRECTED = re.compile(r"""(?:>|\btee(?: -a)? )\s*["']?([^\s"';&|<>]+)""")


class _Call(Struct):
    at: float
    tool: str
    arguments: dict[str, Any]
    result: dict[str, Any] | None = None
    """The message that answered it."""


def read_writes(scope: Scope, install: Install, agent: Agent) -> Page:
    try:
        with open_store(scope, install, agent) as store:
            tails, whole = recent_events(store)
    except Absent as error:
        raise Absent(f"{agent.id} has had no chat yet: there are {error}.") from None
    memory = MemoryFiles(agent.workspace)
    attempts = [
        Attempt(
            at=call.at,
            session=transcript.key or transcript.session_id,
            file=file,
            text=text,
            replaces=old,
            fate=_fate(call, memory, file, text),
        )
        for transcript, tail in tails
        for call in _calls(tail)
        for path, text, old in _changes(call)
        if (file := _memory_file(scope, agent, path))
    ]
    chats = "its chats" if whole else "the latest part of its chats"
    limits = [f"These are its own changes to MEMORY.md, USER.md and memory/ in {chats}."]
    return writes_page(agent.id, attempts, store.path if store.db else store.folder, limits)


def _calls(tail: list[bytes]) -> list[_Call]:
    calls: list[_Call] = []
    unanswered: dict[str, _Call] = {}
    for _, event in parsed(filter(_MAY_MATTER.search, tail)):
        message, at = section(event, "message"), parse_time(event.get("timestamp")) or 0
        if message.get("role") == "toolResult":
            if call := unanswered.pop(str(message.get("toolCallId")), None):
                call.result = message
        elif message.get("customType") == "openclaw.nested-tool.v1":  # called through another
            inner = section(message, "details")
            result = section(inner, "result") | {"isError": inner.get("isError")}
            calls.append(_Call(at, str(inner.get("toolName")), section(inner, "input"), result))
        elif isinstance(content := message.get("content"), list):
            for part in (each for each in content if dig(each, "type") == "toolCall"):
                calls.append(_Call(at, str(part.get("name")), section(part, "arguments")))
                unanswered[str(part.get("id"))] = calls[-1]
    return calls


def _changes(call: _Call) -> Iterator[tuple[str, str, str]]:
    """Each path, with the text that is to go in and the text that is to go."""
    asked = call.arguments
    path = _text(asked, "path", "file_path")
    if call.tool == "write":
        yield path, _text(asked, "content"), ""
    elif call.tool == "edit":
        for edit in edits if isinstance(edits := asked.get("edits"), list) else [asked]:
            yield path, _text(edit, "newText", "new_string"), _text(edit, "oldText", "old_string")
    elif call.tool == "apply_patch":
        _, *pieces = _PATCHED_FILE.split(_text(asked, "input"))
        for name, body in zip(pieces[::2], pieces[1::2], strict=True):
            added, taken = (re.findall(rf"(?m)^\{sign}(.*)", body) for sign in "+-")
            yield name.strip(), "\n".join(added), "\n".join(taken)
    elif call.tool == "exec":
        command = _text(asked, "command")
        for target in dict.fromkeys(_REDIRECTED.findall(command)):
            yield os.path.join(_text(asked, "workdir"), target), command, ""


def _text(arguments: object, *names: str) -> str:
    return next((text for name in names if isinstance(text := dig(arguments, name), str)), "")


def _memory_file(scope: Scope, agent: Agent, path: str) -> str:
    """Its name within the workspace, or nothing if it is not a memory file."""
    whole = scope.locate(path) if path.startswith(("/", "~/")) else agent.workspace / path
    name = Path(os.path.relpath(whole, agent.workspace)).as_posix()
    return name if _MEMORY.fullmatch(name) else ""


def _fate(call: _Call, memory: MemoryFiles, file: str, text: str) -> Fate:
    if call.result is None:
        note = "No answer to this call is recorded. Its turn is running, or was broken off."
        return Fate("no answer", "unknown", note)
    details = section(call.result, "details")
    # A command that fails is not marked as an error.
    if call.result.get("isError") or details.get("status") == "error" or details.get("exitCode"):
        told = str(details.get("error") or text_of({"message": call.result}))
        reason = told.strip().partition("\n")[0] or "It gave no reason"
        if call.tool == "exec":
            note = f"The command failed, perhaps before it wrote anything: {reason}"
            return Fate("command failed", "warn", note, recorded=False)
        return memory.refused(file, text, reason)
    if call.tool == "exec":
        note = "This command sends its output to the file. What it wrote is not recorded."
        return Fate("by a command", "idle", note, recorded=False)
    return memory.accepted(file, text)
