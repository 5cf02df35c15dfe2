"""Finds holes in chunk numbers: a chunk that was refused is in no store, so all counts agree."""

from collections import defaultdict
from itertools import pairwise

from notgreen.readings.qdrant import Holes
from notgreen.systems.own_config.measuring.measurements import as_text, examples
from notgreen.systems.own_config.measuring.qdrant import Point


class Chunks:
    def __init__(self, number_field: str, document_fields: tuple[str, ...]) -> None:
        self._number_field = number_field
        self._document_fields = document_fields
        self._numbers: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)

    def add(self, point: Point) -> None:
        number = as_text(point.values(self._number_field))
        document = tuple(as_text(point.values(field)) for field in self._document_fields)
        if number.isdecimal() and any(document):
            self._numbers[document].add(int(number))

    def holes(self) -> Holes:
        first = 0 if any(0 in numbers for numbers in self._numbers.values()) else 1
        missing, lines = 0, []
        for document, numbers in self._numbers.items():
            runs = [
                (before + 1, after - 1)
                for before, after in pairwise([first - 1, *sorted(numbers)])
                if after - before > 1
            ]
            if runs:
                missing += sum(last - start + 1 for start, last in runs)
                spans = (str(start) if start == last else f"{start}-{last}" for start, last in runs)
                lines.append(f"{' '.join(filter(None, document))}: {', '.join(spans)}")
        stored = sum(map(len, self._numbers.values()))
        return Holes(stored=stored, missing=missing, documents=len(lines), examples=examples(lines))
