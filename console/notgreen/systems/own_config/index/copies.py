"""Finds documents that were uploaded again under new ids, so that their chunks pile up."""

from collections import Counter, defaultdict

from notgreen.config.measuring import Qdrant
from notgreen.readings.qdrant import Duplicates
from notgreen.systems.own_config.measuring.measurements import as_text, examples
from notgreen.systems.own_config.measuring.qdrant import Point


class Copies:
    def __init__(self, wanted: Qdrant) -> None:
        self._wanted = wanted
        self._fields = [field for field in (wanted.chunk_number, wanted.text) if field]
        self._chunks: defaultdict[str, Counter[int]] = defaultdict(Counter)

    def add(self, point: Point) -> None:
        document = (as_text(point.values(field)) for field in self._wanted.document)
        name = " ".join(filter(None, document))
        chunk = tuple(as_text(point.values(field)) for field in self._fields)
        if name and all(chunk):
            self._chunks[name][hash(chunk)] += 1

    def duplicates(self) -> Duplicates:
        repeated = {name: chunks for name, chunks in self._chunks.items() if self._is_again(chunks)}
        return Duplicates(
            compared=sum(chunks.total() for chunks in self._chunks.values()),
            points=sum(chunks.total() - len(chunks) for chunks in repeated.values()),
            documents=len(repeated),
            most=max((max(chunks.values()) for chunks in repeated.values()), default=0),
            examples=examples(
                f"{name}: {max(each.values())} times" for name, each in repeated.items()
            ),
        )

    def _is_again(self, chunks: Counter[int]) -> bool:
        """With no number to go by, a few equal texts prove nothing: a chat says "ok" often."""
        repeated = sum(times > 1 for times in chunks.values())
        if self._wanted.chunk_number:
            return repeated > 0
        return repeated >= max(2, len(chunks) / 2)
