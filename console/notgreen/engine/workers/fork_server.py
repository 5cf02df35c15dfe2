"""A small single-threaded process that forks the workers.

Forking the console itself would copy Textual and its threads' locks into every read.
"""

import gc
import importlib
import os
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from notgreen.engine.workers.wire import HEADER, Task, receive_exactly, receive_one
from notgreen.model.platform import on_mac

_NICENESS = 10
_OBJECTS_PER_COLLECTION = 20_000
"""Reads make many objects and few cycles."""
_NEEDED_BY_MOST = (
    "encodings.utf_8_sig",
    "notgreen.engine.workers.worker",
    "notgreen.toolkit.discovery",
    "psutil",
)


class ForkServer:
    """The engine's end. The server kills its forks and exits when this end closes."""

    def __init__(self, needed: Sequence[str] = ()) -> None:
        """It imports what is `needed` at once, while the engine is still being imported."""
        self._control, theirs = socket.socketpair()
        self._control.setblocking(False)  # a server that has stopped must not stop the screen
        self.preloaded = 0
        """How many of the modules that reads have imported it has been told of."""
        self._under_way: dict[socket.socket, socket.socket] = {}
        if _fit_to_fork():
            gc.freeze()  # the collector would otherwise write to, and so copy, every shared page
            self.pid = os.fork()
            if self.pid == 0:
                _serve(theirs.detach(), needed)
        else:
            command = [sys.executable, "-P", "-m", __name__, *needed]
            self.pid = os.posix_spawn(
                sys.executable,
                command,
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)],
            )
        theirs.close()

    def start(self) -> socket.socket:
        """The socket on which to send a task and hear its fork. Raises OSError if the server is
        gone, or hundreds of orders behind."""
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(self._control, [HEADER.pack(0)], [theirs.fileno()])
            except OSError:
                ours.close()
                raise
            if on_mac():  # which may shut down a socket that nobody holds while it is being passed
                self._under_way[ours] = theirs.dup()
        return ours

    def arrived(self, ours: socket.socket) -> None:
        """Its fork has spoken, or is no longer waited for."""
        if theirs := self._under_way.pop(ours, None):
            theirs.close()

    def kill(self, pid: int) -> None:
        try:
            self._control.send(HEADER.pack(pid))
        except OSError:  # its forks outlive a server that was killed
            _kill(pid)

    def close(self) -> None:
        self._control.close()

    def reap(self) -> None:
        """End a server that no longer takes tasks."""
        self.close()
        with suppress(OSError):
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)


def _fit_to_fork() -> bool:
    """A copy of this process is quicker than a new one, and shares its pages; but it would also
    inherit other threads' locks, and SQLite's record of the locks that this process holds.
    On a Mac, system libraries that were used before a fork may crash after it."""
    threading = sys.modules.get("threading")
    alone = threading is None or threading.active_count() == 1
    return alone and not on_mac() and sys.modules.keys().isdisjoint(("textual", "sqlite3"))


def _serve(descriptor: int, needed: Sequence[str]) -> NoReturn:
    forks: set[int] = set()
    try:
        control = _detach(descriptor)
        gc.enable()
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        signal.signal(signal.SIGCHLD, lambda *_: _reap(forks))
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        _import([*_NEEDED_BY_MOST, *needed])
        while True:
            _obey(control, forks)
    finally:
        for pid in list(forks):
            _kill(pid)
        os._exit(0)


def _detach(descriptor: int) -> socket.socket:
    """Let go of the terminal and of every pipe: a stuck fork would keep `| cat` or ssh open."""
    os.setsid()
    _give_way()
    os.chdir("/")
    signal.set_wakeup_fd(-1)
    kept = 3
    os.dup2(descriptor, kept, inheritable=False)
    null = os.open(os.devnull, os.O_RDWR)
    for standard in range(kept):
        os.dup2(null, standard)
    os.closerange(kept + 1, 4096)
    control = socket.socket(fileno=kept)
    control.setblocking(True)
    return control


def _give_way() -> None:
    """The screen, and the agents, come before the reads. The session's own niceness (autogroup)
    is left alone: raising it starves the reads on a box whose cores are all busy."""
    os.nice(_NICENESS)
    if sys.platform == "linux":
        with suppress(OSError):  # a batch process that wakes up interrupts nobody
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _obey(control: socket.socket, forks: set[int]) -> None:
    """An order is a socket with a task on it, or the pid of a fork to kill."""
    order, descriptors, _, _ = socket.recv_fds(control, HEADER.size, 1)
    (pid,) = HEADER.unpack(order + receive_exactly(control, HEADER.size - len(order)))
    if pid in forks:
        _kill(pid)
    for descriptor in descriptors:
        with socket.socket(fileno=descriptor) as connection, suppress(OSError, EOFError):
            _fork(receive_one(connection), connection, control, forks)


def _fork(task: Task, connection: socket.socket, control: socket.socket, forks: set[int]) -> None:
    from notgreen.engine.workers.worker import work

    _import([*task.preload, task.call.module])
    gc.freeze()
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
    try:
        if (pid := os.fork()) == 0:
            try:
                control.close()
                connection.set_inheritable(False)
                os.setpgid(0, 0)
                for number in (signal.SIGCHLD, signal.SIGTERM):
                    signal.signal(number, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_SETMASK, ())
                work(task, connection)
            finally:
                os._exit(0)
        forks.add(pid)
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGCHLD})


def _import(modules: list[str]) -> None:
    for module in modules:
        with suppress(Exception):  # a fork will meet the same error, and report it
            importlib.import_module(module)


def _reap(forks: set[int]) -> None:
    with suppress(ChildProcessError):
        while pid := os.waitpid(-1, os.WNOHANG)[0]:
            forks.discard(pid)


def _kill(pid: int) -> None:
    for send in (os.killpg, os.kill):  # it may not have made its group yet
        with suppress(OSError):
            send(pid, signal.SIGKILL)


if __name__ == "__main__":
    _serve(0, sys.argv[1:])
