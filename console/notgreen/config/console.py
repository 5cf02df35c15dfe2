"""Settings of the console and the kiosk."""

from typing import Literal

from notgreen.config.base import Seconds, Section


class Console(Section, kw_only=True, frozen=True):
    theme: Literal["auto", "dark", "light", "ansi"] = "auto"
    """The default is dark, or the terminal's own 16 colours where it has no more."""
    glyphs: Literal["auto", "unicode", "basic", "ascii"] = "auto"
    """The default is ASCII in a locale that is not UTF-8, and basic on the Linux console."""
    mouse: bool = True
    """Turn it off to select text with the terminal's own selection."""
    stale_after: Seconds | None = None
    """How long without any answered read makes the screen say STALE. The default is two polls."""


class Kiosk(Section, kw_only=True, frozen=True):
    rotate: Seconds = Seconds(10)
    """How long each page is shown."""
    allow_quit: bool = True
    """If false, no key closes it: for a kiosk that was started from a shell."""

    def __post_init__(self) -> None:
        if self.rotate < 0.1:
            raise ValueError("rotate must be at least 100ms")
