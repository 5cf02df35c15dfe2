"""What claude-mem's log says of the calls that it queued for its observer."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.systems.claude_mem.install import Install
from notgreen.systems.claude_mem.log import logs_since
from notgreen.text.wording import one_line
from notgreen.toolkit.writes import Fate

_MOST_BYTES = 16_000_000
_LINE = re.compile(r"\[([\d :.-]{23})\] \[(\w+) *\] \[\w+ *\] (?:\[session-(\d+)\] )?(.*)")
_QUEUED = re.compile(r"ENQUEUED .*?(?:\| tool=([^( ]+).*)?\| depth=(\d+)")
_EXCLUDED = re.compile(r"Project excluded from tracking \{cwd=(.*)\}")
_EMPTIED = re.compile(r"Worker started \{|Broadcasting processing status .*queueDepth=0\b")
_FAILURE = re.compile(
    r"paus(ed|ing)|(Observer|Generator|query|loop|authentication) failed|generator start"
    r"|Generator killed|could not reach"
)
_ZONE_STEP = 900
_FARTHEST_ZONE = 15 * 3600
_SAME_MOMENT = 2


class Queued(Struct):
    clock: float
    """As if the worker's time zone were UTC."""
    tool: str
    fate: Fate | None = None
    settled: bool = False
    """The queue has been empty since."""
    doubtful: bool = False


class ObserverLog:
    def __init__(self, install: Install, since: float) -> None:
        self.excluded: set[str] = set()
        self.problem = ""
        self._queued: dict[int, list[Queued]] = {}
        self._waiting: dict[int, list[Queued]] = {}
        try:
            for line in _lines(install, since):
                if found := _LINE.match(line):
                    with suppress(ValueError):
                        self._read(found[1], found[2], int(found[3] or 0), found[4])
        except Unreadable as error:
            self.problem = str(error)

    def queued(self, session: int | None, tool: str, at: float) -> Queued | None:
        """The log names no call, but it queues one as it stores it. Its time zone is not known."""

        def apart(each: Queued) -> float:
            return abs((each.clock - at + _ZONE_STEP / 2) % _ZONE_STEP - _ZONE_STEP / 2)

        alike = [
            each
            for each in self._queued.get(session or 0, ())
            if each.tool == tool and abs(each.clock - at) < _FARTHEST_ZONE
        ]
        return min((each for each in alike if apart(each) < _SAME_MOMENT), key=apart, default=None)

    def _read(self, stamp: str, level: str, session: int, said: str) -> None:
        if found := _EXCLUDED.match(said):
            self.excluded.add(found[1])
        elif _EMPTIED.match(said):
            self._settle(*self._waiting)
        elif found := _QUEUED.match(said):
            if found[2] == "1":
                self._settle(session)
            clock = datetime.fromisoformat(stamp).replace(tzinfo=UTC).timestamp()
            queued = Queued(clock, found[1] or "")
            self._queued.setdefault(session, []).append(queued)
            self._waiting.setdefault(session, []).append(queued)
        elif (waiting := self._waiting.get(session)) and (fate := _fate(level, said)):
            for each in waiting:
                if each.fate is None or each.fate.status != fate.status:
                    each.doubtful, each.fate = bool(each.fate) and len(waiting) > 1, fate

    def _settle(self, *sessions: int) -> None:
        for session in sessions:
            for each in self._waiting.pop(session, ()):
                each.settled = True


def _lines(install: Install, since: float) -> list[str]:
    lines: list[str] = []
    room = _MOST_BYTES
    for path in logs_since(install, since):
        if room > 0 and (status := files.status(path, watch=False)):
            lines[:0] = files.tail(path, room)
            room -= status.st_size
    return lines


def _fate(level: str, said: str) -> Fate | None:
    if said.startswith("STORED") and said.endswith("obsIds=[] | summaryId=none"):
        note = "The observer read it and chose to keep nothing."
        return Fate("passed over", "idle", note, recorded=False)
    if "non-XML idle" in said:
        note = "The observer answered with nothing, which is one way to pass over a call."
        return Fate("passed over", "idle", note, recorded=False)
    if "non-XML" in said:
        answer = re.search(r"preview=(.*?)(?:, consecutive\w+=\d+)?\}$", said)
        note = "claude-mem could not use the observer's answer, and dropped the call"
        note += f': "{one_line(answer[1], 200)}"' if answer else "."
        return Fate("unusable answer", "fail", note, recorded=False)
    if level in ("WARN", "ERROR") and _FAILURE.search(said):
        note = f'The observer failed while this call waited. Its log says: "{one_line(said, 200)}"'
        return Fate("observer failed", "fail", note, recorded=False)
    return None
