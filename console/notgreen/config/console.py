"""Settings of the console and the kiosk."""

from typing import Literal

from notgreen.config.base import Seconds, Section


class Console(Section, kw_only=True, frozen=True):
    theme: Literal["auto", "dark", "light", "ansi"] = "auto"
    """With "ansi" it uses the terminal's own 16 colours, and "auto" is dark where it has more."""
    glyphs: Literal["auto", "unicode", "basic", "ascii"] = "auto"
    """The characters for lines and charts. "auto" goes by the locale and the terminal."""
    mouse: bool = True
    """Turn it off to select text with the terminal's own selection."""
    stale_after: Seconds | None = None
    """The screen says STALE when nothing was read for this long. The default is two polls."""


class Kiosk(Section, kw_only=True, frozen=True):
    rotate: Seconds = Seconds(10)
    """How long each page of problems is shown, when they do not fit on one."""
    allow_quit: bool = True
    """If false, no key closes the kiosk, so nobody reaches the shell that started it."""

    def __post_init__(self) -> None:
        if self.rotate < 0.1:
            raise ValueError("rotate must be at least 100ms")
