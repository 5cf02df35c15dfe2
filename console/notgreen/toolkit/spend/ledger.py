"""Collects one agent's model calls from its transcripts, reading only what is new.

A call stays in the ledger when its transcript is trimmed or deleted: it was still paid for.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from notgreen.access.remembered import Cached
from notgreen.model.errors import Unreadable
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.scope import Scope
from notgreen.toolkit.spend.book import DAY, HOUR, Book, Bookmark
from notgreen.toolkit.spend.events import Event, event_in, written_at

DAYS = 15
_SINGLE_DAYS = 2

Parser = Callable[[Event, Bookmark], ModelCall | None]
"""Returns the call that an event records, and notes in the bookmark what later events need."""


class Log(Protocol):
    """A transcript that can be entered at a position: a byte in a file, a row in a table."""

    end: int
    first_step: int
    """How far from the end to look first for the start of what matters."""

    def lines(self, position: int) -> Iterator[tuple[bytes, int | None]]:
        """Each line from there with the position after it, or None if it is still being written."""

    def check(self, position: int) -> str:
        """A digest of what stands just before the position."""


class Calls(Struct, kw_only=True):
    calls: list[ModelCall] = []
    """Of the last 15 days, each once, oldest first. After 2 days they are added up by the hour."""
    troubles: list[str] = []
    """Why a transcript of the last day could not be read. The calls are then not all there."""
    lines_read: int = 0


class Ledger:
    def __init__(self, scope: Scope, store: Path, parse: Parser = lambda *_: None) -> None:
        self._now = scope.now or time.time()
        self._until = self._now + HOUR if scope.live else self._now  # clocks differ a little
        self.since = self._now // HOUR * HOUR - DAYS * DAY
        self._parse = parse
        self._kept = Cached(scope, "calls", f"2 {store}", Book)
        book = self._kept.recall()
        self._book = book if book and book.since <= self.since else Book()  # or the clock went back
        self._old = {call.id: call for call in self._book.calls}
        self._new: dict[str, ModelCall] = {}
        self._result = Calls()
        self.bookmarks: dict[str, Bookmark] = {}

    def is_recent(self, changed_at: float) -> bool:
        return changed_at >= min(self.since, time.time() - DAYS * DAY)

    def file_stamp(self, name: str, status: os.stat_result) -> str | None:
        """None for a file that is too old, or has not changed since it was read."""
        if not self.is_recent(max(status.st_mtime, status.st_ctime)):
            return None
        stamp = f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"
        return stamp if self.has_changed(name, stamp) else None

    def has_changed(self, name: str, stamp: str) -> bool:
        if known := self._book.bookmarks.get(name):
            self.bookmarks[name] = known
        return not known or known.stamp != stamp

    @contextmanager
    def despite_trouble(self, changed_at: float) -> Iterator[None]:
        """One transcript that cannot be read hides no other, and is tried again next time."""
        try:
            yield
        except Unreadable as error:
            if changed_at > self._now - DAY:
                self._result.troubles.append(str(error))

    def read(self, name: str, stamp: str, log: Log, fresh: Bookmark) -> None:
        """Go on from the bookmark if there is one that still fits, and else start with `fresh`."""
        known = self.bookmarks.get(name)
        if known and 0 < known.position < log.end and log.check(known.position) == known.check:
            mark = replace(known)
        else:
            mark = replace(fresh, position=self._start(log))
            if mark.position:
                self._take(next(log.lines(0))[0], mark)  # the header
        start, understood = mark.position, False
        for line, after in log.lines(start):
            understood |= self._take(line, mark)
            mark.position = after or mark.position
        if mark.position and not start and not understood:
            raise Unreadable(f"{name}: unknown format: no line of it is a JSON object")
        self.bookmarks[name] = replace(mark, stamp=stamp, check=log.check(mark.position))

    def read_whole(self, name: str, stamp: str, lines: Iterable[bytes], mark: Bookmark) -> None:
        """For an archive, which is compressed and does not grow."""
        for line in lines:
            self._take(line, mark)
        self.bookmarks[name] = replace(mark, stamp=stamp)

    def add(self, call: ModelCall) -> None:
        if call.at >= self.since:
            _enter(self._new, call)

    def close(self) -> Calls:
        book = self._book
        if self.bookmarks.keys().isdisjoint(book.bookmarks):  # another home stands in its place
            book, self._old = Book(), {}
        for call in self._new.values():
            if call.id in self._old or call.id not in book.summed:
                _enter(self._old, call)
        book.calls, book.bookmarks = list(self._old.values()), self.bookmarks
        book.shrink(self.since, self._now // HOUR * HOUR - _SINGLE_DAYS * DAY)
        if book.bookmarks:
            self._kept.keep(book)
        calls = sorted(book.sums + book.calls, key=lambda call: call.at)
        return replace(self._result, calls=[call for call in calls if call.at <= self._until])

    def _start(self, log: Log) -> int:
        """Steps back from the end, twice as far each time, until the events are too old."""
        step = log.first_step
        while step < log.end:
            for line, after in log.lines(log.end - step):
                if at := written_at(event_in(line)):
                    if at < self.since and after:
                        return after
                    break
            step *= 2
        return 0

    def _take(self, line: bytes, mark: Bookmark) -> bool:
        self._result.lines_read += 1
        event = event_in(line)
        if event and (call := self._parse(event, mark)):
            self.add(call)
        return event is not None


def _enter(calls: dict[str, ModelCall], call: ModelCall) -> None:
    """A call belongs to the session that made it, whose last word on it counts."""
    known = calls.get(call.id)
    if not known or known.session == call.session or (known.copied and not call.copied):
        calls[call.id] = call
