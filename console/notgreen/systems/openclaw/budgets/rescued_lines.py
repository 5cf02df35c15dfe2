"""Lines of an overlong AGENTS.md that OpenClaw repeats in place of the middle that it cuts.

What is here was found by sending it marked lines and a vocabulary, and reading the prompt. It may
know more words than these; its own report then shows that the estimate is off.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from msgspec import Struct

from notgreen.text.counting import utf16_length
from notgreen.toolkit.budgets.prompt_files import Span, chars_within

SERVED_FIRST = {"agents.md", "credential", "do not", "must", "never", "required", "scoped"}
SERVED_FIRST |= {"secret", "security"}
SERVED_LATER = {"command", "commit", "github", "owner", "pr", "push", "test", "validation"}
_WIDTH = 240


class Passage(Struct):
    spans: list[Span]
    size: int
    """In UTF-16 units, with a line end after each line."""


class Rescue(Struct):
    spans: list[Span]
    size: int
    passed_over: int
    """How many passages found no room."""


def rescue(text: str, room: int, with_line_above: bool) -> Rescue:
    spans, spent, passed_over = [], 0, 0
    for passage in _queue(text, with_line_above):
        if spent + passage.size > room + 1:  # the last line needs no line end
            passed_over += 1
        else:
            spans += passage.spans
            spent += passage.size
    return Rescue(sorted(spans), max(spent - 1, 0), passed_over)


def _queue(text: str, with_line_above: bool) -> list[Passage]:
    first: list[Passage] = []
    later: list[Passage] = []
    for (above, above_span), (line, span) in pairwise([("", (0, 0)), *_lines(text)]):
        if not _is_wanted(line) or (with_line_above and _is_fence(line)):
            continue
        passage = Passage([span], utf16_length(line) + 1)
        if with_line_above and above and not _is_wanted(above) and not _is_fence(above):
            passage = Passage([above_span, span], passage.size + utf16_length(above) + 1)
        (first if _terms(line) & SERVED_FIRST else later).append(passage)
    return first + later


def _lines(text: str) -> Iterator[tuple[str, Span]]:
    """With single spaces, and ending in an ellipsis if too wide."""
    written = text.split("\n")
    starts = accumulate((len(each) + 1 for each in written), initial=0)
    for each, start in zip(written, starts, strict=False):
        line, length = " ".join(each.replace("\ufeff", " ").split()), len(each)
        if utf16_length(line) > _WIDTH:
            length = chars_within(line, _WIDTH - 1)
            line = f"{line[:length]}…"
        yield line, (start, start + length)


def _is_wanted(line: str) -> bool:
    mark, space, _ = line.partition(" ")
    is_heading = not mark.strip("#") and len(mark) <= 6
    is_item = mark in ("-", "*", "+") or (mark[:-1].isdecimal() and mark[-1] in ".)")
    return bool((space and (is_heading or is_item)) or _terms(line) & (SERVED_FIRST | SERVED_LATER))


def _is_fence(line: str) -> bool:
    return line[:3] in ("```", "~~~")


def _terms(line: str) -> set[str]:
    return set(re.findall(r"agents\.md\b|do not\b|\w+", line.lower(), re.ASCII))
