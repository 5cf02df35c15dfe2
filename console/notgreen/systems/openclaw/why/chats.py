"""Looks through an agent's transcripts, and works out what has become of a message since."""

from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access.shapes import dig
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.backup import COPY_NAME
from notgreen.systems.openclaw.sessions.store import Store, open_store
from notgreen.systems.openclaw.sessions.transcripts import (
    Transcript,
    all_transcripts,
    lines,
    parsed,
    text_of,
)
from notgreen.text.wording import one_line, sentence
from notgreen.toolkit.why.backups import backups_named
from notgreen.toolkit.why.chats import Fate, chat_verdict, strings_in
from notgreen.toolkit.why.phrases import Match
from notgreen.toolkit.why.text_search import Nearness, Steps, TextSearch, Verdict

_WRITING_TOOLS = ("write", "edit", "apply_patch")


class _Said(Struct):
    number: int
    match: Match
    text: str
    is_summary: bool


def search_chats(
    text_search: TextSearch, scope: Scope, install: Install, agent: Agent, aside: str
) -> Steps:
    with open_store(scope, install, agent) as store:
        transcripts = all_transcripts(store)
        for transcript in transcripts:
            with text_search.part():
                yield from _Reading(text_search, store, transcript).search(aside)
        keys = {transcript.session_id: transcript.key for transcript in reversed(transcripts)}
        for path, when in backups_named(scope, COPY_NAME).items():
            if not text_search.has(Nearness.COMPACTED_AWAY):
                with text_search.part():
                    yield from _search_trimmed(text_search, store, keys, path, when)


def _search_trimmed(
    text_search: TextSearch, store: Store, keys: dict[str, str], path: Path, when: str
) -> Steps:
    """A backup is this agent's if its header names one of the agent's sessions."""
    copy = Transcript(session_id="", key="", kind="archive", path=path)
    for _, header in parsed(islice(lines(store, copy), 1)):
        copy.session_id = str(header.get("id"))
    if copy.session_id in keys:
        copy.key = keys[copy.session_id]
        advice = (
            f"It was in {copy.key or f'session {copy.session_id}'} until notgreen trimmed that "
            f"chat on {when}. The backup {path} still has it. To keep it, save it to MEMORY.md."
        )
        trimmed = Verdict(Nearness.COMPACTED_AWAY, advice)
        yield from _Reading(text_search, store, copy).search("", trimmed)


class _Reading:
    """Of one transcript. Only the last of equal matches is kept: it is the last to be lost."""

    def __init__(self, text_search: TextSearch, store: Store, transcript: Transcript) -> None:
        self._text_search, self._store, self._transcript = text_search, store, transcript
        self._session = transcript.key or f"session {transcript.session_id}"
        self._floor = text_search.floor
        self._by_origin: dict[bool, _Said] = {}
        """By whether a tool gave it."""
        self._writes: dict[str, _Said] = {}
        """The last message's calls that would save it, by their id."""
        self._boundary: tuple[int, dict[str, Any]] = (0, {})
        """The last compaction or reset."""

    def search(self, aside: str, known: Verdict | None = None) -> Steps:
        text_search, may_be_in = self._text_search, self._text_search.phrase.may_be_in
        try:
            for number, line in enumerate(lines(self._store, self._transcript), 1):
                if text_search.read(len(line)):
                    yield text_search.bytes_read
                is_boundary = b'"compaction"' in line or b'"reset"' in line
                if is_boundary or self._writes or may_be_in(line, self._floor):
                    for _, event in parsed([line]):
                        self._take(number, event)
        finally:  # what came before the damage in an archive still counts
            for from_tool, said in self._by_origin.items():
                fate: Fate = "ended" if from_tool else self._fate(said)
                verdict = chat_verdict(self._session, fate, from_tool, "MEMORY.md", aside)
                self._report(said, known or verdict)

    def _take(self, number: int, event: dict[str, Any]) -> None:
        kind, message = event.get("type"), event.get("message")
        if kind in ("compaction", "reset"):
            self._boundary = number, event
        from_tool = dig(message, "role") == "toolResult"
        if from_tool:
            write = self._writes.pop(str(dig(message, "toolCallId")), None)
            if write and (dig(message, "isError") or dig(message, "details", "status") == "error"):
                advice = (
                    f"The agent tried to write it down in {self._session}, and failed: "
                    f"{sentence(one_line(text_of(event), 160))} Ask it to try again."
                )
                self._report(write, Verdict(Nearness.REFUSED, advice))
        elif kind == "message":
            self._writes.clear()
        content = dig(message, "content")
        parts = content if isinstance(content, list) else []
        calls = [part for part in parts if dig(part, "type") == "toolCall"]
        text = "\n".join([text_of(event), *strings_in([call.get("arguments") for call in calls])])
        if match := self._text_search.phrase.first(text, self._floor):
            self._floor = match.closeness
            said = self._by_origin[from_tool] = _Said(number, match, text, kind == "compaction")
            self._writes |= {str(call.get("id")): said for call in calls if self._saves(call)}

    def _saves(self, call: dict[str, Any]) -> bool:
        arguments = "\n".join(strings_in(call.get("arguments")))
        is_write = call.get("name") in _WRITING_TOOLS and ".md" in arguments
        return is_write and bool(self._text_search.phrase.first(arguments, self._floor))

    def _fate(self, said: _Said) -> Fate:
        number, boundary = self._boundary
        if said.number < number and (said.is_summary or not self._is_kept(said, boundary)):
            return "compacted" if boundary["type"] == "compaction" else "ended"
        if ".jsonl.bak." in self._transcript.path.name:  # what a trim leaves behind
            return "compacted"
        return "present" if self._transcript.kind == "current" else "ended"

    def _is_kept(self, said: _Said, boundary: dict[str, Any]) -> bool:
        """A compaction spares the events from one that it names."""
        first = boundary.get("firstKeptEntryId")
        if not isinstance(first, str):
            return False
        name = first.encode("utf-8", "replace")
        until = islice(lines(self._store, self._transcript), said.number)
        return any(event.get("id") == first for _, event in parsed(x for x in until if name in x))

    def _report(self, said: _Said, verdict: Verdict) -> None:
        line = None if self._transcript.in_database else said.number
        self._text_search.saw(said.match, said.text, verdict, self._transcript.path, line)
