"""The resident worker that reports changed files."""

import os
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

from notgreen.access.folder_events import FolderEvents
from notgreen.access.mount_table import mount_of, mount_table
from notgreen.access.tracking import Stamp, stamp
from notgreen.model.platform import on_mac
from notgreen.readings.scope import Scope

_PARENT_SECONDS = 5.0
_POLL_SECONDS = 1.0


def changes(scope: Scope, paths: list[str]) -> Generator[dict[str, Stamp]]:
    """The stamp of every local path, and then of those that change.

    Watching a hung mount freezes the interpreter, so remote paths are left to the poll.
    """
    table, parent = mount_table(), os.getppid()
    local = [path for path in paths if not ((mount := mount_of(path, table)) and mount.remote)]
    known: dict[str, Stamp] = {}
    for touched in _polled(local) if on_mac() else _announced(local):
        if os.getppid() != parent:  # with the fork server gone, nobody may be left to end us
            return
        if news := dict({path: stamp(path) for path in touched}.items() - known.items()):
            known |= news
            yield news


def _polled(paths: list[str]) -> Iterator[list[str]]:
    """A Mac's file events come through a framework that is not safe in a fork."""
    while True:
        yield paths
        time.sleep(_POLL_SECONDS)


def _announced(paths: list[str]) -> Iterator[list[str]]:
    while by_folder := _by_folder(paths):
        # A folder may go between being found and being watched.
        with suppress(FileNotFoundError), closing(FolderEvents(by_folder)) as events:
            yield paths  # whatever changed before the watch was set up
            moved = _by_folder(paths).keys() != by_folder.keys()
            while not (moved or events.lost_track):
                changed = events.wait(_PARENT_SECONDS)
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
