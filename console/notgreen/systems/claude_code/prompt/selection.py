"""Which instruction files a session loads, in its order, and why it leaves the others out."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.model.errors import Unreadable
from notgreen.readings.budgets import LeftOut
from notgreen.systems.claude_code.prompt.context import MANAGED, Context
from notgreen.systems.claude_code.prompt.imports import (
    has_text_ending,
    imports_in,
    is_for_some_paths,
)
from notgreen.text.counting import markdown_body
from notgreen.toolkit.budgets.prompt_files import MAX_FILE_BYTES

SHARED_KINDS = ("Managed", "User")
_MAX_HOPS = 4
_LARGEST = 4 * 1024 * 1024
_TOO_LARGE = LeftOut(
    "dropped",
    "Claude Code skips this file, because it is over 4 MiB.",
    "Move most of it into files that Claude reads only when it needs them.",
)
_TOO_DEEP = LeftOut(
    "dropped",
    "Claude Code skips this file: it is the fifth import in a chain, and only four load.",
    "Import it from CLAUDE.md itself.",
)
_OUTSIDE = LeftOut(
    "dropped",
    "Claude Code skips this file: it is outside the project, and was never approved.",
    "Start `claude` in the project and allow external imports when it asks; `claude -p` never "
    "asks. Or copy the file into the project.",
)
_NOT_TEXT = LeftOut(
    "unused",
    "Claude Code skips this file, because it does not import files with this ending.",
    "Put its text into a .md or .txt file, and import that.",
)
_FOR_SOME_PATHS = LeftOut(
    "off",
    "This file loads only once Claude reads a file that its `paths` name.",
    "To have it in every session, remove `paths` from its front matter.",
)
_SECOND_CHOICE = LeftOut(
    "off",
    "This file is not loaded, because Claude Code has a CLAUDE.md to read instead.",
    "To load both, add the line @AGENTS.md to CLAUDE.md.",
)


class Source(Struct, kw_only=True):
    path: Path
    folder: Path
    """The folder whose instructions it belongs to."""
    kind: str
    """As a session's record names it."""
    raw: bytes = b""
    left_out: LeftOut | None = None
    error: str = ""

    @property
    def text(self) -> str:
        return self.raw.decode("utf-8", "replace")


def select(context: Context) -> list[Source]:
    return _Selection(context).all()


class _Selection:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._found: dict[str, Source] = {}
        """By real path."""

    def all(self) -> list[Source]:
        context = self._context
        if not context.scope.foreign:
            self._add(Source(path=MANAGED / "CLAUDE.md", folder=MANAGED, kind="Managed"))
            self._add_rules(MANAGED / ".claude/rules", MANAGED, "Managed")
        own = context.install.folder
        self._add(Source(path=own / "CLAUDE.md", folder=own, kind="User"))
        self._add_rules(own / "rules", own, "User")
        has_own = False
        for folder in reversed(context.above):
            if self._is_checked_out(folder):
                has_own |= self._add_named(folder, "Project", "CLAUDE.md", ".claude/CLAUDE.md")
                self._add_rules(folder / ".claude/rules", folder, "Project")
            has_own |= self._add_named(folder, "Local", "CLAUDE.local.md")
        for folder in filter(self._is_checked_out, reversed(context.above)):
            for path in (folder / "AGENTS.md", folder / ".claude/AGENTS.md"):
                left_out = _SECOND_CHOICE if has_own else None
                self._add(Source(path=path, folder=folder, kind="Project", left_out=left_out))
        self._follow_the_record()
        return list(self._found.values())

    def _is_checked_out(self, folder: Path) -> bool:
        """A worktree inside its repository has its own copy of what is committed."""
        context = self._context
        inside = folder.is_relative_to(context.scope.locate(context.root))
        return not (context.checkout and inside) or folder.is_relative_to(context.checkout)

    def _add_named(self, folder: Path, kind: str, *names: str) -> bool:
        """Whether any of them brings text."""
        sources = [Source(path=folder / name, folder=folder, kind=kind) for name in names]
        for source in sources:
            self._add(source)
        return any(not each.left_out and markdown_body(each.text) for each in sources)

    def _add_rules(self, rules: Path, folder: Path, kind: str) -> None:
        for path in _markdown_below(rules, set()):
            source = Source(path=path, folder=folder, kind=kind)
            if not path.resolve().is_relative_to(folder.resolve()):
                source.left_out = self._unapproved(source)
            self._add(source, is_rule=True)

    def _add(self, source: Source, hops: int = 0, is_rule: bool = False) -> None:
        context, path = self._context, source.path
        is_near = source.folder in (context.folder, context.install.folder)
        if not is_near and not os.path.lexists(path):
            return
        real = os.path.realpath(path)
        known = self._found.get(real)
        if known and (known.left_out not in (_TOO_DEEP, _FOR_SOME_PATHS) or source.left_out):
            return
        if not _read(source):
            return
        source.left_out = context.all_off or context.excluded(path) or source.left_out
        followed = not source.left_out
        if followed and is_rule and is_for_some_paths(source.text):
            source.left_out = _FOR_SOME_PATHS
        if known and source.left_out:
            return
        self._found[real] = source
        for names in imports_in(source.text) if followed else ():
            # Most of what follows an @ is a person or a decorator, not a file.
            paths = (context.scope.locate(name, Path(real).parent) for name in names)
            if imported := next(filter(os.path.isfile, map(os.path.normpath, paths)), None):
                child = Source(path=Path(imported), folder=source.folder, kind=source.kind)
                child.left_out = _TOO_DEEP if hops >= _MAX_HOPS else self._unapproved(child)
                if not has_text_ending(child.path):
                    child.left_out = _NOT_TEXT
                self._add(child, hops + 1, is_rule)

    def _unapproved(self, source: Source) -> LeftOut | None:
        context = self._context
        if source.kind in SHARED_KINDS or context.install.projects.get(context.root):
            return None
        inside = context.folder and source.path.resolve().is_relative_to(context.folder.resolve())
        return None if inside else _OUTSIDE

    def _follow_the_record(self) -> None:
        """Where nothing has changed since a session began, its own list outranks our reckoning."""
        context = self._context
        recorded = context.recorded(source.path for source in self._found.values())
        if recorded is None or context.folder is None or context.all_off:
            return
        loaded = {os.path.realpath(path) for path in recorded if "\0" not in str(path)}
        for real, source in self._found.items():
            if real not in loaded:
                if not source.left_out and markdown_body(source.text):
                    source.left_out = context.not_recorded(source.kind, recorded)
            elif source.left_out is not _OUTSIDE:  # an approval can be withdrawn without a trace
                source.left_out = None
        for path, file in recorded.items():
            if file.kind in ("Project", "Local") and os.path.isfile(path):
                source = Source(path=path, folder=context.folder, kind=file.kind)
                if _read(source) and markdown_body(source.text) == file.content.strip():
                    source.left_out = self._unapproved(source)
                    if not source.left_out:
                        self._found.setdefault(os.path.realpath(path), source)


def _read(source: Source) -> bool:
    """Whether the file is there."""
    try:
        if (status := files.status(source.path)) is None:
            return False
        if status.st_size > _LARGEST:
            source.left_out = source.left_out or _TOO_LARGE
        source.raw = files.read_bytes(source.path, MAX_FILE_BYTES) or b""
    except Unreadable as error:
        source.error = "" if source.left_out else str(error)
    return True


def _markdown_below(folder: Path, visited: set[str]) -> Iterator[Path]:
    if not os.path.isdir(folder) or (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    tracking.watch(folder)
    try:
        entries = files.list_dir(folder)
    except Unreadable:
        yield folder  # reading it fails too, and makes the row that says so
        return
    for path in entries:
        if os.path.isdir(path):
            yield from _markdown_below(path, visited)
        elif path.suffix == ".md":
            with suppress(RuntimeError):  # a link to itself
                path.resolve()
                yield path
