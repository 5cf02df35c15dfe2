"""Textual's own copying does not get through tmux or screen, and has no limit on size."""

from textual.app import App

from notgreen.ui.terminal import clipboard_sequence


def copy_text(app: App[str], text: str) -> None:
    app._clipboard = text  # what a text field pastes
    if app._driver:
        app._driver.write(clipboard_sequence(text))
