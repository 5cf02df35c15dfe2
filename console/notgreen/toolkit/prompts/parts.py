"""The parts that every runtime's prompt has, besides its files."""

import json
import string
from collections.abc import Sequence

from notgreen.model.pages import Part
from notgreen.text.wording import count, one_line

SYSTEM_TEXT, SKILLS, TOOLS = "System text", "Skills", "Tools"
SUMMARY, HISTORY = "Summary of earlier turns", "History"
USER, AGENT, THINKING = "user", "agent", "thinking"
TOOL_CALL, TOOL_RESULT = "tool call", "tool result"
SKILLS_NOTE = "A prompt only lists its skills. The agent reads one when it needs it."
IN_A_WORD = string.ascii_letters + string.digits + string.punctuation
"""No text is cut between two of these, since half of a secret would not be masked."""
_NAME = 100
_MESSAGES_LISTED = 1000


def text_part(name: str, text: str, note: str = "") -> Part:
    return Part(name=name, size=len(text), text=text, note=note)


def not_recorded(name: str, note: str) -> Part:
    return Part(name=name, status="not recorded", note=note)


def group(name: str, parts: Sequence[Part], noun: str, note: str = "") -> Part:
    """With no members it has no size, and is left off the page."""
    return Part(
        name=name,
        status=count(len(parts), noun) if parts else "",
        size=sum(part.size or 0 for part in parts),
        note=note,
        parts=list(parts),
    )


def largest_first(parts: Sequence[Part]) -> list[Part]:
    return sorted(parts, key=lambda part: -(part.size or 0))


def tool(name: str, description: object, schema: object) -> Part:
    arguments = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
    return text_part(name, f"{description or ''}\n{arguments}")


def message(who: str, text: str) -> Part:
    start = text if len(text) <= _NAME else f"{text[:_NAME].rstrip(IN_A_WORD)}…"
    return Part(name=one_line(start) or "(no text)", status=who, size=len(text), text=text)


def history(messages: Sequence[Part], note: str = "") -> Part:
    """`messages` are oldest first."""
    part = group(HISTORY, messages[::-1], "message", f"The newest message is first. {note}".strip())
    if earlier := part.parts[_MESSAGES_LISTED:]:
        size = sum(each.size or 0 for each in earlier)
        name = count(len(earlier), "earlier message")
        part.parts[_MESSAGES_LISTED:] = [Part(name=name, size=size, note="Too many to list.")]
    return part
