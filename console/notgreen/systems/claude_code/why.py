"""Follows a text through Claude Code's instructions, memory folders and transcripts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.model.answers import Answer
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.readings.searches import Search
from notgreen.systems.claude_code.auto_memory import memory_folders, project_folders, read_memories
from notgreen.systems.claude_code.install import Install, load_install
from notgreen.systems.claude_code.instructions import read_project_files, read_user_files
from notgreen.toolkit.why.backups import search_edit_backups
from notgreen.toolkit.why.chats import Fate, chat_verdict, strings_in
from notgreen.toolkit.why.phrases import Match
from notgreen.toolkit.why.text_search import ALL_PROJECTS, Nearness, Steps, TextSearch, Verdict

_IF_NOWHERE = "It is in no CLAUDE.md, memory file or transcript. Write it into CLAUDE.md."
_OBSERVER = "claude-mem-observer-sessions"
"""Where claude-mem's own model reads copies of the other sessions."""
_LONGEST_LINE = 64_000_000


def searches(scope: Scope, text: str) -> list[Search]:
    return [Search(owner=ALL_PROJECTS, scope=scope, run=call(search, load_install(scope), text))]


def search(scope: Scope, install: Install, text: str) -> Iterator[int | list[Answer]]:
    text_search = TextSearch(text, ALL_PROJECTS)
    with text_search.part():
        text_search.in_prompt_files([*read_user_files(scope, install), *read_memories(install)])
        for folder, owner in memory_folders(install).items():
            _search_topics(text_search, folder, owner)
    for mount in install.projects:
        text_search.in_prompt_files(read_project_files(scope, install, mount))
    with text_search.part():
        for folder, owner in project_folders(install).items():
            if not folder.name.endswith(_OBSERVER) and not text_search.has(Nearness.NOT_INDEXED):
                for path in text_search.text_files(folder, but=[folder / "memory"]):
                    if path.suffix == ".jsonl":
                        with text_search.part():
                            yield from _search_transcript(text_search, path, owner)
    search_edit_backups(text_search, scope)
    yield text_search.answers(_IF_NOWHERE)


def _search_topics(text_search: TextSearch, folder: Path, owner: str) -> None:
    """A topic file is read on demand, and MEMORY.md is what tells the model that it exists."""
    for path in text_search.text_files(folder):
        if path != folder / "MEMORY.md" and (found := text_search.in_file(path)):
            if path.name in (files.read_text(folder / "MEMORY.md") or ""):
                advice = "It is in a topic file, which is read only on demand. Name the topic."
                verdict = Verdict(Nearness.SEARCHABLE, advice, ["sessions that open the file"])
            else:
                advice = f"MEMORY.md does not point to {path.name}. Add a line there that does."
                verdict = Verdict(Nearness.NOT_INDEXED, advice)
            text_search.saw(*found, verdict, path, found[0].line(found[1]), owner)


def _search_transcript(text_search: TextSearch, path: Path, owner: str) -> Steps:
    last: dict[bool, tuple[int, Match, str]] = {}
    floor, compacted_at = text_search.floor, 0
    with files.opened(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
            if text_search.read(len(line)):
                yield text_search.bytes_read
            if b'"compact_boundary"' not in line and not text_search.phrase.may_be_in(line, floor):
                continue
            try:
                event = files.parse_json(line.decode("utf-8", "replace"), str(path))
            except Unreadable:  # a line that is still being written
                continue
            if dig(event, "subtype") == "compact_boundary":
                compacted_at = number
            for from_tool, text in _parts(dig(event, "message", "content")):
                if match := text_search.phrase.first(text, floor):
                    floor, last[from_tool] = match.closeness, (number, match, text)
    for from_tool, (number, match, text) in last.items():
        fate: Fate = "compacted" if number < compacted_at else "present"
        verdict = chat_verdict(f"session {path.stem}", fate, from_tool, "CLAUDE.md")
        text_search.saw(match, text, verdict, path, number, owner)


def _parts(content: Any) -> Iterator[tuple[bool, str]]:
    """Each text of a message, and whether a tool gave it."""
    for part in content if isinstance(content, list) else [{"text": content}]:
        held = [dig(part, key) for key in ("text", "input", "content")]
        yield dig(part, "type") == "tool_result", "\n".join(strings_in(held))
