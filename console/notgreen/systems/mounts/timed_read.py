"""A real read of one mount, timed request by request."""

import errno
import os
import stat
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TypeVar

from notgreen.readings.mounts import TimedRead, Usage

T = TypeVar("T")

_CANARY_BYTES = 4096


class _TooSlow(Exception):
    """On a slow mount each further request costs as much again, and the sum would look hung."""


def timed_read(path: str, canary: str, slow_seconds: float) -> TimedRead:
    read = TimedRead()

    def timed(name: str, request: Callable[[], T]) -> T:
        if read.slowest_ms > slow_seconds * 1000:
            raise _TooSlow
        began = time.monotonic() - _time_without_cpu()
        try:
            return request()
        finally:
            waited = time.monotonic() - _time_without_cpu() - began
            read.steps.append((name, round(max(waited, 0) * 1000, 1)))

    try:
        with ExitStack() as stack, suppress(_TooSlow):
            # No cache answers statvfs, while stat and a listing can succeed on a dead mount.
            totals = timed("statvfs", lambda: os.statvfs(path))
            used = (totals.f_blocks - totals.f_bfree) * totals.f_frsize
            read.space = _usage(used, totals.f_bavail * totals.f_frsize)
            read.inodes = _usage(totals.f_files - totals.f_ffree, totals.f_ffree)
            with suppress(PermissionError):  # it has answered; its contents are not ours to see
                folder = timed("open", lambda: _open(path, os.O_DIRECTORY, stack))
                timed("list", lambda: next(stack.enter_context(os.scandir(folder)), None))
            if canary:
                read.at_canary = True
                file = timed("open canary", lambda: _open(canary, os.O_NONBLOCK, stack))
                if stat.S_ISREG(timed("stat canary", lambda: os.fstat(file)).st_mode):
                    timed("read canary", lambda: os.read(file, _CANARY_BYTES))
    except OSError as error:
        read.error = errno.errorcode.get(error.errno or 0, "EIO")
        read.error_text = (error.strerror or "").lower()
    return read


def _open(path: str, flags: int, stack: ExitStack) -> int:
    flags |= os.O_RDONLY | os.O_NOCTTY
    try:
        # An access time is a write, which would spin up a resting disk. Only an owner may skip it.
        descriptor = os.open(path, flags | getattr(os, "O_NOATIME", 0))
    except PermissionError:
        descriptor = os.open(path, flags)
    stack.callback(os.close, descriptor)
    return descriptor


def _usage(used: int, available: int) -> Usage | None:
    """Many FUSE file systems report no size at all."""
    return Usage(used, available) if used >= 0 and used + available > 0 else None


def _time_without_cpu() -> float:
    """Seconds that we have spent waiting for a core: a busy box is not a slow mount."""
    try:
        with open("/proc/self/schedstat", "rb") as file:
            return int(file.read().split()[1]) / 1e9
    except (OSError, IndexError):
        return 0.0
