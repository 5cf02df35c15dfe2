"""How OpenClaw cuts a file that is over its limit. Lengths are in UTF-16 units."""

from msgspec import Struct

from notgreen.systems.openclaw.budgets.digest import Digest, candidates_in
from notgreen.systems.openclaw.budgets.releases import Release
from notgreen.text.counting import utf16_length
from notgreen.toolkit.budgets.prompt_files import Span, chars_within, without

_LEAST_BESIDE_MARKER = 16


class Cut(Struct):
    injected: int
    hidden: list[Span]


def cut(text: str, name: str, limit: int, release: Release) -> Cut:
    """`text` has lost its trailing space. The head and the tail stay, and the middle goes."""
    length = utf16_length(text)
    if length <= limit:
        return Cut(length, [])
    if name == "AGENTS.md" and release.digests_agents:
        return _cut_with_digest(text, limit, release)
    if not release.fills_limit:
        head, tail = int(limit * 0.7), int(limit * 0.2)
        return _ends(text, head, tail, _marker(name, head, tail, length) + 2, release)
    long_form = limit - _marker(name, 0, 0, length) - 2 >= _LEAST_BESIDE_MARKER

    def between(head: int, tail: int) -> int:
        if long_form:
            return _marker(name, head, tail, length) + bool(head) + bool(tail)
        return len(f"[…truncated {head}+{tail}/{length}]")

    head = tail = 0
    for _ in range(3):  # the marker names the two lengths, which depend on its own
        room = max(limit - between(head, tail), 0)
        head, tail = int(room * 0.75), int(room * 0.25)
    while (excess := head + tail + between(head, tail) - limit) > 0 and (head or tail):
        head, tail = (head, max(tail - excess, 0)) if tail else (max(head - excess, 0), 0)
    kept = _ends(text, head, tail, between(head, tail), release)
    return Cut(min(kept.injected, limit), kept.hidden)


def _cut_with_digest(text: str, limit: int, release: Release) -> Cut:
    head, tail, room = int(limit * 0.45), int(limit * 0.15), int(limit * 0.35)
    candidates, length = candidates_in(text, release.digests_context), utf16_length(text)
    digest = Digest(candidates, room)
    while True:
        sizes = f"{head}+policy {digest.length}+{tail}"
        parts = [
            len(_pointer("AGENTS.md")),
            digest.length and len("[Policy digest from AGENTS.md]"),
            digest.length,
            digest.omitted and len(f"[...{digest.omitted} more policy lines omitted...]"),
            len(_tally("AGENTS.md", sizes, length)),
        ]
        between = sum(part + 1 for part in parts if part) + bool(tail)
        kept = _ends(text, head, tail, between, release)
        excess = kept.injected - limit
        if excess <= 0 or not (tail or head > 1 or room):
            hidden = without(kept.hidden[0], digest.spans)
            return Cut(min(kept.injected, limit), hidden)
        if tail:
            tail = max(tail - excess, 0)
        elif head > 1:
            head = max(head - excess, 1)
        else:
            room = max(room - excess, 0)
            digest = Digest(candidates, room)


def _ends(text: str, head: int, tail: int, between: int, release: Release) -> Cut:
    start = chars_within(text, head)
    end = len(text) - chars_within(text[: -tail - 1 : -1], tail)
    if release.reworked:
        head, tail = utf16_length(text[:start]), utf16_length(text[end:])
    return Cut(head + between + tail, [(start, end)])


def _marker(name: str, head: int, tail: int, length: int) -> int:
    return len(f"\n{_pointer(name)}\n{_tally(name, f'{head}+{tail}', length)}\n")


def _pointer(name: str) -> str:
    return f"[...truncated, read {name} for full content...]"


def _tally(name: str, kept: str, length: int) -> str:
    return f"…(truncated {name}: kept {kept} chars of {length})…"
