"""The resident worker that reports changed files, and changes to what is mounted."""

import os
import select
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from typing import BinaryIO

from notgreen.access.folder_events import FolderEvents
from notgreen.access.mount_table import MOUNT_TABLE, mount_of, mount_table
from notgreen.access.tracking import Stamp, stamp
from notgreen.model.platform import on_mac
from notgreen.readings.scope import Scope

_PARENT_SECONDS = 5.0
_POLL_SECONDS = 1.0
_MOUNTING_SECONDS = 0.2
"""Starting a container mounts a dozen things."""


def changes(scope: Scope, paths: list[str]) -> Generator[dict[str, Stamp]]:
    """The stamp of every local path, and then of those that change."""
    parent = os.getppid()
    known: dict[str, Stamp] = {}
    for touched in _polled(paths) if on_mac() else _announced(paths):
        if os.getppid() != parent:  # with the fork server gone, nobody may be left to end us
            return
        if news := dict({path: stamp(path) for path in touched}.items() - known.items()):
            known |= news
            yield news


def _local(paths: list[str]) -> list[str]:
    """Watching a hung mount freezes the interpreter, so remote paths are left to the poll."""
    table = mount_table()
    remote = tuple(f"{entry.path.rstrip('/')}/" for entry in table if entry.remote)
    return [
        path
        for path in paths
        if not (f"{path}/".startswith(remote) and (mount := mount_of(path, table)) and mount.remote)
    ]


def _polled(paths: list[str]) -> Iterator[list[str]]:
    """A Mac's file events come through a framework that is not safe in a fork."""
    while True:
        yield _local(paths)
        time.sleep(_POLL_SECONDS)


def _announced(paths: list[str]) -> Iterator[list[str]]:
    with open(MOUNT_TABLE, "rb") as mounts:
        while True:
            with suppress(FileNotFoundError):  # a folder may go between being found and watched
                yield from _until_moved(paths, mounts)


def _until_moved(paths: list[str], mounts: BinaryIO) -> Iterator[list[str]]:
    """Ends when other folders have to be watched."""
    local = _local(paths)
    files = [path for path in local if path != MOUNT_TABLE]
    by_folder = _by_folder(files)
    with closing(FolderEvents(by_folder)) as events:
        either = select.poll()
        either.register(events, select.POLLIN)
        either.register(mounts, select.POLLPRI)
        yield local  # whatever changed before the watch was set up
        moved = _by_folder(files).keys() != by_folder.keys()
        while not (moved or events.lost_track):
            if mounts.fileno() in dict(either.poll(_PARENT_SECONDS * 1000)):
                time.sleep(_MOUNTING_SECONDS)
                return
            changed = events.wait(0)
            folders = changed.union(map(os.path.dirname, changed))
            yield [path for folder in folders for path in by_folder.get(folder, ())]
            moved = any(_is_awaited_folder(path, by_folder) for path in changed)


def _by_folder(paths: list[str]) -> dict[str, list[str]]:
    """Each path under its nearest folder that exists."""
    grouped: dict[str, list[str]] = {}
    for path in paths:
        folder = path
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        grouped.setdefault(folder, []).append(path)
    return grouped


def _is_awaited_folder(path: str, by_folder: dict[str, list[str]]) -> bool:
    awaited = by_folder.get(os.path.dirname(path), ())
    return any(f"{other}/".startswith(f"{path}/") for other in awaited) and os.path.isdir(path)
