"""Adds what claude-mem never stored, from the end of Claude Code's latest transcripts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from notgreen.access import files
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.transcripts import latest_transcripts
from notgreen.systems.claude_mem.writes.stored import MOST_CALLS, ToolCall, Turn, readable
from notgreen.toolkit.jobs.schedules import parse_time

_TAIL_BYTES = 2_000_000
_HOOK_SECONDS = 60
"""How long Claude Code lets the hook for a prompt run."""
_PRIVATE = re.compile(r"<private>.*?(?:</private>|\Z)", re.DOTALL)
_NOT_TYPED = ("isMeta", "isCompactSummary", "isSidechain")
WITHHELD = "[private]"


def with_transcripts(install: Install, stored: list[Turn]) -> list[Turn]:
    turns = list(stored)
    for path in latest_transcripts(install):
        own = [turn for turn in stored if turn.session == path.stem]
        received = {call.id for turn in own for call in turn.calls}
        with suppress(Unreadable):  # its turns then show only what claude-mem has
            typed = _turns_in(path)
            pairs = {id(_typed_as(each, typed)): each for each in own}
            for turn in typed:
                if same := pairs.get(id(turn)) or _sharing_a_call(turn, own):
                    same.folder, same.in_transcript = turn.folder, True
                    if len(same.calls) < MOST_CALLS:
                        same.calls += [call for call in turn.calls if call.id not in received]
                elif turn.prompt:
                    turns.append(turn)
    return turns


def _typed_as(stored: Turn, typed: list[Turn]) -> Turn | None:
    """claude-mem takes tags out of a prompt, so the words may differ."""
    near = [
        turn
        for turn in typed
        if turn.prompt not in ("", WITHHELD) and abs(turn.at - stored.at) <= _HOOK_SECONDS
    ]
    same = [turn for turn in near if turn.prompt == stored.prompt.strip()]
    return min(same or near, key=lambda turn: abs(turn.at - stored.at), default=None)


def _sharing_a_call(turn: Turn, stored: list[Turn]) -> Turn | None:
    """For a turn that began with a command, or before the part that was read."""
    if turn.prompt == WITHHELD:
        return None
    ids = {call.id for call in turn.calls}
    return next((each for each in stored if any(call.id in ids for call in each.calls)), None)


def _turns_in(path: Path) -> list[Turn]:
    turns: list[Turn] = []
    asked: dict[str, ToolCall] = {}
    for row in _rows(path):
        at, folder = parse_time(row.get("timestamp")) or 0, str(row.get("cwd") or "")
        content = dig(row, "message", "content")
        blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
        said = "\n".join(text for each in blocks if isinstance(text := dig(each, "text"), str))
        is_prompt = row.get("type") == "user" and said and not any(map(row.get, _NOT_TYPED))
        if is_prompt or not turns:
            prompt = _PRIVATE.sub(WITHHELD, said).strip() if is_prompt else ""
            if prompt.startswith(("<", "[Request interrupted")):  # Claude Code's own words
                prompt = ""
            name = Path(folder).name
            turns.append(Turn(at=at, session=path.stem, project=name, prompt=prompt, folder=folder))
            turns[-1].in_transcript = True
        for block in map(section, blocks):
            if block.get("type") == "tool_use":
                call_id, arguments = str(block.get("id")), readable(block.get("input"))
                tool = str(block.get("name"))
                asked[call_id] = ToolCall(id=call_id, at=at, tool=tool, arguments=arguments)
            elif call := asked.pop(str(block.get("tool_use_id")), None):
                call.at, call.failed = at, bool(block.get("is_error"))
                turns[-1].calls.append(call)
    return turns


def _rows(path: Path) -> Iterator[dict[str, object]]:
    for line in files.tail(path, _TAIL_BYTES):
        if '"user"' in line or '"tool_use"' in line:
            with suppress(Unreadable):  # a torn line
                row = section(files.parse_json(line, ""))
                if row.get("type") in ("user", "assistant"):
                    yield row
