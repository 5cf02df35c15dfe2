"""What the terminal can show, and how to reach its clipboard."""

import base64
import os
import sys
import unicodedata
from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

from notgreen.config.console import Console

MOST_COPIED_BYTES = 70_000
"""Terminals drop an OSC 52 of over 100,000 characters without a word."""

# The fonts of the Linux console have about the glyphs of code page 437.
_BASIC = str.maketrans("╭╮╰╯━▁▂▃▄▅▆▇▏▎▍▌▋▊▉▔▕…→↳✗●○↑↓", "┌┐└┘■__░░▒▒▓││││███─│~>└x■·^v")
_ASCII = str.maketrans("┌┐└┘├┤─│■░▒▓█▀·•—–‘’“”§", "++++++-|#.=*##.*--''\"\"S")


class Glyphs(LineFilter):
    """Redraws everything, borders too, in the glyphs that the terminal has."""

    def __init__(self, only_ascii: bool) -> None:
        super().__init__()
        self._only_ascii = only_ascii

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment
            if segment.text.isascii()
            else Segment(_plainer(segment.text, self._only_ascii), segment.style)
            for segment in segments
        ]


@lru_cache(1024)
def _plainer(text: str, only_ascii: bool) -> str:
    text = text.translate(_BASIC)
    return "".join(map(_as_ascii, text.translate(_ASCII))) if only_ascii else text


def _as_ascii(character: str) -> str:
    """Of the same width, so that columns stay in line."""
    bare = unicodedata.normalize("NFKD", character)[0]
    return (bare if bare.isascii() else "?") * cell_len(character)


def glyph_filter(settings: Console) -> Glyphs | None:
    glyphs = settings.glyphs
    if glyphs == "auto":
        basic = os.environ.get("TERM", "").startswith(("linux", "cons"))
        glyphs = "ascii" if not _speaks_utf8() else "basic" if basic else "unicode"
    return None if glyphs == "unicode" else Glyphs(only_ascii=glyphs == "ascii")


def _speaks_utf8() -> bool:
    # Python writes UTF-8 in the C locale too, so its own encoding says too little.
    # There it also sets LC_CTYPE to C.UTF-8, which then counts only if nothing else is set.
    coerced = sys.flags.utf8_mode and os.environ.get("LC_CTYPE") == "C.UTF-8"
    names = ("LC_ALL", "LANG", "LC_CTYPE") if coerced else ("LC_ALL", "LC_CTYPE", "LANG")
    locale = next(filter(None, map(os.environ.get, names)), "")
    encoding = sys.__stderr__.encoding if sys.__stderr__ else ""
    old = os.environ.get("TERM", "").startswith("vt")
    return not old and all("utf8" in name.lower().replace("-", "") for name in (locale, encoding))


def has_few_colours() -> bool:
    term = os.environ.get("TERM", "xterm-256color")
    rich = os.environ.get("COLORTERM") in ("truecolor", "24bit") or term.endswith(
        ("256color", "direct", "kitty", "ghostty", "alacritty", "foot", "wezterm")
    )
    return bool(os.environ.get("NO_COLOR")) or term.startswith("linux") or not rich


def clipboard_sequence(text: str) -> str:
    cut = text.encode("utf-8", "replace")[:MOST_COPIED_BYTES].decode("utf-8", "ignore")
    plain = f"\x1b]52;c;{base64.b64encode(cut.encode()).decode()}\a"
    if os.environ.get("TMUX") or os.environ.get("TERM", "").startswith("tmux"):
        # tmux takes the first with `set-clipboard on`, and the second with `allow-passthrough on`.
        return f"{plain}\x1bPtmux;\x1b{plain}\x1b\\"
    if os.environ.get("STY"):
        return "".join(f"\x1bP{plain[at : at + 700]}\x1b\\" for at in range(0, len(plain), 700))
    return plain
