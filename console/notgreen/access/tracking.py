"""What a read came across: the files to watch for change, and the secrets to mask."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from notgreen.access.mount_table import MOUNT_TABLE, mount_table

Stamp = tuple[int, int, int] | None

_SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")

stamps: dict[str, Stamp] = {}
secrets: set[str] = set()


def stamp(path: str | Path) -> Stamp:
    """Changes when the content does, and not when a SQLite reader makes its side files."""
    if path == MOUNT_TABLE:
        return hash(tuple(mount_table())), 0, 0
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            names = [name for name in os.listdir(path) if not name.endswith(_SQLITE_SIDE_FILES)]
            return status.st_ino ^ hash(frozenset(names)), len(names), 0
    except (OSError, ValueError):
        return None
    if status.st_size == 0 and str(path).endswith("-wal"):
        return None
    return status.st_ino ^ status.st_mode, status.st_size, status.st_mtime_ns


def changed_at(stamp: Stamp) -> float:
    """The epoch of a file's last change; 0 for a folder, or for nothing."""
    return stamp[2] / 1e9 if stamp else 0.0


def watch(path: Path) -> None:
    """Read again when this changes or appears. Call it before reading, so no change is missed."""
    try:
        real = _real_path(str(path))
    except ValueError:
        return
    if real not in stamps:
        stamps[real] = stamp(real)


def watch_mounts() -> None:
    """Read again when something is mounted or unmounted."""
    stamps[MOUNT_TABLE] = stamp(MOUNT_TABLE)


def _real_path(path: str) -> str:
    folder, _, name = path.rpartition("/")
    if not folder or name in ("", ".", "..") or os.path.islink(path):
        return os.path.realpath(path)
    return f"{_real_folder(folder).rstrip('/')}/{name}"


_real_folder = lru_cache(256)(_real_path)


def start_again() -> None:
    """For the next read in the same process."""
    stamps.clear()
    secrets.clear()
    _real_folder.cache_clear()


@contextmanager
def unwatched() -> Iterator[None]:
    """For a look at files that change far more often than what is taken from them."""
    known = set(stamps)
    try:
        yield
    finally:
        for path in stamps.keys() - known:
            del stamps[path]


def hide(found: Iterable[str]) -> None:
    secrets.update(found)
