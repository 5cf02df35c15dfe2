"""The files that OpenClaw would index for an agent, and the notes that it would not."""

import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.access.globbing import MAX_DEPTH
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.index.settings import ExtraPath, Search, is_current
from notgreen.systems.openclaw.install import Install

_LOWER_CASE_UNTIL = (2026, 4, 23)
_WATCHED_PATHS = 256
_MOST_SEARCHED = 20_000
"""A workspace may hold anything. The search for stray notes ends after this many entries."""
_NOT_NOTES = re.compile(
    r"(?i)(agents|soul|identity|tools|user|heartbeat|boot|bootstrap|dreams|claude"
    r"|readme|license|changelog|contributing|skill)\.md"
)
_NOT_NOTE_FOLDERS = frozenset(
    {"node_modules", "skills", "hooks", "venv", "site-packages", "vendor"}
)
_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def in_scope(scope: Scope, install: Install, agent: Agent, search: Search) -> dict[str, Path]:
    """By the name that the index would give each. Symbolic links are never followed."""
    workspace = agent.workspace
    listed = {path.name for path in files.list_dir(workspace)}
    names = ["MEMORY.md", "USER.md"] if is_current(install) else ["MEMORY.md"]
    if "MEMORY.md" not in listed and install.version and install.version < _LOWER_CASE_UNTIL:
        names.append("memory.md")
    roots = [(workspace / name, "") for name in (*names, "memory") if name in listed]
    for extra in search.extra_paths:
        extra = extra if isinstance(extra, ExtraPath) else ExtraPath(extra)
        root = Path(os.path.normpath(scope.locate(extra.path.strip(), workspace)))
        if extra.path.strip() and not is_beyond_the_copy(scope, workspace, root):
            roots.append((root, extra.pattern))
    found: dict[str, Path] = {}
    for root, pattern in roots:
        for path in _markdown_under(root, pattern):
            found.setdefault(os.path.realpath(path) if search.extra_paths else str(path), path)
    return {os.path.relpath(path, workspace): path for path in found.values()}


def is_beyond_the_copy(scope: Scope, workspace: Path, path: Path) -> bool:
    """Such a path means a folder of the machine that the home came from."""
    inside = scope.holds(Path(os.path.normpath(path)))
    return scope.foreign and scope.holds(workspace) and not inside


def outside(install: Install, agent: Agent, covered: set[str]) -> list[str]:
    """Prompt files, skills and checked-out projects are no notes."""
    others = {str(other.workspace) for other in install.agents} | {str(install.state_dir)}

    def may_hold_notes(entry: os.DirEntry[str]) -> bool:
        return (
            not entry.name.startswith(".")
            and entry.name not in _NOT_NOTE_FOLDERS
            and entry.path not in others
            and (not entry.is_symlink() or entry.path == str(agent.workspace / "memory"))
            and os.access(entry.path, os.R_OK | os.X_OK)
            and not os.path.lexists(f"{entry.path}/.git")
        )

    strays = []
    with suppress(Unreadable), tracking.unwatched():
        for entry in islice(_walk(str(agent.workspace), may_hold_notes), _MOST_SEARCHED):
            name = entry.path.removeprefix(f"{agent.workspace}/")
            kinds = (".md", ".markdown", ".txt") if name.startswith("memory/") else (".md",)
            is_note = entry.name.lower().endswith(kinds) and not _NOT_NOTES.fullmatch(entry.name)
            if is_note and name not in covered and not entry.name.startswith("."):
                strays.append(name)
    return sorted(strays)


def _markdown_under(root: Path, pattern: str) -> Iterator[Path]:
    found = None if root.is_symlink() else files.status(root)
    if found and stat.S_ISREG(found.st_mode) and root.suffix == ".md":
        yield root
    elif found and stat.S_ISDIR(found.st_mode):
        wanted = re.compile(_as_regex(pattern or "**"), re.DOTALL)
        for entry in _walk(
            str(root), lambda e: not e.is_symlink() and e.name != ".openclaw-repair"
        ):
            is_note = entry.name.endswith(".md") and entry.is_file(follow_symlinks=False)
            if is_note and wanted.fullmatch(entry.path.removeprefix(f"{root}/")):
                yield Path(entry.path)


def _walk(
    folder: str, descend: Callable[[os.DirEntry[str]], bool], depth: int = 0
) -> Iterator[os.DirEntry[str]]:
    if depth > MAX_DEPTH:
        raise Unreadable(f"{folder}: nested over the limit of {MAX_DEPTH} folders")
    if len(tracking.stamps) < _WATCHED_PATHS:  # the poll covers the rest of a large tree
        tracking.watch(Path(folder))
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise files.unreadable(Path(folder), error) from None
    for entry in entries:
        yield entry
        if _is_folder(entry, depth) and descend(entry):
            yield from _walk(entry.path, descend, depth + 1)


def _is_folder(entry: os.DirEntry[str], depth: int) -> bool:
    """Of links, only a `memory` at the top is looked through: another may lead to a hung mount."""
    if depth == 0 and entry.name == "memory":
        return os.path.isdir(entry.path)
    return entry.is_dir(follow_symlinks=False)


def _as_regex(glob: str) -> str:
    def translated(match: re.Match[str]) -> str:
        part = match[0]
        if match["choices"] is not None:
            return f"(?:{'|'.join(map(_as_regex, match['choices'].split(',')))})"
        if match["range"]:
            return part.replace("[!", "[^")
        return _GLOB_PARTS.get(part) or re.escape(part)

    parts = r"\*\*/?|\{(?P<choices>[^{}]*)\}|(?P<range>\[[!^]?[\w.-]+\])|."
    return re.sub(parts, translated, glob.removeprefix("./"))
