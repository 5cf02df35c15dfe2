"""Textual's own copying does not get through tmux or screen, and has no limit on size."""

import os
import subprocess
import threading
from contextlib import suppress

from textual.app import App

from notgreen.model.platform import on_mac
from notgreen.ui.terminal import clipboard_sequence


def copy_text(app: App[str], text: str) -> None:
    app._clipboard = text  # what a text field pastes
    if app._driver:
        app._driver.write(clipboard_sequence(text))
    if on_mac() and "SSH_CONNECTION" not in os.environ:  # Apple's Terminal ignores the sequence
        threading.Thread(target=_pbcopy, args=(text,), daemon=True).start()


def _pbcopy(text: str) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(
            ["pbcopy"],
            input=text.encode("utf-8", "replace"),
            env={**os.environ, "LC_ALL": "en_US.UTF-8"},
            capture_output=True,
            timeout=5,
        )
