"""What a trim would drop, and whether this release can do one safely."""

from collections import deque
from itertools import islice

from notgreen.access.shapes import dig
from notgreen.model.evidence import Block, Lines
from notgreen.model.fixes import Refused
from notgreen.systems.openclaw.install import Version
from notgreen.systems.openclaw.sessions.store import Store
from notgreen.systems.openclaw.sessions.transcripts import Transcript, lines, parsed, text_of
from notgreen.text.wording import count, one_line

_SAFE_FROM = (2026, 6, 9)
_SHOWN_AT_EACH_END = 10


def require_safe_release(version: Version | None) -> None:
    """Earlier releases drop the transcript's header, and the next turn then starts it anew."""
    if version is None or version < _SAFE_FROM:
        release = f"this is {'.'.join(map(str, version))}" if version else "this one is unknown"
        raise Refused(
            f"Before OpenClaw 2026.6.9 a trim wipes the whole conversation, and {release}. "
            "Leave out --max-lines to have it summarised instead."
        )


def dropped(store: Store, transcript: Transcript, events: int) -> tuple[int, list[Block]]:
    """How many messages are among the first `events` after the header, and those at each end."""
    first: list[str] = []
    last: deque[str] = deque(maxlen=_SHOWN_AT_EACH_END)
    total = 0
    for _, event in parsed(islice(lines(store, transcript), 1, events + 1)):
        if event.get("type") in ("message", "compaction"):
            total += 1
            speaker = dig(event, "message", "role") or "summary"
            line = f"{speaker}: {one_line(text_of(event)[:2000], 160) or '(no text)'}"
            (first if len(first) < _SHOWN_AT_EACH_END else last).append(line)
    between = total - len(first) - len(last)
    shown = [*first, *([f"… {count(between, 'more message')} …"] if between else []), *last]
    return total, [Lines("What is dropped", shown)] if shown else []
