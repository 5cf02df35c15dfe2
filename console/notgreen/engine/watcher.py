"""The resident worker that reports changed files."""

import os
import time
from collections.abc import Generator

import watchfiles

from notgreen.access.mount_table import mount_of, mount_table
from notgreen.access.tracking import Stamp, stamp
from notgreen.model.platform import on_mac
from notgreen.readings.scope import Scope

_DEBOUNCE_MS = 200
_STEP_MS = 200
_FIRST_LOOK_MS = 600
_POLL_SECONDS = 1.0


def changes(scope: Scope, paths: list[str]) -> Generator[dict[str, Stamp]]:
    """The stamp of every local path, and then of those that change.

    Watching a hung mount freezes the interpreter, so remote paths are left to the poll.
    """
    table, parent = mount_table(), os.getppid()
    local = [path for path in paths if not ((mount := mount_of(path, table)) and mount.remote)]
    known: dict[str, Stamp] = {}
    # A Mac's file events come through a framework that is not safe in a fork.
    while on_mac() and os.getppid() == parent:
        if news := dict({path: stamp(path) for path in local}.items() - known.items()):
            known |= news
            yield news
        time.sleep(_POLL_SECONDS)
    while not on_mac() and (by_folder := _by_folder(local)):
        # Whatever changed before the watch was set up is caught by looking at every path once.
        candidates = local
        for events in watchfiles.watch(
            *by_folder,
            watch_filter=None,
            recursive=False,
            debounce=_DEBOUNCE_MS,
            step=_STEP_MS,
            rust_timeout=_FIRST_LOOK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            if os.getppid() != parent:  # with the fork server gone, nobody may be left to end us
                return
            touched = {folder for _, path in events for folder in (path, os.path.dirname(path))}
            near = [path for folder in touched for path in by_folder.get(folder, ())]
            fresh = {path: stamp(path) for path in (*candidates, *near)}
            candidates = []
            if news := dict(fresh.items() - known.items()):
                known |= news
                yield news
            if any(_folders_moved(change, path, by_folder) for change, path in events):
                break


def _by_folder(paths: list[str]) -> dict[str, list[str]]:
    """Each path under its nearest folder that exists."""
    grouped: dict[str, list[str]] = {}
    for path in paths:
        folder = path
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        grouped.setdefault(folder, []).append(path)
    return grouped


def _folders_moved(change: watchfiles.Change, path: str, by_folder: dict[str, list[str]]) -> bool:
    if change == watchfiles.Change.deleted:
        return path in by_folder
    awaited = by_folder.get(os.path.dirname(path), ())
    leads_there = any(f"{other}/".startswith(f"{path}/") for other in awaited)
    return change == watchfiles.Change.added and leads_there and os.path.isdir(path)
