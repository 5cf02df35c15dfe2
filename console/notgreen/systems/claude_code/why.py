"""Follows a text through Claude Code's instructions, memory folders and transcripts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.model.answers import Answer
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.scope import Scope
from notgreen.readings.searches import Memory, Search
from notgreen.systems.claude_code.auto_memory import (
    MemoryFile,
    measured,
    project_memories,
    read_memories,
    shared_memory,
)
from notgreen.systems.claude_code.install import USER, Install, load_install, owner_of_slug
from notgreen.systems.claude_code.instructions import read_instructions
from notgreen.systems.claude_code.prompt.context import Context, shared_context
from notgreen.systems.claude_code.prompt.projects import find_projects, stores_in
from notgreen.systems.claude_code.prompt.records import LONGEST_LINE
from notgreen.toolkit.budgets.prompt_files import MAX_FILE_BYTES, Loaded, PromptFile
from notgreen.toolkit.why.backups import search_edit_backups
from notgreen.toolkit.why.chats import Fate, chat_verdict, strings_in
from notgreen.toolkit.why.phrases import Match
from notgreen.toolkit.why.saving import Shape, memory_in
from notgreen.toolkit.why.text_search import ALL_PROJECTS, Nearness, Steps, TextSearch, Verdict

_IF_NOWHERE = "It is in no CLAUDE.md, rule, memory file or transcript. Write it into CLAUDE.md."
_SUBFOLDERS = ("*/CLAUDE.md", "*/*/CLAUDE.md", "*/*/*/CLAUDE.md")


def searches(scope: Scope, text: str) -> list[Search]:
    install = load_install(scope)
    run, listing = call(search, install, text), call(memories, install)
    return [Search(owner=ALL_PROJECTS, scope=scope, run=run, memories=listing)]


def memories(scope: Scope, install: Install) -> list[Memory]:
    """What all projects share comes last, for those that have no memory of their own."""
    (_, shared), *groups = _places(scope, install)
    everyone = [USER, *(owner_of_slug(store.name) for store in stores_in(install))]
    candidates = [(file, file.askers) for _, own in groups for file in own if file.askers]
    found = []
    for file, owners in candidates + [(file, everyone) for file in shared]:
        with suppress(Unreadable):
            reading = measured(file, files.read_bytes(file.path, MAX_FILE_BYTES) or b"").reading
            memory = memory_in(scope, reading, partial(search, install=install), Shape())
            found.append(replace(memory, owners=owners))
    return found


def search(scope: Scope, install: Install, text: str) -> Iterator[int | list[Answer]]:
    text_search, projects = TextSearch(text, ALL_PROJECTS), list[Context]()
    with text_search.part():
        for contexts, indexes in _places(scope, install):
            projects += contexts
            text_search.in_prompt_files(read_instructions(contexts).files + read_memories(indexes))
            for memory in indexes:
                with text_search.part():
                    _search_topics(text_search, memory)
            yield text_search.bytes_read
    for context in projects:
        if not text_search.has(Nearness.SEARCHABLE):
            _search_subfolders(text_search, context)
    with text_search.part():
        for store in stores_in(install):
            if not text_search.has(Nearness.NOT_INDEXED):
                for path in text_search.text_files(store, but=[store / "memory"]):
                    if path.suffix == ".jsonl":
                        with text_search.part():
                            owner = owner_of_slug(store.name)
                            yield from _search_transcript(text_search, path, owner)
    search_edit_backups(text_search, scope)
    yield text_search.answers(_IF_NOWHERE)


def _places(scope: Scope, install: Install) -> Iterator[tuple[list[Context], list[MemoryFile]]]:
    """What all projects share, and then the projects of each mount."""
    shared = shared_context(scope, install, [])
    yield [shared], shared_memory(shared)
    for group in find_projects(scope, install).by_mount.values():
        contexts = [Context(scope, install, project) for project in group.projects]
        yield contexts, project_memories(shared, contexts, group.stores)


def _search_subfolders(text_search: TextSearch, context: Context) -> None:
    folder, advice = context.folder, "It is in a subfolder's CLAUDE.md, which loads only once "
    advice += "Claude reads a file there. To have it in every session, move it to the project's."
    if folder and folder not in (context.scope.home, *context.scope.home.parents):
        verdict = Verdict(Nearness.SEARCHABLE, advice, ["sessions that work in that folder"])
        with suppress(OSError):
            for path in (path for pattern in _SUBFOLDERS for path in folder.glob(pattern)):
                if path not in text_search.owners and (found := text_search.in_file(path)):
                    line = found[0].line(found[1])
                    text_search.saw(*found, verdict, path, line, context.project.owner)


def _search_topics(text_search: TextSearch, memory: MemoryFile) -> None:
    """A topic file is read on demand, and MEMORY.md is what tells the model that it exists."""
    for path in text_search.text_files(memory.path.parent):
        if path != memory.path and (found := text_search.in_file(path)):
            index = read_memories([memory])
            if memory.left_out:
                advice = f"It is in {path.name}, which only the MEMORY.md beside it leads to."
                verdict = Verdict(Nearness.NOT_INDEXED, f"{advice} {memory.left_out.reason}")
            elif any(_points_to(file, path.name) for file in index):
                advice = (
                    "It is in a topic file, which Claude opens only when it sees a need. "
                    "Name the topic when you ask."
                )
                verdict = Verdict(Nearness.SEARCHABLE, advice, ["sessions that open the file"])
            else:
                advice = (
                    f"It is in {path.name}, but the part of MEMORY.md that loads does not mention "
                    "that file. Add a line near the top of MEMORY.md that does."
                )
                verdict = Verdict(Nearness.NOT_INDEXED, advice)
            text_search.saw(*found, verdict, path, found[0].line(found[1]), memory.owner)


def _points_to(index: Loaded, name: str) -> bool:
    if not isinstance(index, PromptFile):
        return False
    return any(index.shows(each.span()) for each in re.finditer(re.escape(name), index.text))


def _search_transcript(text_search: TextSearch, path: Path, owner: str) -> Steps:
    last: dict[bool, tuple[int, Match, str]] = {}
    floor, compacted_at = text_search.floor, 0
    with files.opened(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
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
            if dig(event, "type") not in ("user", "assistant"):  # other rows copy the whole prompt
                continue
            for from_tool, text in _parts(dig(event, "message", "content")):
                if match := text_search.phrase.first(text, floor):
                    floor, last[from_tool] = match.closeness, (number, match, text)
    for from_tool, (number, match, text) in last.items():
        fate: Fate = "compacted" if number < compacted_at else "present"
        verdict = chat_verdict(f"session {path.stem}", fate, from_tool, "MEMORY.md")
        text_search.saw(match, text, verdict, path, number, owner)


def _parts(content: Any) -> Iterator[tuple[bool, str]]:
    """Each text of a message, and whether a tool gave it."""
    for part in content if isinstance(content, list) else [{"text": content}]:
        held = [dig(part, key) for key in ("text", "input", "content")]
        yield dig(part, "type") == "tool_result", "\n".join(strings_in(held))
