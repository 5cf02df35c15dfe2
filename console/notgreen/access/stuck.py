"""Keeps us away from a path of our own whose mount hangs.

A process that waits there can survive being killed, so each new try would leave one more behind.
"""

import hashlib
import os
import select
import signal
import time
from contextlib import suppress
from pathlib import Path

from notgreen.access.accounts import open_private, runtime_dir
from notgreen.readings.scope import Account

HUNG = "it does not answer; the mount that it is on may be hung"
_PATIENCE_MILLISECONDS = 1500
"""Half of a read's usual deadline."""
_TRUSTED_SECONDS = 1.0
"""A fork costs as much as a small read, so the reads that follow closely go by its answer."""
_answered_at: dict[Path, float] = {}


def answers(path: Path, user: Account) -> bool:
    """Tries it in a fork. Only for workers, which have no other threads."""
    if is_stuck(path, user):
        return False
    if path in _answered_at and time.monotonic() - _answered_at[path] < _TRUSTED_SECONDS:
        return True
    ours, theirs = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            os.closerange(3, theirs)  # or it would hold the read's lock
            os.closerange(theirs + 1, 4096)
            os.statvfs(path)  # which no cache answers
        finally:
            os._exit(0)
    os.close(theirs)
    ended = select.poll()
    ended.register(ours)
    if answered := bool(ended.poll(_PATIENCE_MILLISECONDS)):
        os.waitpid(pid, 0)
        _answered_at[path] = time.monotonic()
    else:
        os.kill(pid, signal.SIGKILL)
        note_stuck(path, user, pid)
    os.close(ours)
    return answered


def note_stuck(path: Path, user: Account, pid: int) -> None:
    if note := _note(path, user):
        flags = os.O_WRONLY | os.O_TRUNC
        with suppress(OSError), open(open_private(note, flags, user), "w") as file:
            file.write(str(pid))


def is_stuck(path: Path, user: Account) -> bool:
    """Whether a process of this launch, or of an earlier one, still waits for it."""
    if note := _note(path, user):
        with suppress(OSError, ValueError):
            pid, since = int(note.read_text()), note.stat().st_mtime
            from notgreen.access.processes import alive

            if alive(pid, started_by=since):
                return True
            note.unlink()
    return False


def _note(path: Path, user: Account) -> Path | None:
    folder = runtime_dir(user)
    return folder and folder / f"stuck-{hashlib.sha256(bytes(path)).hexdigest()[:24]}"
