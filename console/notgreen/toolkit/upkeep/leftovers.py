"""Finds cruft by what it is known to be, never by what it is not, and behind no symbolic link."""

import os
import re
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from notgreen.access import files
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import Kind, Leftover

_DATED_OR_ROTATED_LOG = re.compile(r".+-\d{4}-\d\d-\d\d(\.\d+)?\.log(\.gz)?|.+\.log\.\d+(\.gz)?")

Listing = dict[Path, os.stat_result]


class Sweep:
    """One look through a program's folder."""

    def __init__(self, scope: Scope, root: Path) -> None:
        self.root = root
        self.limits = scope.config.upkeep
        self.now = time.time() if scope.now is None else scope.now
        self.leftovers: list[Leftover] = []
        self.kept: dict[str, tuple[int, int]] = {}
        self.examined = 0

    def listing(self, folder: Path, pattern: str | re.Pattern[str] = ".+") -> Listing:
        """The regular files in a folder whose names match."""
        if is_behind_link(folder, self.root) or not os.path.isdir(folder):
            return {}
        found: Listing = {}
        for path in files.list_dir(folder):
            self.examined += 1
            if re.fullmatch(pattern, path.name):
                with suppress(FileNotFoundError):
                    if stat.S_ISREG((status := path.lstat()).st_mode):
                        found[path] = status
        return found

    def older(self, listing: Listing, seconds: float) -> Listing:
        return {path: s for path, s in listing.items() if self.now - s.st_mtime >= seconds}

    def add(self, kind: Kind, listing: Listing) -> None:
        self.leftovers += [Leftover(str(path), kind, s.st_size) for path, s in listing.items()]

    def add_old(self, kind: Kind, listing: Listing) -> None:
        self.add(kind, self.older(listing, self.limits.old_after))

    def add_old_logs(self, folder: Path) -> None:
        """Old by its last write, whatever its name says. The newest log is always kept."""
        logs = self.listing(folder, r".+\.log(\.\d+)?(\.gz)?")
        newest = max(logs, key=lambda path: (logs[path].st_mtime, path.name), default=None)
        spent = (p for p in logs if p != newest and _DATED_OR_ROTATED_LOG.fullmatch(p.name))
        self.add_old("log", {path: logs[path] for path in spent})

    def keep(self, what: str, statuses: Iterable[os.stat_result]) -> None:
        if sizes := [status.st_size for status in statuses]:
            self.kept[what] = len(sizes), sum(sizes)


def is_behind_link(folder: Path, root: Path) -> bool:
    """The program's own folder may be a link; nothing under it is followed."""
    inside = (each for each in (folder, *folder.parents) if root in each.parents)
    return any(map(os.path.islink, inside))
