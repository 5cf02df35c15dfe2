"""Estimates what is left of a file that is over its limit: its two ends, and a notice between.

The shares and sizes, in UTF-16 units, were measured on the prompts that OpenClaw sent.
"""

from msgspec import Struct

from notgreen.systems.openclaw.budgets.releases import Release
from notgreen.systems.openclaw.budgets.rescued_lines import rescue
from notgreen.text.counting import utf16_length
from notgreen.toolkit.budgets.prompt_files import Span, chars_within, without

# A notice's wording, without the figures in it or the file's name, which it gives twice.
_NOTICE = 78
_BRIEF_NOTICE = 15
_BRIEF_UNDER = 120
_AGENTS_NOTICE = 102
_ABOVE_RESCUED = 32
_BELOW_RESCUED = 35


class Cut(Struct):
    injected: int
    hidden: list[Span]


class _Layout(Struct):
    head: int
    between: int
    tail: int
    rescued: list[Span] = []


def cut(text: str, name: str, limit: int, release: Release) -> Cut:
    """`text` has lost its trailing space."""
    size = utf16_length(text)
    if size <= limit:
        return Cut(size, [])
    if name == "AGENTS.md" and release.digests_agents:
        layout = _with_rescued_lines(text, size, limit, release)
    else:
        layout = _two_ends(name, size, limit, release)
    start = chars_within(text, layout.head)
    end = len(text) - chars_within(text[::-1], layout.tail)
    # Older releases keep half of a character that the cut falls in.
    ends = utf16_length(text[:start] + text[end:]) if release.reworked else None
    injected = layout.between + (layout.head + layout.tail if ends is None else ends)
    return Cut(min(injected, limit), without((start, end), layout.rescued))


def _two_ends(name: str, size: int, limit: int, release: Release) -> _Layout:
    wording = _NOTICE + 2 * len(name)
    if not release.fills_limit:
        head, tail = int(limit * 0.7), int(limit * 0.2)
        return _Layout(head, wording + _digits(head, tail, size), tail)
    if limit < _BRIEF_UNDER:
        wording = _BRIEF_NOTICE
    room = limit - wording - _digits(size)
    room = max(room - _digits(room * 3 // 4, room // 4), 0)
    head, tail = room * 3 // 4, room // 4
    return _Layout(head, wording + _digits(head, tail, size), tail)


def _with_rescued_lines(text: str, size: int, limit: int, release: Release) -> _Layout:
    head, tail = int(limit * 0.45), int(limit * 0.15)
    saved = rescue(text, int(limit * 0.35), release.digests_context)
    between = _AGENTS_NOTICE + _digits(head, saved.size, tail, size)
    if saved.size:
        between += _ABOVE_RESCUED + saved.size
    if saved.passed_over:
        between += _BELOW_RESCUED + _digits(saved.passed_over)
    # Under a small limit the notice costs the tail, and then the head.
    head = max(min(head, limit - between), 0)
    tail = max(min(tail, limit - between - head), 0)
    return _Layout(head, between, tail, saved.spans)


def _digits(*figures: int) -> int:
    return sum(len(str(figure)) for figure in figures)
