"""A file bound for a prompt, with the parts of it that never arrive."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from notgreen.readings.base import Unjudged
from notgreen.readings.budgets import BudgetFile
from notgreen.readings.probes import Outcome
from notgreen.text.counting import utf16_length
from notgreen.text.markdown import Span as Span
from notgreen.text.wording import one_line

MAX_FILE_BYTES = 16_000_000
_SHOWN_LINES = 500
_SHOWN_CHARS = 60_000
_LONG_LINE = 1000


class PromptFile(Struct):
    reading: BudgetFile
    text: str
    hidden: list[Span]
    """In order, and not overlapping."""
    asides: tuple[Span, ...] = ()
    """Comments and front matter that the runtime takes out. They are no loss."""

    def __post_init__(self) -> None:
        reading, room = self.reading, _SHOWN_CHARS
        for number, line in _touched_lines(self.text, self.hidden):
            first = reading.unseen_range[0] if reading.unseen_range else number
            reading.unseen_range = first, number
            reading.unseen_lines += bool(line.strip())
            if room > 0 and len(reading.unseen) < _SHOWN_LINES:
                reading.unseen.append((number, line))
                room -= len(line)
        stripped = _touched_lines(self.text, self.asides)
        reading.comment_lines = sum(bool(line.strip()) for _, line in stripped)

    def shows(self, span: Span) -> bool:
        return not (_overlaps(span, self.hidden) or self.is_aside(span))

    def is_aside(self, span: Span) -> bool:
        return _overlaps(span, self.asides)


Loaded = PromptFile | Unjudged


def outcome_of(loaded: Iterable[Loaded]) -> Outcome:
    readings = [each.reading if isinstance(each, PromptFile) else each for each in loaded]
    return Outcome(readings=[*readings], examined=len(readings))


def unjudged(system: str, owner: str, subject: str, reason: object) -> Unjudged:
    return Unjudged(pane="budgets", system=system, owner=owner, subject=subject, reason=str(reason))


def whole(text: str) -> list[Span]:
    return [(0, len(text))]


def without(outer: Span, holes: Iterable[Span]) -> list[Span]:
    """What is left of a span. `holes` are in order."""
    start, end = outer
    left = []
    for hole_start, hole_end in holes:
        left.append((start, min(hole_start, end)))
        start = max(start, hole_end)
    return [(first, last) for first, last in [*left, (start, end)] if first < last]


def end_of_lines(text: str, lines: int, start: int = 0) -> int:
    """The offset just past that many lines."""
    for _ in range(lines):
        start = text.find("\n", start) + 1
        if not start:
            return len(text)
    return start


def chars_within(text: str, units: int) -> int:
    """How many leading characters fit whole into that many UTF-16 units."""
    head = text[:units]
    if utf16_length(head) == len(head):
        return len(head)
    return len(head.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore"))


def _overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _touched_lines(text: str, hidden: Iterable[Span]) -> Iterator[tuple[int, str]]:
    number, position = 1, 0
    for start, end in hidden:
        part = text[start:end]
        start, end = start + len(part) - len(part.lstrip()), start + len(part.rstrip())
        if start >= end:
            continue
        line_start = max(text.rfind("\n", 0, start) + 1, position)
        number += text.count("\n", position, line_start)
        while line_start < end:
            position = end_of_lines(text, 1, line_start)
            yield number, _shown(text[line_start:position].rstrip(), start - line_start)
            number, line_start = number + 1, position


def _shown(line: str, hidden_from: int) -> str:
    """A very long line is shown from a few words before the cut."""
    if len(line) <= _LONG_LINE:
        return line
    start = line.rfind(" ", 0, max(hidden_from - 60, 0)) + 1
    return ("…" if start else "") + one_line(line[start:], _LONG_LINE)
