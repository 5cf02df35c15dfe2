"""The freedesktop.org trash, which file managers and `gio trash` restore from."""

import errno
import itertools
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

from msgspec import Struct

_BATCH_KEY = "X-Notgreen-Batch"
_INFO = ".trashinfo"
_LONGEST_STEM = 200


class Trashed(Struct):
    file: Path
    info: Path
    original: Path
    batch: str


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.exists(each))


def on_volume_of(path: Path, uid: int) -> Path:
    """The trash for what lies on another file system than its owner's home."""
    real = path.resolve()
    return next(each for each in (real, *real.parents) if os.path.ismount(each)) / f".Trash-{uid}"


def can_take(trash: Path, source: Path) -> bool:
    """Whether the acting user can move files there by renaming, which cannot stop half-way."""
    there = nearest_existing(trash)
    found = there.stat()
    if there == trash and (trash.is_symlink() or found.st_uid != os.geteuid()):
        return False
    usable = stat.S_ISDIR(found.st_mode) and os.access(there, os.W_OK | os.X_OK, effective_ids=True)
    return usable and found.st_dev == source.stat().st_dev


def put(path: Path, trash: Path, batch: str) -> None:
    """The record comes first, so no file is ever in the trash without its way back."""
    for folder in (trash, trash / "files", trash / "info"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    record = (
        f"[Trash Info]\nPath={quote_from_bytes(os.fsencode(path))}\n"
        f"DeletionDate={time.strftime('%Y-%m-%dT%H:%M:%S')}\n{_BATCH_KEY}={batch}\n"
    )
    stem = os.fsdecode(os.fsencode(path.name)[:_LONGEST_STEM])
    for name in itertools.chain([stem], (f"{stem}.{copy}" for copy in itertools.count(2))):
        file, info = trash / "files" / name, trash / "info" / f"{name}{_INFO}"
        if os.path.lexists(file):
            continue
        try:
            info.touch(0o600, exist_ok=False)
        except FileExistsError:
            continue
        try:
            info.write_text(record, "ascii")
            path.rename(file)
        except OSError:
            info.unlink()
            raise
        return


def ours_in(trash: Path) -> Iterator[Trashed]:
    """What `put` has moved, and nobody has restored or emptied since."""
    for info in sorted((trash / "info").glob(f"*{_INFO}")):
        file = trash / "files" / info.name.removesuffix(_INFO)
        if not info.is_file() or not os.path.lexists(file):
            continue
        with suppress(OSError, KeyError):
            lines = info.read_text("ascii", "replace").splitlines()
            fields = {key: value for key, _, value in (line.partition("=") for line in lines)}
            original = Path(os.fsdecode(unquote_to_bytes(fields["Path"])))
            yield Trashed(file, info, original, fields[_BATCH_KEY])


def restore(item: Trashed) -> None:
    """Never over a file that has taken its place."""
    if os.path.lexists(item.original):
        raise FileExistsError(errno.EEXIST, "another file has taken its place")
    item.original.parent.mkdir(parents=True, exist_ok=True)
    item.file.rename(item.original)
    item.info.unlink()
