"""Finds the unit files that were written on this box.

A manager forgets a unit that nothing refers to, so its own list lacks a misspelt service and a
timer that was never started.
"""

import os
import re
from contextlib import suppress

from notgreen.access.mount_table import MountEntry
from notgreen.toolkit.systemd.client import is_stock
from notgreen.toolkit.systemd.paths import OnRemoteMount, exists

_NAME = re.compile(r"[\w:.\\-]+(@[\w:.\\@-]+)?\.(service|timer)", re.ASCII)
_NOT_WRITTEN = re.compile(r"/(generator(\.\w+)?|transient|\w+\.control)$")


def own_unit_files(unit_path: list[str], mounts: list[MountEntry]) -> dict[str, int]:
    """Each one's name, and when it changed."""
    found = {}
    for folder in unit_path:
        if is_stock(folder) or _NOT_WRITTEN.search(folder):
            continue
        with suppress(OSError, OnRemoteMount):
            for entry in list(os.scandir(folder)) if exists(folder, mounts) else ():
                if _NAME.fullmatch(entry.name) and not _is_alias_or_mask(entry):
                    found[entry.name] = entry.stat(follow_symlinks=False).st_mtime_ns
    return found


def _is_alias_or_mask(entry: os.DirEntry[str]) -> bool:
    if not entry.is_symlink():
        return False
    target = os.readlink(entry)
    return os.path.basename(target) != entry.name or is_stock(target)
