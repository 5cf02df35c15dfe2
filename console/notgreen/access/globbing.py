"""Finds files by a glob. Unlike `Path.glob`, a folder that cannot be listed is an error."""

import os
import re
import stat
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.model.errors import Unreadable

MAX_DEPTH = 32
_WATCHED_FOLDERS = 64


def split_glob(path: Path) -> tuple[Path, tuple[str, ...]]:
    """The last folder that has no wildcard, and the parts below it."""
    for position, part in enumerate(path.parts):
        if re.search(r"[*?]", part):
            return Path(*path.parts[:position]), path.parts[position:]
    return path, ()


def matching(root: Path, pattern: tuple[str, ...]) -> dict[str, os.stat_result]:
    """The regular files, by their path below `root`. Wildcards pass over hidden names."""
    if not files.exists(root):
        raise Unreadable(f"{root}: no such folder")
    if pattern[-1] == "**":
        pattern = (*pattern, "*")
    return dict(_below(str(root), "", pattern))


def _below(
    folder: str, prefix: str, pattern: tuple[str, ...]
) -> Iterator[tuple[str, os.stat_result]]:
    if prefix.count("/") > MAX_DEPTH:
        raise Unreadable(f"{folder}: nested over the limit of {MAX_DEPTH} folders")
    if len(tracking.stamps) < _WATCHED_FOLDERS:  # the poll covers the rest of a large tree
        tracking.watch(Path(folder))
    part, rest = pattern[0], pattern[1:]
    if part == "**":
        yield from _below(folder, prefix, rest)
    for entry in _entries(folder):
        hidden = entry.name.startswith(".") and not part.startswith(".")
        if hidden or not fnmatchcase(entry.name, part):
            continue
        if part == "**":
            if entry.is_dir(follow_symlinks=False):
                yield from _below(entry.path, f"{prefix}{entry.name}/", pattern)
        elif rest:
            if entry.is_dir():
                yield from _below(entry.path, f"{prefix}{entry.name}/", rest)
        elif (status := _status(entry)) and stat.S_ISREG(status.st_mode):
            yield prefix + entry.name, status


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError as error:
        raise files.unreadable(Path(folder), error) from None


def _status(entry: os.DirEntry[str]) -> os.stat_result | None:
    try:
        return entry.stat()
    except FileNotFoundError:  # just deleted, or a link to nothing
        return None
    except OSError as error:
        raise files.unreadable(Path(entry.path), error) from None
