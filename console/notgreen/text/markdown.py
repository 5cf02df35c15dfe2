"""The parts of a Markdown file that are meant for people: front matter and comments."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Span = tuple[int, int]
"""A slice of a text, in code points."""

FRONT_MATTER = re.compile(r"\ufeff?---[^\S\n]*\n(.*?)---\s*", re.DOTALL)
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_STARTS_A_LINE = re.compile(r"(?<![^\r\n]) {0,3}<!--")
_BLANK_LINES = re.compile(r"[\r\n]*")


@cache
def parser(inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # most files need no parsing

    # Unjoined, an escaped character stays a token of its own.
    return MarkdownIt("commonmark").disable("text_join" if inline else "inline")


@lru_cache(512)
def asides(text: str) -> tuple[Span, ...]:
    """The front matter, and each HTML comment that stands as a block of its own. In order."""
    front = FRONT_MATTER.match(text)
    start = front.end() if front else 0
    spans = [(0, start)] if start else []
    if "<!--" in text and _STARTS_A_LINE.search(text[start:]):
        spans += _comments(text, start)
    return tuple(spans)


def without_asides(text: str) -> str:
    edges = pairwise([(0, 0), *asides(text), (len(text), len(text))])
    return "".join(text[before[1] : after[0]] for before, after in edges)


def _comments(text: str, start: int) -> Iterator[Span]:
    lines = [start, *(start + end.end() for end in re.finditer(r"\r\n?|\n", text[start:]))]
    lines.append(len(text))
    for token in parser(inline=False).parse(text[start:]):
        if token.type == "html_block" and token.level == 0 and token.map:
            first, last = (lines[number] for number in token.map)
            block = text[first:last]
            if not block.lstrip().startswith("<!--"):
                continue
            if COMMENT.sub("", block).strip():
                yield from (each.span() for each in COMMENT.finditer(text, first, last))
            else:
                yield first, next(_BLANK_LINES.finditer(text, last)).end()
