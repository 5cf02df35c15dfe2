"""A small single-threaded process that forks once per task.

Forking the console itself would copy Textual and its threads' locks into every read.
"""

import gc
import importlib
import os
import pickle
import signal
import socket
import sys
from contextlib import suppress
from typing import NoReturn

from notgreen.engine.workers.wire import HEADER, Kill, Task, frame, receive_exactly


class ForkServer:
    """The engine's end. The server kills its forks and exits when this end closes."""

    def __init__(self) -> None:
        self._control, theirs = socket.socketpair()
        self._control.settimeout(5)
        if _fit_to_fork():
            gc.freeze()  # the collector would otherwise write to, and so copy, every shared page
            self.pid = os.fork()
            if self.pid == 0:
                _serve(theirs.detach())
        else:
            command = [sys.executable, "-P", "-m", __name__]
            self.pid = os.posix_spawn(
                sys.executable,
                command,
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)],
            )
        theirs.close()

    def start(self, task: Task) -> socket.socket:
        """The socket on which the fork will reply. Raises OSError if the server is gone."""
        ours, theirs = socket.socketpair()
        message = frame(task)
        with theirs:
            try:
                socket.send_fds(self._control, [message[: HEADER.size]], [theirs.fileno()])
                self._control.sendall(message[HEADER.size :])
            except OSError:
                ours.close()
                raise
        return ours

    def kill(self, pid: int) -> None:
        with suppress(OSError):
            self._control.sendall(frame(Kill(pid)))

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
    inherit other threads' locks, and SQLite's record of the locks that this process holds."""
    threading = sys.modules.get("threading")
    alone = threading is None or threading.active_count() == 1
    return alone and sys.modules.keys().isdisjoint(("textual", "sqlite3"))


def _serve(descriptor: int) -> NoReturn:
    forks: set[int] = set()
    try:
        control = _detach(descriptor)
        signal.signal(signal.SIGCHLD, lambda *_: _reap(forks))
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        while True:
            _obey(control, forks)
    finally:
        for pid in list(forks):
            _kill(pid)
        os._exit(0)


def _detach(descriptor: int) -> socket.socket:
    """Let go of the terminal and of every pipe: a stuck fork would keep `| cat` or ssh open."""
    os.setsid()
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


def _obey(control: socket.socket, forks: set[int]) -> None:
    header, descriptors, _, _ = socket.recv_fds(control, HEADER.size, 1)
    header += receive_exactly(control, HEADER.size - len(header))
    order = pickle.loads(receive_exactly(control, HEADER.unpack(header)[0]))
    if isinstance(order, Kill):
        if order.pid in forks:
            _kill(order.pid)
        return
    from notgreen.engine.workers.worker import work

    for module in (order.call.module, *sorted(order.preload)):
        with suppress(Exception):  # the fork will meet the same error, and report it
            importlib.import_module(module)
    gc.freeze()
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
    with socket.socket(fileno=descriptors[0]) as connection, suppress(OSError):
        if (pid := os.fork()) == 0:
            try:
                control.close()
                connection.set_inheritable(False)
                os.setpgid(0, 0)
                for number in (signal.SIGCHLD, signal.SIGTERM):
                    signal.signal(number, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_SETMASK, ())
                work(order, connection)
            finally:
                os._exit(0)
        forks.add(pid)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGCHLD})


def _reap(forks: set[int]) -> None:
    with suppress(ChildProcessError):
        while pid := os.waitpid(-1, os.WNOHANG)[0]:
            forks.discard(pid)


def _kill(pid: int) -> None:
    for send in (os.killpg, os.kill):  # it may not have made its group yet
        with suppress(OSError):
            send(pid, signal.SIGKILL)


if __name__ == "__main__":
    _serve(0)
