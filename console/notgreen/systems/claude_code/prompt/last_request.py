"""The last request that a session's model answered, out of its transcript."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.systems.claude_code.prompt.records import LONGEST_LINE

Row = dict[str, Any]

_ROWS_PER_MESSAGE = 50
"""Ends the search for a message that is not there, long before the start of a large file."""


class Request(Struct):
    reply: Row
    earlier: list[Row]
    """The rows that lead to the reply since the last compaction, oldest first."""
    shape: Row | None
    """Its system text and tools."""
    messages: list[Row] | None
    """As they were sent. None where the release keeps no copy."""
    lost: int = 0
    """How many more it had, which are not in the transcript."""


class _Names(Struct, rename="camel"):
    """What a row is known by. Its text is read only if the request turns out to hold it."""

    type: str = ""
    uuid: str | None = None
    id: str | None = None
    hash: str | None = None
    shape_hash: str | None = None
    is_sidechain: bool = False


class _Copy(Struct, rename="camel"):
    """A request is stored as the first messages of an earlier one, and those that follow."""

    shape_hash: str
    tail: list[str]
    base: str | None = None
    keep: int = 0


def last_request(path: Path) -> Request | None:
    with files.opened(path) as file:
        transcript = _Transcript(file)
        if not (rows := transcript.up_to_last_reply()):
            return None
        reply, earlier = rows[-1], _leading_to(rows[-1], rows[:-1])
        copies = [*transcript.copies(reply.get("requestRef"))]
        hashes: list[str] = []
        for copy in reversed(copies):
            hashes[copy.keep :] = copy.tail
        found = transcript.messages(set(hashes))
        messages = [found[each] for each in hashes if each in found]
        shape = section(transcript.row("shape", copies[0].shape_hash), "shape") if copies else {}
        if not copies or copies[-1].keep:
            return Request(reply, earlier, shape or None, None)
        return Request(reply, earlier, shape or None, messages, len(hashes) - len(messages))


class _Transcript:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._places: dict[tuple[str, object], int] = {}
        self._in_order: list[int] = []
        self._said: list[int] = []
        decoder, place = msgspec.json.Decoder(_Names), 0
        while line := file.readline(LONGEST_LINE):
            try:
                self._note(decoder.decode(line), place)
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                self._note(_names_in(line), place)
            place += len(line)

    def _note(self, names: _Names, place: int) -> None:
        if not (names.is_sidechain or names.type.startswith("api-request")):
            self._in_order.append(place)
        if names.type in ("user", "assistant") and not names.is_sidechain:
            self._said.append(place)
        key = {
            "api-request": ("request", names.id),
            "api-request-blob": ("blob", names.hash),
            "api-request-shape": ("shape", names.shape_hash),
        }.get(names.type, ("row", names.uuid))
        self._places[key] = place

    def _at(self, place: int) -> Row:
        self._file.seek(place)
        return _parsed(self._file.readline(LONGEST_LINE))

    def row(self, kind: str, name: object) -> Row:
        place = self._places.get((kind, name)) if isinstance(name, str) else None
        return {} if place is None else self._at(place)

    def up_to_last_reply(self) -> list[Row]:
        """From the last compaction before the last reply, to that reply. Nothing without one."""
        rows: list[Row] = []
        for row in map(self._at, reversed(self._in_order)):
            if rows and row.get("subtype") == "compact_boundary":
                break
            if rows or _is_reply(row):
                rows.append(row)
        return rows[::-1]

    def messages(self, hashes: set[str]) -> dict[str, Row]:
        """A message has a copy of its own only if it differs from what the conversation shows."""
        copied = {each: section(self.row("blob", each), "message") for each in hashes}
        found = {each: message for each, message in copied.items() if message}
        for message in self._conversation(_ROWS_PER_MESSAGE * len(hashes)):
            if len(found) == len(hashes):
                break
            if (digest := _digest(message)) in hashes:
                found[digest] = message
        return found

    def _conversation(self, rows: int) -> Iterator[Row]:
        """Newest first. A reply's blocks are sent as one message, and so are its tools' results."""
        later: dict[str, list[Any]] = {}
        for place in self._said[: -rows - 1 : -1]:
            row = self._at(place)
            role, content = dig(row, "message", "role"), dig(row, "message", "content")
            blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
            yield {"role": role, "content": blocks}
            reply = self.row("row", row.get("sourceToolAssistantUUID")) or row
            if reply_id := dig(reply, "message", "id"):
                key = f"{role} {reply_id}"
                later[key] = blocks + later.get(key, [])
                yield {"role": role, "content": later[key]}

    def copies(self, name: object) -> Iterator[_Copy]:
        """Newest first, back to one that keeps nothing of another."""
        seen = set()
        while (row := self.row("request", name)) and name not in seen:
            seen.add(name)
            try:
                copy = msgspec.convert(row, _Copy)
            except msgspec.ValidationError:
                return
            yield copy
            name = copy.base if copy.keep else None


def _is_reply(row: Row) -> bool:
    failed = row.get("isApiErrorMessage") or dig(row, "message", "model") == "<synthetic>"
    return row.get("type") == "assistant" and not failed


def _leading_to(reply: Row, rows: list[Row]) -> list[Row]:
    """Without what was undone, and without the reply's own earlier blocks."""
    kept, parent, own = [], reply.get("parentUuid"), dig(reply, "message", "id")
    for row in reversed(rows):
        leads = parent and row.get("uuid") == parent
        parent = row.get("parentUuid") if leads else parent
        is_own = own and dig(row, "message", "id") == own
        # After a compaction, the links may go round the summary and what is attached to it.
        if (leads and not is_own) or row.get("isCompactSummary") or "attachment" in row:
            kept.append(row)
    return kept[::-1]


def _digest(message: Row) -> str:
    text = json.dumps(message, separators=(",", ":"), ensure_ascii=False, sort_keys=True)
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()


def _parsed(line: bytes) -> Row:
    try:
        return section(files.parse_json(line, ""))
    except Unreadable:
        return {}


def _names_in(line: bytes) -> _Names:
    """Half a surrogate pair needs the slower parser. A torn line has no names."""
    try:
        return msgspec.convert(_parsed(line), _Names)
    except (msgspec.ValidationError, UnicodeError):
        return _Names()
