"""A real terminal: tmux, on a socket of its own."""

import os
import shlex
import subprocess
import tempfile
from contextlib import contextmanager, suppress

import psutil

from tests.support import eventually
from tests.support.needs import need_programs


class Terminal:
    def __init__(self, socket):
        self._socket = socket

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True).stdout

    @property
    def text(self):
        return self.tmux("capture-pane", "-p")

    @property
    def styled(self):
        return self.tmux("capture-pane", "-pe")

    @property
    def processes(self):
        shell = psutil.Process(int(self.tmux("display", "-p", "#{pane_pid}")))
        return shell.children(recursive=True)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait_for(self, *texts, gone=False):
        def look():
            screen = self.text
            return screen if all((text in screen) != gone for text in texts) else None

        try:
            return eventually(look)
        except AssertionError:
            raise AssertionError(f"waited for {texts} (gone={gone}) on:\n{self.text}") from None


@contextmanager
def terminal(command, size=(80, 24), **env):
    """The screen ends with "EXIT n" once the command has."""
    need_programs("tmux")
    variables = {"LANG": "C.UTF-8", "LC_ALL": "", "LC_CTYPE": "", "TERM": "tmux-256color", **env}
    line = shlex.join(["env", *(f"{k}={v}" for k, v in variables.items()), *map(str, command)])
    with tempfile.TemporaryDirectory(prefix="tmux") as folder:  # a socket's path must be short
        window = Terminal(os.path.join(folder, "socket"))
        options = ["set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";"]
        shell = ["sh", "-c", f"{line}; echo EXIT $?; read _"]
        window.tmux("start", ";", *options, "new", "-d", "-x", size[0], "-y", size[1], *shell)
        try:
            yield window
        finally:
            window.tmux("kill-server")


def are_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
