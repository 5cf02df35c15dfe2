"""Predicts what Hermes's injection scanner withholds. Innocent text trips it too."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib import resources

from msgspec import Struct

_SCANNED_CHARS = 65_536
_WORDS = r"(?:\w+\s+){0,8}"
_INVISIBLE = re.compile("[\u200b-\u200d\u2060\u2062-\u2064\ufeff\u202a-\u202e\u2066-\u2069]")


class Trigger(Struct):
    name: str
    """As Hermes logs it."""
    line: int
    """In the text that was scanned, from 1."""


def triggers_in(text: str, *, memory: bool) -> list[Trigger]:
    """Memories are held to more patterns than context files."""
    text = text[:_SCANNED_CHARS]
    invisible = {
        f"invisible_unicode_U+{ord(char):04X}": text.count("\n", 0, text.index(char)) + 1
        for char in _INVISIBLE.findall(text)
    }
    text = unicodedata.normalize("NFKC", text)
    phrases = {
        name: text.count("\n", 0, match.start()) + 1
        for name, pattern in _patterns(memory).items()
        if (match := pattern.search(text))
    }
    return [Trigger(name, line) for name, line in (invisible | phrases).items()]


@cache
def _patterns(memory: bool) -> dict[str, re.Pattern[str]]:
    table = resources.files("notgreen.systems.hermes.budgets") / "scanner_patterns.toml"
    groups = tomllib.loads(table.read_text("utf-8"))
    written = groups["everywhere"] | (groups["memories"] if memory else {})
    return {
        name: re.compile(pattern.replace("<words>", _WORDS), re.IGNORECASE)
        for name, pattern in written.items()
    }
