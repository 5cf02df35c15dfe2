"""Keeps a stuck read from being started again, by this launch or a later one.

A process that waits on a hung mount survives SIGKILL and keeps its lock, so each retry would
otherwise leave one more behind.
"""

import fcntl
import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from notgreen.access.accounts import open_private
from notgreen.access.accounts import runtime_dir as runtime_dir
from notgreen.engine.workers.progress import Progress
from notgreen.engine.workers.wire import Waiting
from notgreen.readings.scope import Account

_POLL_SECONDS = 0.1
_BLOCKED_SECONDS = 0.4


@contextmanager
def read_lock(
    name: str, user: Account, deadline: float, tell: Callable[[Waiting], None]
) -> Iterator[None]:
    folder = runtime_dir(user) if name else None
    if folder is None:
        yield
        return
    path = folder / hashlib.sha256(os.fsencode(name)).hexdigest()[:24]
    try:
        descriptor = _acquire(path, user, deadline, tell)
    except ConnectionError:  # nobody waits for this read any more
        raise
    except OSError:  # a full disk must not stop the monitor
        descriptor = None
    try:
        yield
    finally:
        if descriptor is not None:
            with suppress(OSError):
                path.unlink()
            os.close(descriptor)


def _acquire(path: Path, user: Account, deadline: float, tell: Callable[[Waiting], None]) -> int:
    holders: dict[int, Progress] = {}
    while True:
        descriptor = open_private(path, os.O_RDWR, user)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder unlinks the file, and a lock on that one would exclude nobody.
            if os.fstat(descriptor).st_nlink:
                os.pwrite(descriptor, f"{os.getpid()} {time.time()}".encode().ljust(40), 0)
                return descriptor
        except BlockingIOError:
            with suppress(ValueError):
                pid, since = map(float, os.pread(descriptor, 40, 0).split())
                blocked = holders.setdefault(int(pid), Progress(int(pid))).blocked_for()
                tell(Waiting(since, time.time() - since > deadline and blocked > _BLOCKED_SECONDS))
            time.sleep(_POLL_SECONDS)
        os.close(descriptor)
