"""What a program logged about its setup. It is remembered, since a fault outlasts the log."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec import Struct

from notgreen.access.remembered import Remembered
from notgreen.readings.scope import Scope
from notgreen.text.redaction import Redactor
from notgreen.text.wording import one_line
from notgreen.toolkit.logs import Entry

_KEPT_OF_EACH = 5
_KEPT = 2000


class Sign(Struct, frozen=True, order=True, array_like=True):
    at: float
    what: str
    name: str = ""
    text: str = ""


class Signs:
    def __init__(self, signs: Iterable[Sign]) -> None:
        self.all = sorted(signs)

    def of(self, *what: str, name: str | None = None, since: float = 0.0) -> list[Sign]:
        """Oldest first."""
        return [s for s in self.all if s.what in what and name in (None, s.name) and s.at >= since]

    def last(self, *what: str, name: str | None = None, since: float = 0.0) -> Sign | None:
        return next(reversed(self.of(*what, name=name, since=since)), None)


def signs_in(
    entries: Iterable[Entry], patterns: Mapping[str, str], secrets: Iterable[str]
) -> list[Sign]:
    """Each pattern is matched at the start of a message, and may have groups `name` and `text`."""
    redactor = Redactor(secrets)
    compiled = {what: re.compile(pattern, re.DOTALL) for what, pattern in patterns.items()}
    return [
        Sign(entry.at, what, *(redactor.text(parts.get(each) or "") for each in ("name", "text")))
        for entry in entries
        for what, pattern in compiled.items()
        if (match := pattern.match(entry.message))
        for parts in [{key: one_line(part or "", 2000) for key, part in match.groupdict().items()}]
    ]


def with_remembered(scope: Scope, name: str, fresh: Iterable[Sign]) -> Signs:
    store = Remembered(scope, "setup", name, list[Sign])
    seen: Counter[tuple[str, str]] = Counter()
    kept = []
    for sign in sorted({*fresh, *(store.recall() or ())}, reverse=True):
        seen[sign.what, sign.name] += 1
        if seen[sign.what, sign.name] <= _KEPT_OF_EACH:
            kept.append(sign)
    if kept:
        store.keep(kept[:_KEPT])
    return Signs(kept)
