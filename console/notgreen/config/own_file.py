"""Reads our config file in a fork: a call into a hung mount would never let this process end."""

import os
import pickle
import select
import signal
import stat
import warnings
from pathlib import Path

_PATIENCE_SECONDS = 10


def read_start(path: Path, most: int) -> bytes:
    """Up to `most` bytes. Raises `OSError`, with the cause as `strerror`."""
    ours, theirs = os.pipe()
    with warnings.catch_warnings(action="ignore"):  # about threads' locks, of which it takes none
        pid = os.fork()
    if pid == 0:
        try:
            os.closerange(1, theirs)  # if it gets stuck, it must not keep `| cat` or ssh open
            os.closerange(theirs + 1, 4096)
            with open(theirs, "wb") as pipe:
                pickle.dump(_read(path, most), pipe)
        finally:
            os._exit(0)
    os.close(theirs)
    with open(ours, "rb") as pipe:
        answer = select.poll()
        answer.register(pipe)
        if not answer.poll(1000 * _PATIENCE_SECONDS):
            os.kill(pid, signal.SIGKILL)
            raise OSError(0, f"no answer for {_PATIENCE_SECONDS}s; its mount may be hung")
        found: bytes | OSError = pickle.load(pipe)
    os.waitpid(pid, 0)
    if isinstance(found, OSError):
        raise found
    return found


def _read(path: Path, most: int) -> bytes | OSError:
    try:
        if not stat.S_ISREG(path.stat().st_mode) and path != Path("/dev/null"):
            return OSError(0, "not a regular file")
        with path.open("rb") as file:
            return file.read(most)
    except FileNotFoundError as error:
        return OSError(0, error.strerror) if path.is_symlink() else error
    except OSError as error:
        return error
