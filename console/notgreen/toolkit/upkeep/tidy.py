"""Moves cruft to the desktop trash, and brings it back."""

import hashlib
import os
import shlex
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import psutil

from notgreen.access import trash
from notgreen.access.accounts import acting_as, is_stand_in_for, owner_of
from notgreen.access.commands import require_rights_of
from notgreen.access.processes import open_paths
from notgreen.model.evidence import Lines
from notgreen.model.fixes import Effect, Fix, Options, Preview, Refused, Result, Work, described
from notgreen.model.platform import on_mac
from notgreen.readings.calls import Call
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import Leftover
from notgreen.text.wording import count, size
from notgreen.toolkit.upkeep.leftovers import is_behind_link

T = TypeVar("T")
_USUAL_TRASH = ".local/share/Trash"


class Tidy(Fix):
    """The trash itself records what was moved, so even an interrupted run can be undone."""

    def __init__(self, scope: Scope, root: Path, row: str, sweep: Call) -> None:
        self.scope, self.root, self.sweep = scope, root, sweep
        self.tag = hashlib.sha256(os.fsencode(row)).hexdigest()[:16]
        self.owner = owner_of(root)
        require_rights_of(self.owner)
        self.trash = self._choose_trash()
        self.listed: list[Leftover] = []

    def preview(self, options: Options) -> Preview:
        if options.undo:
            paths = [str(item.original) for item in self._last_batch()]
            return self._preview(f"Bring {count(len(paths), 'file')} back from", paths, [])
        self.listed = self._movable()
        total = size(sum(each.bytes for each in self.listed))
        return self._preview(
            f"Move {count(len(self.listed), 'file')} ({total}) to",
            [f"{size(each.bytes):>8}  {each.kind:<7}  {each.path}" for each in self.listed],
            ["Nothing until the trash is emptied; then these files are gone for good."],
        )

    def run(self, options: Options, work: Work) -> Result:
        return self._undo(work) if options.undo else self._tidy(work)

    def _preview(self, action: str, listing: list[str], could_lose: list[str]) -> Preview:
        return Preview(
            target=str(self.root),
            steps=[f"{action} {self.trash}", "Look through the folder again"],
            lock=f"tidy {self.tag}",
            fingerprint="\n".join(listing),
            could_lose=could_lose,
            blocks=[Lines("Files", listing)],
            options=["undo"],
        )

    def _tidy(self, work: Work) -> Result:
        listed, batch = self.listed or self._movable(), f"{self.tag}-{time.time_ns():020d}"

        def move(leftover: Leftover) -> None:
            path = Path(leftover.path)
            if path.is_symlink() or is_behind_link(path.parent, self.root):
                raise OSError(0, "it has become a symbolic link")
            if path.lstat().st_size != leftover.bytes:
                raise OSError(0, "it has been written to")
            trash.put(path, self.trash, batch)

        work.step(f"Move {count(len(listed), 'file')} to {self.trash}")
        moved, trouble = self._each(listed, move, lambda leftover: leftover.path)
        if moved:
            work.backed_up(
                self.trash, shlex.join(["notgreen", "fix", work.before.id, "tidy", "--undo"])
            )
        work.step("Look through the folder again")
        after = work.look()
        effect: Effect = "fixed" if after and after.verdict == "ok" else "improving"
        summary = (
            f"moved {count(len(moved), 'file')} to the trash{trouble}. "
            f"Emptying it frees their {size(sum(each.bytes for each in moved))}"
        )
        return Result(
            effect=effect if moved else "failed",
            summary=summary if moved else f"nothing was moved{trouble}",
            before=described(work.before),
            after=described(after),
            command=_how_to_empty(self.trash) if moved else "",
        )

    def _undo(self, work: Work) -> Result:
        items = self._last_batch()
        work.step(f"Bring {count(len(items), 'file')} back from {self.trash}")
        back, trouble = self._each(items, trash.restore, lambda item: str(item.original))
        work.step("Look through the folder again")
        return Result(
            effect="failed" if not back else "improving" if trouble else "fixed",
            summary=f"brought back {count(len(back), 'file')}{trouble}",
            before=described(work.before),
            after=described(work.look()),
        )

    def _each(
        self, items: Sequence[T], act: Callable[[T], None], name: Callable[[T], str]
    ) -> tuple[list[T], str]:
        """Those that it worked for, and a clause about the others."""
        done, problems = [], []
        with acting_as(self.owner):
            for item in items:
                try:
                    act(item)
                except OSError as error:
                    problems.append(f"{name(item)}: {str(error.strerror).lower()}")
                else:
                    done.append(item)
        return done, f"; {len(problems):,} left ({problems[0]})" if problems else ""

    def _movable(self) -> list[Leftover]:
        leftovers: list[Leftover] = self.sweep(self.scope).leftovers
        in_use = _open_files() if leftovers else set()
        movable = [each for each in leftovers if os.path.realpath(each.path) not in in_use]
        if not movable:
            raise Refused("a program has these files open" if leftovers else "nothing to tidy")
        with acting_as(self.owner):
            for folder in {Path(each.path).parent for each in movable}:
                if not os.access(folder, os.W_OK | os.X_OK, effective_ids=True):
                    raise Refused(f"{self.owner.name} may not change {folder}")
        return movable

    def _last_batch(self) -> list[trash.Trashed]:
        with acting_as(self.owner):
            items = [item for item in trash.ours_in(self.trash) if item.batch.startswith(self.tag)]
        if not items:
            raise Refused(f"{self.trash} holds nothing that tidy moved from here")
        last = max(item.batch for item in items)
        return [item for item in items if item.batch == last]

    def _choose_trash(self) -> Path:
        scope, owner = self.scope, self.owner
        places = [owner.home / _USUAL_TRASH, scope.home / _USUAL_TRASH]
        if owner.uid == scope.user.uid:
            data = "" if is_stand_in_for(owner) else os.environ.get("XDG_DATA_HOME", "")
            places[0] = (
                Path(data, "Trash") if data.startswith("/") else scope.user.home / _USUAL_TRASH
            )
        places.insert(1, trash.on_volume_of(self.root, owner.uid))
        if not scope.live:  # the demo's files stay out of the user's real trash
            places = places[-1:]
        with acting_as(owner):
            usable = next((place for place in places if trash.can_take(place, self.root)), None)
        if usable is None:
            raise Refused(f"{owner.name} has no trash on the file system of {self.root}")
        return usable


def _open_files() -> set[str]:
    return {str(path) for process in psutil.process_iter() for path in open_paths(process)}


def _how_to_empty(folder: Path) -> str:
    """A Mac's own trash is closed to programs in a terminal, so ours is not the Finder's."""
    by_hand = shlex.join(["rm", "-r", str(folder / "files"), str(folder / "info")])
    return f"{by_hand if on_mac() else 'gio trash --empty'}  # deletes all that is in the trash"
