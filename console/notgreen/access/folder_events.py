"""Waits for changes in folders, at no cost while there are none. Linux only."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from inotify_simple import INotify, flags, masks

_CHANGES = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | masks.MOVE
_FOLDER_GONE = flags.DELETE_SELF | flags.MOVE_SELF
_GATHER_SECONDS = 0.2


class FolderEvents:
    """Raises `OSError` once the user's watches are spent. Close it when done."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._inotify = INotify()
        self._folders: dict[int, list[str]] = {}
        """A bind mount gives one folder two names."""
        self.lost_track = False
        """A folder has gone, or events were dropped, so it is time for a new one of these."""
        for folder in folders:
            with suppress(PermissionError):
                watch = self._inotify.add_watch(folder, _CHANGES | _FOLDER_GONE)
                self._folders.setdefault(watch, []).append(folder)

    def fileno(self) -> int:
        return int(self._inotify.fileno())

    def wait(self, seconds: float) -> set[str]:
        """The paths that changed, or none if that many seconds pass."""
        if events := self._inotify.read(int(1000 * seconds)):
            time.sleep(_GATHER_SECONDS)
            events += self._inotify.read(0)
        self.lost_track |= any(
            event.mask & (_FOLDER_GONE | flags.IGNORED | flags.Q_OVERFLOW) for event in events
        )
        return {
            os.path.join(folder, event.name) if event.name else folder
            for event in events
            for folder in self._folders.get(event.wd, ())
        }

    def close(self) -> None:
        self._inotify.close()
