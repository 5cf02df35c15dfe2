"""The summary and the messages that a session's last prompt held."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from notgreen.access.shapes import dig
from notgreen.model.pages import Part
from notgreen.systems.openclaw.sessions.reply_times import came_from_a_model
from notgreen.systems.openclaw.sessions.store import Store
from notgreen.systems.openclaw.sessions.transcripts import Transcript, lines, parsed, text_of
from notgreen.toolkit.prompts import parts

Event = dict[str, Any]

_MOST_BYTES = 64_000_000
"""A transcript grows without end, but no prompt reaches this far back."""
_SPEAKERS = {"user": parts.USER, "assistant": parts.AGENT, "toolResult": parts.TOOL_RESULT}
_FROM_TRANSCRIPT = (
    "These are from the transcript. OpenClaw adds a time to each of yours, and may shorten old "
    "tool results as it sends them."
)


class Conversation(Struct):
    reply: Event
    parts: list[Part]
    note: str


def conversation(store: Store, transcript: Transcript) -> Conversation | None:
    events = _branch([event for _, event in parsed(_end_of(lines(store, transcript)))])
    replies = [at for at, event in enumerate(events) if _is_reply(event)]
    if not replies:
        return None
    sent, reply, later = events[: replies[-1]], events[replies[-1]], events[replies[-1] + 1 :]
    summary = ""
    if boundaries := [at for at, event in enumerate(sent) if _is_boundary(event)]:
        boundary = sent[boundaries[-1]]
        first = boundary.get("firstKeptEntryId")
        kept = (at for at, event in enumerate(sent) if first and event.get("id") == first)
        summary, sent = text_of(boundary), sent[next(kept, boundaries[-1]) :]
    history = parts.history([part for event in sent for part in _said(event)], _FROM_TRANSCRIPT)
    history.recorded = False
    since = {"compaction": "compacted", "reset": "started afresh"}
    changes = [since[event["type"]] for event in later if _is_boundary(event)]
    note = f"The session was {changes[-1]} since, so the next prompt is smaller." if changes else ""
    return Conversation(reply, [parts.text_part(parts.SUMMARY, summary), history], note)


def _end_of(raw_lines: Iterable[bytes]) -> deque[bytes]:
    kept, size = deque[bytes](), 0
    for line in raw_lines:
        kept.append(line)
        size += len(line)
        while size > _MOST_BYTES:
            size -= len(kept.popleft())
    return kept


def _branch(events: list[Event]) -> list[Event]:
    """A turn that is tried again leaves its first try behind, on a branch that is not sent."""
    branch: list[Event] = []
    known = {event["id"] for event in events if isinstance(event.get("id"), str)}
    wanted = None
    for event in reversed(events):
        if wanted is None or event.get("id") == wanted:
            branch.append(event)
            parent = event.get("parentId")
            wanted = parent if isinstance(parent, str) and parent in known else None
    return branch[::-1]


def _is_boundary(event: Event) -> bool:
    return event.get("type") in ("compaction", "reset")


def _is_reply(event: Event) -> bool:
    return dig(event, "message", "role") == "assistant" and came_from_a_model(event["message"])


def _said(event: Event) -> Iterator[Part]:
    role, content = dig(event, "message", "role"), dig(event, "message", "content")
    if event.get("type") == "custom_message":
        yield parts.message("OpenClaw", text_of({"message": event}))
    if role not in (*_SPEAKERS,) or (role == "assistant" and not _was_sent_again(event)):
        return
    if text := text_of(event):
        yield parts.message(_SPEAKERS[role], text)
    for block in content if isinstance(content, list) else []:
        if dig(block, "type") == "toolCall":
            arguments = json.dumps(block.get("arguments"), ensure_ascii=False)
            yield parts.message(parts.TOOL_CALL, f"{block.get('name')} {arguments}")
        elif dig(block, "type") == "image":
            yield parts.message(_SPEAKERS[role], "[image]")


def _was_sent_again(event: Event) -> bool:
    return _is_reply(event) and event["message"].get("stopReason") not in ("error", "aborted")
