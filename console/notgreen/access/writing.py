"""Writes a file whole or not at all."""

import contextlib
import os
import stat
import tempfile
from pathlib import Path

from notgreen.access.accounts import acting_as
from notgreen.readings.scope import Account


def write_atomically(path: Path, content: bytes, owner: Account, durable: bool = True) -> None:
    """Follows a symbolic link and keeps the mode; a new file is private. What is not `durable` may
    be lost in a power cut."""
    with acting_as(owner):
        target = path.resolve()
        descriptor, temporary = tempfile.mkstemp(dir=target.parent, prefix=".notgreen-")
        try:
            with open(descriptor, "wb") as file:
                with contextlib.suppress(FileNotFoundError):
                    os.fchmod(descriptor, stat.S_IMODE(target.stat().st_mode))
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(descriptor)
            os.replace(temporary, target)
        except BaseException:
            os.unlink(temporary)
            raise
