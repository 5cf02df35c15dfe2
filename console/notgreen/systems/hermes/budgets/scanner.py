"""Predicts what Hermes's injection scanner withholds. Innocent text trips it too."""

import re
import unicodedata

from msgspec import Struct

from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.budgets.installed_patterns import Patterns, installed_patterns
from notgreen.systems.hermes.install import Install

_INVISIBLE = [(0x200B, 0x200D), (0x202A, 0x202E), (0x2060, 0x2060), (0x2062, 0x2064)]
_INVISIBLE += [(0x2066, 0x2069), (0xFEFF, 0xFEFF)]
"""The format characters for which 0.19.0 was seen to withhold an entry."""


class Trigger(Struct):
    name: str
    """As Hermes logs it."""
    line: int
    """In the text that was scanned, from 1."""


class Scanner(Struct):
    patterns: Patterns
    caveat: str = ""
    """What it cannot check, and why."""

    def triggers_in(self, text: str, *, memory: bool) -> list[Trigger]:
        """Memories are held to more patterns than context files."""
        text = text[: self.patterns.scanned_chars]
        found = [
            Trigger(f"invisible_unicode_U+{ord(char):04X}", text.count("\n", 0, at) + 1)
            for at, char in sorted((text.find(char), char) for char in self.patterns.invisible)
            if at >= 0
        ]
        text = unicodedata.normalize("NFKC", text)
        return found + [
            Trigger(pattern.name, text.count("\n", 0, match.start()) + 1)
            for pattern in self.patterns.phrases
            if memory or not pattern.only_in_memories
            if (match := re.search(pattern.regex, text, re.IGNORECASE))
        ]

    def withholds_entry_for(self, entry: str) -> list[str]:
        if entry.startswith("[BLOCKED:"):
            return []
        return [trigger.name for trigger in self.triggers_in(entry, memory=True)]


def scanner_of(scope: Scope, install: Install) -> Scanner:
    try:
        return Scanner(installed_patterns(scope, install))
    except Unreadable as error:
        invisible = "".join(chr(n) for first, last in _INVISIBLE for n in range(first, last + 1))
        return Scanner(
            Patterns([], invisible, 65_536, 0),
            "Only invisible characters and Hermes's log were checked. The phrases that make "
            f"Hermes withhold text were not checked, because {error}.",
        )
