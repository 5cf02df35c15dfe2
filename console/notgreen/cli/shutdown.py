"""Ends a screen in good order when its terminal is lost, or a signal asks for it.

Textual draws through a thread with a short queue. If that thread dies or blocks on the terminal,
the event loop blocks for good as soon as the queue is full.
"""

import asyncio
import io
import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_ENDING = (signal.SIGHUP, signal.SIGTERM)
_SCREEN = 2
"""The descriptor of stderr, which Textual replaces with an object that has none."""
_LOOK_SECONDS = 2.0
_LAST_DRAWING_SECONDS = 2
_TIDYING_SECONDS = 10


def unwind_on_signals() -> None:
    """For the time before a screen is up: the `finally` blocks must still run."""

    def unwind(number: int, _: object) -> NoReturn:
        _on_ending(lambda *_: None)
        raise SystemExit(128 + number)

    _on_ending(unwind)


def leave_on_hang_up(leave: Callable[[], None]) -> "asyncio.Task[None]":
    """Call it before the app runs, and cancel the task afterwards."""
    loop = asyncio.get_running_loop()

    def end(*_: object) -> None:
        _on_ending(lambda *_: None)  # a shell passes on the hang-up that the kernel also sends
        signal.signal(signal.SIGALRM, _give_up_on_the_terminal)
        signal.alarm(_LAST_DRAWING_SECONDS)
        with suppress(RuntimeError):  # the loop has closed already
            loop.call_soon_threadsafe(leave)

    async def look() -> None:
        """Under sudo or nohup, a lost terminal sends us no signal."""
        poll = select.poll()
        poll.register(sys.stdin, select.POLLHUP)
        # macOS answers POLLNVAL for a device that it cannot poll, which is no hang-up.
        while not any(events & ~select.POLLNVAL for _, events in poll.poll(0)):
            await asyncio.sleep(_LOOK_SECONDS)
        end()

    # Textual draws on this stream, and on no other.
    sys.__stderr__ = io.TextIOWrapper(  # type: ignore[misc]
        io.BufferedWriter(_Forgiving(_SCREEN, "w", closefd=False)),
        sys.stderr.encoding,
        errors="replace",
    )
    _on_ending(end)  # not the loop's handlers, since the loop may be blocked
    return loop.create_task(look())


class _Forgiving(io.FileIO):
    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


def _on_ending(handler: Callable[[int, object], None]) -> None:
    for number in _ENDING:
        signal.signal(number, handler)


def _give_up_on_the_terminal(*_: object) -> None:
    """A blocked write that is interrupted starts again, and then finds /dev/null."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_TIDYING_SECONDS)
    os.dup2(os.open(os.devnull, os.O_WRONLY), _SCREEN)
    for thread in threading.enumerate():
        with suppress(OSError):
            signal.pthread_kill(thread.ident or threading.get_ident(), _ENDING[0])
