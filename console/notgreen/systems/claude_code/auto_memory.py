"""MEMORY.md, of which Claude Code loads only the head."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.readings.budgets import BudgetFile, LeftOut
from notgreen.readings.calls import call
from notgreen.systems.claude_code.install import SYSTEM, USER, owner_of_slug, slug_of
from notgreen.systems.claude_code.instructions import COUNTED, sessions_in
from notgreen.systems.claude_code.prompt.context import Context
from notgreen.text.counting import JS_SPACE, MARKDOWN, line_count, markdown_body, utf16_length
from notgreen.text.markdown import asides
from notgreen.toolkit.budgets.editing import Editable, EditBudget
from notgreen.toolkit.budgets.encodings import bad_line, with_encoding_checked
from notgreen.toolkit.budgets.prompt_files import (
    MAX_FILE_BYTES,
    Loaded,
    PromptFile,
    Span,
    chars_within,
    end_of_lines,
    unjudged,
    whole,
    without,
)

MAX_LINES = 200
MAX_CHARS = 25_000
_LONGEST_SLUG = 200
"""A longer one is cut here, and gets a hash."""
CUT_NOTICE = "\n\n> WARNING: MEMORY.md is"
_LETTER = re.compile(f"[^{JS_SPACE}]")
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x1f]")
_HINT = "Keep one short line per topic here, and the detail in a file beside it."


class MemoryFile(Struct):
    """It need not exist."""

    path: Path
    owner: str
    context: Context
    left_out: LeftOut | None
    askers: list[str] = []
    """The projects whose sessions use it."""
    key: str = ""


def shared_memory(shared: Context) -> list[MemoryFile]:
    folder = _moved_folder(shared)
    return [MemoryFile(folder / "MEMORY.md", USER, shared, shared.memory_off)] if folder else []


def project_memories(
    shared: Context, contexts: list[Context], stores: list[Path]
) -> list[MemoryFile]:
    """Each with the reason, if there is one, why no session loads it."""
    claims: dict[Path, list[MemoryFile]] = {}
    by_slug = {store.name[:_LONGEST_SLUG]: store for store in stores}
    for context in contexts:
        for memory in _claims(context, by_slug):
            claims.setdefault(memory.path, []).append(memory)
    for store in stores:
        memory = _in_store(shared, store)
        memory.askers = [] if _moved_folder(shared) else [memory.owner]
        claims.setdefault(memory.path, [memory])
    for memory in shared_memory(shared):
        claims.pop(memory.path, None)
    return [
        replace(
            min(same, key=lambda memory: bool(memory.left_out)),
            askers=[owner for memory in same for owner in memory.askers],
        )
        for same in claims.values()
    ]


def _claims(context: Context, stores: dict[str, Path]) -> Iterator[MemoryFile]:
    project, moved = context.project, _moved_folder(context)
    own, root = slug_of(project.stored), slug_of(context.root)
    askers = [project.owner, owner_of_slug(own)]
    if moved:
        yield MemoryFile(moved / "MEMORY.md", project.owner, context, context.memory_off, askers)
    store = stores.get(root[:_LONGEST_SLUG])
    if store or len(root) <= _LONGEST_SLUG:
        memory = _in_store(context, store or context.install.folder / "projects" / root)
        yield replace(memory, askers=[] if moved else askers)
    if (unused := stores.get(own[:_LONGEST_SLUG])) and unused != store:
        memory = _in_store(context, unused)
        yield replace(memory, left_out=memory.left_out or _not_the_root(context))


def _in_store(context: Context, store: Path) -> MemoryFile:
    memory = MemoryFile(
        store / "memory/MEMORY.md", owner_of_slug(store.name), context, context.memory_off
    )
    if moved := _moved_folder(context):
        reason = f"This file is not loaded: autoMemoryDirectory has moved the memory to {moved}."
        memory.left_out, memory.key = LeftOut("off", reason), "old/MEMORY.md"
    return memory


def _moved_folder(context: Context) -> Path | None:
    """Claude Code ignores a relative path."""
    written = context.setting("autoMemoryDirectory")[0] or ""
    return context.scope.locate(written) if written.startswith(("/", "~/")) else None


def _not_the_root(context: Context) -> LeftOut:
    owner = owner_of_slug(slug_of(context.root))
    return LeftOut(
        "unused",
        "This file is never loaded: Claude Code uses the memory of the git repository.",
        f"Move its text into the MEMORY.md of {owner}.",
    )


def read_memories(memories: list[MemoryFile]) -> list[Loaded]:
    loaded: list[Loaded] = []
    for memory in memories:
        try:
            if (raw := files.read_bytes(memory.path, MAX_FILE_BYTES)) is not None:
                loaded.append(measured(memory, raw))
        except Unreadable as error:
            loaded.append(unjudged(SYSTEM, memory.owner, memory.path.name, error))
    return loaded


def measured(memory: MemoryFile, raw: bytes) -> PromptFile:
    # Zero bytes are taken out, so English text in UTF-16 arrives well. Other scripts do not.
    if not bad_line(raw) and not _CONTROL.search(raw):
        raw = raw.replace(b"\0", b"")
    text, path, left_out = raw.decode("utf-8", "replace"), memory.path, memory.left_out
    body = markdown_body(text)
    head = _head(body)
    by_lines = line_count(body) / MAX_LINES >= utf16_length(body) / MAX_CHARS
    size_of, cap = (line_count, MAX_LINES) if by_lines else (utf16_length, MAX_CHARS)
    recorded = memory.context.recorded([path]) if body else None
    if recorded is not None and path in recorded:
        left_out = left_out if left_out and left_out.state == "off" else None
        arrived = recorded[path].content.partition(CUT_NOTICE)[0]
        if arrived.rstrip() != head.rstrip() and arrived and body.startswith(arrived):
            head, cap = arrived, size_of(arrived)  # another release, with another limit
    elif recorded is not None:
        left_out = left_out or memory.context.not_recorded("AutoMem", recorded)
    target = Editable(path=path, counting=MARKDOWN, cap=MAX_CHARS, max_lines=MAX_LINES, hint=_HINT)
    reading = BudgetFile(
        system=SYSTEM,
        owner=memory.owner,
        subject=path.name,
        key=memory.key,
        path=str(path),
        used=size_of(body),
        cap=cap,
        unit="lines" if by_lines else "chars",
        injected=0 if left_out else size_of(head),
        counted=f"lines and {COUNTED}. At most {MAX_LINES} lines and {MAX_CHARS:,} characters load",
        seen_by=sessions_in([memory.owner]),
        left_out=left_out,
        offers={"compact": call(EditBudget, target)},
    )
    if left_out:
        return with_encoding_checked(PromptFile(reading, text, whole(text)), raw)
    hidden = _cut(text, head) if head != body else []
    return with_encoding_checked(PromptFile(reading, text, hidden, asides(text)), raw)


def _head(body: str) -> str:
    head = body[: end_of_lines(body, MAX_LINES)].removesuffix("\n")
    if utf16_length(head) <= MAX_CHARS:
        return head
    fits = chars_within(head, MAX_CHARS)
    return head[: fits + 1].rpartition("\n")[0] or head[:fits]


def _cut(text: str, head: str) -> list[Span]:
    """The parts of the file that follow `head`, which differs from its start only in spacing."""
    kept = without((0, len(text)), asides(text))
    letters = (each for span in kept for each in _LETTER.finditer(text, *span))
    first = next(islice(letters, len(_LETTER.findall(head)), None)).start()
    return [(max(start, first), end) for start, end in kept if end > first]
