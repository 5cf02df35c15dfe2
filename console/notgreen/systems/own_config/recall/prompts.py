"""Finds a trace's final entries in the prompt that was assembled from them."""

import re
from itertools import groupby

_LIST_ITEM = re.compile(r"\s*([-*•]|\d+[.)]|\[[^\]]*\])\s")


def _is_in(entry: str, text: str) -> bool:
    """Whole: "note 1" is not in "note 12". Scripts without spaces have no such edges."""
    start, end = (edge.isascii() and edge.isalnum() for edge in (entry[:1], entry[-1:]))
    pattern = "(?<![A-Za-z0-9])" * start + re.escape(entry) + "(?![A-Za-z0-9])" * end
    return entry in text and bool(re.search(pattern, text))


def _spaced(text: str) -> str:
    return " ".join(text.split())


class Prompt:
    def __init__(self, text: str, entries: list[str]) -> None:
        for entry in entries:  # one that spans lines is still one memory
            text = text.replace(entry, _spaced(entry))
        self._lines = text.splitlines()
        self._whole = _spaced(text)
        self._entries = [_spaced(entry) for entry in entries]

    def holds(self, entry: str) -> bool:
        return _is_in(_spaced(entry), self._whole)

    def memory_lines(self, pattern: str) -> list[str] | None:
        """Without a pattern, the lists in which the entries stand, if there are any."""
        if pattern:
            return [line for line in self._lines if re.search(pattern, line)]
        runs = groupby(self._lines, lambda line: bool(_LIST_ITEM.match(line)))
        lists = [list(lines) for is_list, lines in runs if is_list]
        return [line for each in lists if self.has_entry(" ".join(each)) for line in each] or None

    def has_entry(self, text: str) -> bool:
        spaced = _spaced(text)
        return any(_is_in(entry, spaced) for entry in self._entries)
