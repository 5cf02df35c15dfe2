"""Finds a phrase in a text: the very words, whatever the case and spacing, or similar ones."""

import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from math import ceil

from msgspec import Struct

from notgreen.text.wording import one_line
from notgreen.toolkit.budgets.prompt_files import Span

EXACT = 2.0
"""Above any share of keywords."""
_LEAST_SHARE = 2 / 3
_LEAST_LIKENESS = 0.75
_LONGEST_WORD = 40
_CONTEXT = 80
_WORD = re.compile(r"[^\W_]+")
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})", re.IGNORECASE)
_FILLERS = frozenset(
    _WORD.findall(
        "a an and are as at be by did do does for from had has have he her his i in is it its me "
        "my of on or our s she so t that the their they this to was we were what when where which "
        "who will with you your"
    )
)
_QUOTES = {ord(mark): f"[{kin}]" for kin in ("'‘’", '"“”') for mark in kin}


class Match(Struct):
    span: Span
    closeness: float
    """`EXACT`, or the share of the keywords that stand together here."""

    def line(self, text: str) -> int:
        return text.count("\n", 0, self.span[0]) + 1

    def excerpt(self, text: str) -> str:
        """Its line, or part of a long one. No word is split, so redaction sees a secret whole."""
        start, end = self.span
        first = text.rfind("\n", 0, start) + 1
        last = text.find("\n", end) % (len(text) + 1)
        shown = max(text.rfind(" ", first, max(start - _CONTEXT, first)), first)
        words = one_line(text[shown:last], 400)
        if words == "…":  # a script that has no spaces
            return f"…{one_line(text[start:end], 400)}…"
        return ("…" if shown > first else "") + words


class Phrase:
    def __init__(self, text: str) -> None:
        text = unicodedata.normalize("NFC", text).strip()
        text = text.rstrip(".,;!?") or text  # a note seldom ends as the sentence did
        self._exact = re.compile(_pattern(text), re.IGNORECASE)
        words = list(dict.fromkeys(_WORD.findall(text.lower())))
        self._keywords = [word for word in words if word not in _FILLERS] or words
        self._ascii = text.isascii()
        self._window = 2 * len(text) + 40
        # A word is found by how it starts. With few of them, none may be lost to a typo.
        length = 4 if len(self._keywords) > 2 else 3
        self._starts = [word if word.isdecimal() else word[:length] for word in self._keywords]
        self._raw_starts = [start.encode("utf-8", "replace") for start in self._starts]

    def may_be_in(self, raw: bytes, floor: float) -> bool:
        """A quick look at UTF-8 or JSON, which spares most of a transcript from being parsed."""
        lowered = raw.lower() if self._ascii else _lowered(raw)
        spare = len(self._keywords) - self._needed(floor)
        for start in self._raw_starts:
            if start not in lowered and (spare := spare - 1) < 0:
                return False
        return True

    def matches(self, text: str, floor: float) -> Iterator[Match]:
        """Every exact match; if there is none, the closest one that reaches `floor`."""
        found = False
        for each in self._exact.finditer(text):
            found = True
            yield Match(each.span(), EXACT)
        if not found and floor <= 1 and (near := self._nearest(text, self._needed(floor))):
            yield near

    def first(self, text: str, floor: float) -> Match | None:
        return next(self.matches(text, floor), None)

    def _needed(self, floor: float) -> int:
        return ceil(len(self._keywords) * min(max(floor, _LEAST_SHARE), 1) - 1e-9)

    def _nearest(self, text: str, needed: int) -> Match | None:
        lowered = text.replace("İ", "I").lower()  # the one letter that grows, and moves offsets
        if sum(start in lowered for start in self._starts) < needed:
            return None
        best, window, seen = None, deque[tuple[int, int, str]](), Counter[str]()
        for hit in sorted(self._keywords_in(lowered)):
            window.append(hit)
            seen[hit[2]] += 1
            while hit[1] - window[0][0] > self._window and len(window) > 1:
                seen -= Counter([window.popleft()[2]])
            while seen[window[0][2]] > 1:
                seen[window.popleft()[2]] -= 1
            if len(seen) >= needed:
                needed = len(seen) + 1
                best = Match((window[0][0], hit[1]), len(seen) / len(self._keywords))
        return best

    def _keywords_in(self, lowered: str) -> Iterator[tuple[int, int, str]]:
        for keyword, start in zip(self._keywords, self._starts, strict=True):
            at = -1
            while (at := lowered.find(start, at + 1)) >= 0:
                if at and lowered[at - 1].isalnum():
                    continue
                word = _WORD.match(lowered, at, at + _LONGEST_WORD + len(keyword))
                if word and _is_like(word[0], keyword):
                    yield at, word.end(), keyword


def _pattern(text: str) -> str:
    """Any spacing between the words. A number, or a lone word, is not part of a longer one."""
    words = text.split()
    spellings = (dict.fromkeys([word, unicodedata.normalize("NFD", word)]) for word in words)
    body = r"\s*".join(f"(?:{'|'.join(map(re.escape, each))})" for each in spellings)
    lone = len(words) == 1 and text.isascii() and words[0][0].isalnum()
    before = "(?<![a-z0-9])" if lone else r"(?<!\d)" if text[:1].isdecimal() else ""
    after = r"(?!\d)" if text.rstrip()[-1:].isdecimal() else ""
    return before + body.translate(_QUOTES) + after if words else "(?!)"


def _lowered(raw: bytes) -> bytes:
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), raw.decode("utf-8", "replace"))
    return unicodedata.normalize("NFC", text).lower().encode("utf-8", "replace")


@lru_cache(4096)
def _is_like(word: str, keyword: str) -> bool:
    if word == keyword or len(keyword) < 4 or not keyword.isalpha():
        return word == keyword
    return SequenceMatcher(None, word, keyword).ratio() >= _LEAST_LIKENESS
