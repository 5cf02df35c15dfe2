"""A request's messages. Files, skills and the output of hooks travel in them too."""

import json
from collections.abc import Iterator
from typing import Any

from notgreen.access.shapes import dig
from notgreen.model.pages import Part
from notgreen.systems.claude_code.prompt.last_request import Request, Row
from notgreen.toolkit.prompts import parts

_ADDED = "Claude Code"
_REMINDER = "<system-reminder>"


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


class Messages:
    """Each character ends up in one part: in one that takes it, or else among the rest."""

    def __init__(self, sent: Request) -> None:
        self._is_copy = sent.messages is not None
        rows = sent.messages if sent.messages is not None else _worked_out(sent.earlier)
        blocks = [block for message in rows for block in _blocks(message)]
        self._added = [text for who, text in blocks if who == _ADDED]
        self._said = [(who, text) for who, text in blocks if who != _ADDED]
        summaries = (row.get("message") for row in sent.earlier if row.get("isCompactSummary"))
        self._summaries = {text.strip() for each in summaries for _, text in _blocks(each)}

    def take(self, text: str, after: str = "") -> str:
        """Returns the text if Claude Code added it to this request, and else nothing."""
        if not self._is_copy:
            return text
        for number, added in enumerate(self._added):
            start = added.find(after)
            if text and start >= 0 and (start := added.find(text, start + len(after))) >= 0:
                self._added[number] = added[:start] + added[start + len(text) :]
                return text
        return ""

    def mentions(self, text: str) -> bool:
        return any(text in added for added in self._added)

    def rest(self) -> list[Part]:
        said = [(who, text) for who, text in self._said if text.strip() not in self._summaries]
        summary = "".join(text for _, text in self._said if text.strip() in self._summaries)
        history = parts.history([parts.message(who, text) for who, text in said])
        history.recorded = self._is_copy
        note = "What Claude Code adds of its own, and the words around the parts above."
        reminders = parts.text_part("Reminders", "".join(self._added), note)
        return [reminders, parts.text_part(parts.SUMMARY, summary), history]


def _worked_out(rows: list[Row]) -> list[Row]:
    is_said = ("user", "assistant")
    return [
        row["message"]
        for row in rows
        if row.get("type") in is_said and "message" in row and not row.get("isApiErrorMessage")
    ]


def _blocks(message: object) -> Iterator[tuple[str, str]]:
    role, content = dig(message, "role"), dig(message, "content")
    speaker = parts.AGENT if role == "assistant" else parts.USER
    for block in (
        [{"type": "text", "text": content}] if isinstance(content, str) else listed(content)
    ):
        kind = dig(block, "type")
        if kind == "text":
            text = str(block.get("text") or "")
            is_added = role == "system" or (role == "user" and text.startswith(_REMINDER))
            yield _ADDED if is_added else speaker, text
        elif kind == "tool_use":
            arguments = json.dumps(block.get("input"), ensure_ascii=False)
            yield parts.TOOL_CALL, f"{block.get('name')} {arguments}"
        elif kind == "tool_result":
            text = "".join(text for _, text in _blocks(block))
            result, reminder, added = text.partition(f"\n{_REMINDER}")
            yield parts.TOOL_RESULT, result
            if reminder:
                yield _ADDED, reminder + added
        elif kind == "thinking" and block.get("thinking"):
            yield parts.THINKING, str(block["thinking"])
        elif kind in ("image", "document"):
            yield speaker, f"[{kind}]"
