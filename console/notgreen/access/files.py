"""Reads watched files. Each one read is watched for change, and each failure names its cause."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from notgreen.access import tracking
from notgreen.model.errors import Unreadable
from notgreen.text.wording import size

MAX_BYTES = 256_000_000


def status(path: Path, *, watch: bool = True) -> os.stat_result | None:
    """None only if it is not there: no permission or a broken link is `Unreadable`."""
    if watch:
        tracking.watch(path)
    try:
        return path.stat()
    except FileNotFoundError:
        if path.is_symlink():
            raise Unreadable(f"{path}: broken symbolic link") from None
        return None
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None


def exists(path: Path) -> bool:
    return status(path) is not None


def list_dir(path: Path) -> list[Path]:
    """Sorted entries; none if the folder is not there."""
    if not exists(path):
        return []
    try:
        return sorted(path.iterdir())
    except OSError as error:
        raise unreadable(path, error) from None


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """A regular file, for streaming. A FIFO or device is refused instead of waited on."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise Unreadable(f"{path}: not a regular file")
        with open(descriptor, "rb") as file:
            yield file
    except OSError as error:
        raise unreadable(path, error) from None


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes | None:
    found = status(path)
    if found is None:
        return None
    if found.st_size > limit:
        raise Unreadable(f"{path}: {size(found.st_size)} is over the limit of {size(limit)}")
    with opened(path) as file:
        return file.read()


def read_text(path: Path, limit: int = MAX_BYTES) -> str | None:
    """UTF-8 without its BOM; a bad byte becomes U+FFFD, as it does in Node."""
    raw = read_bytes(path, limit)
    return None if raw is None else raw.decode("utf-8-sig", "replace")


def read_json(path: Path) -> Any:
    """None only if the file is not there."""
    text = read_text(path)
    if text is None:
        return None
    value = parse_json(text, str(path))
    if value is None:
        raise Unreadable(f"{path}: holds only null")
    return value


def parse_json(text: object, origin: str) -> Any:
    # The standard parser accepts the half surrogate pairs that JavaScript writes when it cuts text.
    if not isinstance(text, str | bytes):
        raise Unreadable(f"{origin}: holds no JSON text")
    try:
        return json.loads(text)
    except ValueError as error:
        raise Unreadable(f"{origin}: not valid JSON: {error}") from None
    except RecursionError:
        raise Unreadable(f"{origin}: nested too deeply") from None


def tail(path: Path, max_bytes: int = 256_000) -> list[str]:
    """The last whole lines of a log. Logs change too often to be watched."""
    if status(path, watch=False) is None:
        return []
    with opened(path) as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - max_bytes, 0))
        lines = file.read(max_bytes).decode("utf-8", "replace").splitlines()
    return lines[1:] if start else lines


def unreadable(path: Path, error: Exception) -> Unreadable:
    return Unreadable(f"{path}: {(getattr(error, 'strerror', None) or str(error)).lower()}")
