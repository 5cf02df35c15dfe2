"""What the two ends of a transcript tell: turn times, who answered, and the fixed weight."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from notgreen.access.shapes import dig
from notgreen.readings.sessions import Answerer, Session
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.models import is_paid
from notgreen.systems.openclaw.sessions.store import Store
from notgreen.systems.openclaw.sessions.transcripts import Transcript, last_lines, lines, parsed
from notgreen.toolkit.sessions.conversations import TURNS_SHOWN, Message, turns_in

_EVENTS = 40
_TAIL_BYTES = 128_000

Event = dict[str, Any]


def add_turns(
    session: Session, install: Install, store: Store, transcript: Transcript
) -> list[Event]:
    """Fill in the evidence, and return the last events."""
    tail = [event for _, event in parsed(last_lines(store, transcript, _EVENTS, _TAIL_BYTES))]
    # From 2026.8 on, a new session in a chat goes on in the same transcript.
    resets = [number for number, event in enumerate(tail) if event.get("type") == "reset"]
    tail = tail[max(resets, default=0) :]
    messages = list(_messages(tail))
    session.turns = list(turns_in(messages))[-TURNS_SHOWN:]
    charged = {message.model for message in messages if message.paid}
    answers = Counter(each.model for each in messages if each.model and not each.failure)
    session.answerers = [
        Answerer(model=model, calls=calls, paid=model in charged or is_paid(install, model))
        for model, calls in answers.most_common()
    ]
    head = (event for _, event in islice(parsed(lines(store, transcript)), _EVENTS))
    session.first_turn = next(turns_in(_messages(head)), None)
    return tail


def _messages(events: Iterable[Event]) -> Iterator[Message]:
    for event in events:
        message = event.get("message")
        written_at = _epoch(event.get("timestamp"))
        if not isinstance(message, dict) or written_at is None:
            continue
        if message.get("role") == "user":
            # It was sent before it was written, and a heavy session spends its time in between.
            sent_at = _number(message.get("timestamp")) / 1000
            yield Message(at=sent_at if 0 <= written_at - sent_at < 3600 else written_at)
        elif message.get("role") == "assistant" and came_from_a_model(message):
            usage = message.get("usage")
            prompt = sum(_number(dig(usage, part)) for part in ("input", "cacheRead", "cacheWrite"))
            yield Message(
                at=written_at,
                model=f"{message['provider']}/{message['model']}",
                prompt_tokens=int(prompt) or None,
                paid=_number(dig(usage, "cost", "total")) > 0,
                failure=_failure(message),
            )


def _failure(message: Event) -> str:
    if message.get("stopReason") == "error":
        status = re.match(r"[45]\d\d\b", str(message.get("errorMessage")))
        return f"HTTP {status[0]}" if status else "failed"
    return "cut short" if message.get("stopReason") == "aborted" else ""


def came_from_a_model(message: Event) -> bool:
    """The provider `openclaw` marks the gateway's own copies of what it delivered."""
    return bool(message.get("model")) and message.get("provider") not in (None, "openclaw")


def _number(value: object) -> float:
    return value if isinstance(value, int | float) and 0 < value < 1e18 else 0


def _epoch(stamp: object) -> float | None:
    try:
        return datetime.fromisoformat(str(stamp)).timestamp()
    except (ValueError, OverflowError):
        return None
