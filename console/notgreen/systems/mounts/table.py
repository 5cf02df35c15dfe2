"""Finds what is mounted at a path without touching a mount that could hang or wake."""

import os
from collections.abc import Iterable

from notgreen.access.mount_table import MountEntry, mount_table

_MOST_LINKS = 40


class Table:
    def __init__(self, entries: list[MountEntry]) -> None:
        self.entries = entries
        ids = {entry.id for entry in entries}
        self._standing_on = {
            (
                entry.parent if entry.parent in ids and entry.parent != entry.id else "",
                entry.path,
            ): entry
            for entry in entries
        }

    def stack(self, path: str) -> list[MountEntry]:
        """The mounts that a walk to `path` crosses. One that another covers is not among them."""
        crossed: list[MountEntry] = []
        for folder in _way_to(path):
            while entry := self._standing_on.get((crossed[-1].id if crossed else "", folder)):
                crossed.append(entry)
        return crossed

    def at(self, path: str) -> MountEntry | None:
        crossed = self.stack(path)
        return crossed[-1] if crossed and crossed[-1].path == path else None

    def resolve(self, path: str) -> str:
        """Like `realpath`, but links are followed on local file systems only."""
        done, links = "/", 0
        ahead = path.split("/")
        while ahead:
            step = os.path.normpath(os.path.join(done, ahead.pop(0)))
            if links < _MOST_LINKS and (target := self._link(step)):
                links += 1
                done = "/" if target.startswith("/") else done
                ahead[:0] = target.split("/")
            else:
                done = step
        return done

    def _link(self, path: str) -> str:
        if self.at(path) or any(entry.remote and entry.path != "/" for entry in self.stack(path)):
            return ""
        try:
            return os.readlink(path)
        except OSError:
            return ""


def current_table() -> Table:
    return Table(mount_table())


def option(options: Iterable[str], name: str) -> str:
    """The value of `name=value`, or nothing."""
    return next((each.partition("=")[2] for each in options if each.startswith(f"{name}=")), "")


def _way_to(path: str) -> list[str]:
    names = [name for name in path.split("/") if name]
    return ["/" + "/".join(names[:depth]) for depth in range(len(names) + 1)]
