"""Follows one transcript as far as its last message from a person, and what came of that."""

import re

from msgspec import Struct

from notgreen.access.shapes import dig
from notgreen.readings.chats import Stage, Turn
from notgreen.systems.openclaw.sessions.prompts import is_from_a_person
from notgreen.systems.openclaw.sessions.transcripts import text_of
from notgreen.toolkit.chats import REPLIES_KEPT, safe_error
from notgreen.toolkit.spend.events import Event, amount, event_in, name_in, written_at
from notgreen.toolkit.spend.ledger import Log

_NOTHING_TO_SAY = ("NO_REPLY", "HEARTBEAT_OK")
_CARRIES_ON = re.compile(r"recover|restart|subagent|followup")
"""The gateway's own prompts that finish what a person asked for."""
FAILED: tuple[Stage, ...] = ("failed", "empty")


class Thread(Struct, kw_only=True):
    """It is remembered between reads, so it holds times and no words."""

    session: str = ""
    position: int = 0
    check: str = ""
    turn: Turn | None = None
    asked_at: int = 0
    """The position of that turn's message."""
    is_command: bool = False
    """The gateway answers such a message itself."""
    failed_before: int = 0
    replies: list[float] = []
    own_prompt_at: float = 0.0
    """When the gateway last prompted the agent itself, as for a heartbeat."""
    carries_on: bool = False
    first_at: float = 0.0
    looked_in_log: float = 0.0

    @property
    def is_persons_turn(self) -> bool:
        return bool(self.turn and (self.turn.handed_over or 0) >= self.own_prompt_at)


def follow(log: Log, known: Thread | None, since: float, until: float) -> Thread:
    """Goes on from `known` if that still fits. Otherwise it steps back from the end until it has
    seen an answer, or a message older than `since`."""
    if known and 0 < known.position <= log.end and log.check(known.position) == known.check:
        return _read_on(log, known, until)
    step = log.first_step
    while True:
        start = max(log.end - step, 0)
        thread = _read_on(log, Thread(position=start), until)
        if not start or thread.replies[1:] or 0 < thread.first_at < since:
            return thread
        step *= 4


def _read_on(log: Log, thread: Thread, until: float) -> Thread:
    began = thread.position
    for line, after in log.lines(began):
        event = event_in(line)
        if event and (at := written_at(event)) and at <= until:
            thread.first_at = thread.first_at or at
            _take(thread, event, at)
        elif after is None:  # it is still being written
            break
        thread.position = after or log.end
    if thread.turn and thread.turn.error and thread.position > began:
        thread.turn.error = safe_error(thread.turn.error, words_of_the_person(log, thread))
    thread.check = log.check(thread.position)
    return thread


def words_of_the_person(log: Log, thread: Thread) -> list[str]:
    line = next(log.lines(thread.asked_at), (b"", None))[0]
    return [text_of(event_in(line) or {})]


def _take(thread: Thread, event: Event, at: float) -> None:
    message, turn = event.get("message"), thread.turn
    if dig(message, "role") == "user":
        _take_prompt(thread, event, at)
    elif not turn:
        return
    elif event.get("type") == "reset" and turn.stage != "answered":
        thread.turn, thread.failed_before = None, 0
    elif not isinstance(message, dict):
        if thread.is_persons_turn and "aborted by user" in str(dig(event, "data", "error")):
            turn.stage, turn.error = "stopped", ""
    elif message.get("provider") == "openclaw":  # its own copy of what it has sent
        if thread.is_command and turn.stage == "working" and not turn.model:
            _answered(thread, turn, at)
        is_final = dig(message, "openclawDeliveryMirror", "kind") == "channel-final"
        if is_final and thread.is_persons_turn and turn.stage == "answered":
            turn.sent = turn.sent or at
    elif thread.is_persons_turn:
        _take_step(thread, turn, event, at)
    elif thread.carries_on and turn.stage != "answered" and _stage_after(event) == "answered":
        _answered(thread, turn, at)


def _take_prompt(thread: Thread, event: Event, at: float) -> None:
    if not is_from_a_person(event):
        thread.own_prompt_at = at
        source = str(dig(event, "message", "provenance", "sourceTool"))
        thread.carries_on = bool(_CARRIES_ON.search(source))
        return
    received = min(amount(dig(event, "message", "timestamp")) / 1000, at)
    received = received if received > 1e9 else at
    before = thread.turn
    if before and before.received != received:  # older releases store it again for each try
        if before.stage in FAILED:
            thread.failed_before += 1
        elif before.stage != "working":
            thread.failed_before = 0
    thread.turn = Turn(stage="working", received=received, handed_over=at, last_sign=at)
    thread.is_command = text_of(event).startswith("/")
    thread.asked_at, thread.looked_in_log = thread.position, 0.0


def _take_step(thread: Thread, turn: Turn, event: Event, at: float) -> None:
    message = event["message"]
    turn.last_sign = at
    if message.get("role") == "toolResult" and not message.get("isError"):
        if message.get("toolName") == "message":
            _answered(thread, turn, at)
            turn.sent = at
        elif message.get("toolName") == "sessions_yield":
            turn.stage = "silent"
    if message.get("role") != "assistant":
        return
    turn.model_called = turn.model_called or amount(message.get("timestamp")) / 1000 or None
    turn.model = "/".join(filter(None, map(name_in, map(message.get, ("provider", "model")))))
    stage = _stage_after(event)
    if stage == "answered":
        _answered(thread, turn, at)
    elif stage == "silent" and turn.written:
        turn.stage = "answered"  # it has answered through the message tool
    elif stage == "silent" and turn.stage in ("silent", "empty"):
        turn.stage = "empty"  # it was asked again, since a reply is required here
    elif stage == "empty" and turn.sent:
        turn.stage = "answered"
    else:
        turn.stage = stage
    turn.error = str(message.get("errorMessage") or "") if stage == "failed" else ""


def _stage_after(event: Event) -> Stage:
    message = event["message"]
    content, ending = message.get("content"), message.get("stopReason")
    if message.get("role") != "assistant":
        return "working"
    if message.get("openclawAbort"):
        return "stopped"
    if ending in ("error", "aborted"):
        return "failed"
    if isinstance(content, list) and any(dig(part, "type") == "toolCall" for part in content):
        return "working"
    text = text_of(event).strip()
    if text.strip("*`. ") in _NOTHING_TO_SAY:
        return "silent"
    has_media = isinstance(content, list) and any(dig(part, "type") == "image" for part in content)
    return (
        "answered"
        if text or has_media or dig(message, "openclawDelivery", "mediaUrls")
        else "empty"
    )


def _answered(thread: Thread, turn: Turn, at: float) -> None:
    earlier = [each for each in thread.replies if each != turn.written]
    thread.replies = [*earlier, at][-REPLIES_KEPT:]
    turn.stage, turn.written, turn.last_sign, turn.error = "answered", at, at, ""
