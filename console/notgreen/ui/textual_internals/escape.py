"""Keeps an Esc that has the next key close behind it.

Terminals send Alt+x as Esc and x, so Textual drops such an Esc. A quick hand, or a link that
stalled, would turn "cancel, then Enter" into Enter.
"""

from collections.abc import Callable, Iterable

from textual._xterm_parser import XTermParser
from textual.drivers import linux_driver
from textual.message import Message

_ESCAPE = "\x1b"
_CONTINUING = "[O\x1b\t\x7fbf"
"""Sequences, Shift+Tab on the Linux console, and the word keys of a text field."""


def keep_escapes(means_alt: Callable[[str], bool]) -> None:
    """Call before the app runs. `means_alt` says if Alt with that character has a use right now."""

    class Parser(XTermParser):
        _previous = ""

        def feed(self, data: str) -> Iterable[Message]:
            for character in data or [data]:
                apart = self._previous == _ESCAPE and character not in _CONTINUING
                if apart and self._timeout_time and not means_alt(character):
                    self._timeout_time = 0.0
                    yield from self.tick()
                self._previous = character
                yield from super().feed(character)

    vars(linux_driver)["XTermParser"] = Parser
