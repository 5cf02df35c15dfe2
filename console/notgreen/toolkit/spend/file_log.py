"""A transcript with one JSON event on each line of a file."""

import hashlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from notgreen.access import files
from notgreen.toolkit.spend.book import Bookmark
from notgreen.toolkit.spend.ledger import Ledger

_LONGEST_LINE = 64_000_000
_CHECKED_BYTES = 1024


class FileLog:
    first_step = 128_000

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.end = file.seek(0, os.SEEK_END)

    def lines(self, position: int) -> Iterator[tuple[bytes, int | None]]:
        self._file.seek(position)
        while line := self._file.readline(_LONGEST_LINE):
            position += len(line)
            if not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
                yield line, None
                return
            if not line.isspace():
                yield line, position

    def check(self, position: int) -> str:
        start = self._file.seek(max(position - _CHECKED_BYTES, 0))
        return hashlib.sha256(self._file.read(position - start)).hexdigest()[:12]


def read_file(ledger: Ledger, path: Path, name: str, fresh: Callable[[], Bookmark]) -> None:
    """`name` stands for the file in the ledger. A file that has gone since is no fault."""
    status = None
    with ledger.despite_trouble(float("inf")):
        status = files.status(path, watch=False)
    if status and (stamp := ledger.file_stamp(name, status)):
        with ledger.despite_trouble(status.st_mtime), files.opened(path) as file:
            ledger.read(name, stamp, FileLog(file), fresh())
