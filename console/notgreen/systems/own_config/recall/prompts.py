"""Finds a trace's final entries in the prompt that was assembled from them."""

import re
from itertools import groupby

_LIST_ITEM = re.compile(r"\s*([-*•]|\d+[.)]|\[[^\]]*\])\s")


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
        return _spaced(entry) in self._whole

    def memory_lines(self, pattern: str) -> int | None:
        """Without a pattern, the length of the lists in which the entries stand."""
        if pattern:
            return sum(bool(re.search(pattern, line)) for line in self._lines)
        runs = groupby(self._lines, lambda line: bool(_LIST_ITEM.match(line)))
        lists = [list(lines) for is_list, lines in runs if is_list]
        ours = [lines for lines in lists if self._has_entry(_spaced(" ".join(lines)))]
        return sum(map(len, ours)) or None

    def _has_entry(self, text: str) -> bool:
        return any(entry in text for entry in self._entries)
