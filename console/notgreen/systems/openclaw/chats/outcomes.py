"""Completes a transcript's last turn with what the session's entry and the log add."""

import re
from typing import Any

from msgspec.structs import replace

from notgreen.access.shapes import dig
from notgreen.readings.chats import Turn
from notgreen.systems.openclaw.chats.thread import FAILED, Thread
from notgreen.systems.openclaw.sessions.entries import Entry
from notgreen.toolkit.chats import safe_error
from notgreen.toolkit.logs import Entry as LogEntry
from notgreen.toolkit.spend.events import amount, name_in

SENT, NOT_SENT = "outbound send ok", "final reply failed"
KEPT_PRIVATE = "response kept private"
SENDS_WITHIN = 120.0
_STARTS_WITHIN = 300.0
_NO_TOOL = "visibleReplies is message_tool, and the model did not call the message tool"
_WHATSAPP_NUMBER = re.compile(r"^(\d+)@s\.whatsapp\.net$")
_SLACK_LANE = re.compile(r"^team:\w+:conversation:")
_BEFORE_THE_REASON = re.compile(rf".*?{NOT_SENT}(?: \(.*?\))?: ")


class ChatEntry(Entry):
    created_at: float | None = None
    started_at: float | None = None
    ended_at: float | None = None
    last_interaction_at: float | None = None
    abort_cutoff_timestamp: float | None = None
    chat_type: Any = None
    last_run_error: Any = None
    spawned_by: Any = None
    fork_source: Any = None
    delivery: Any = None
    delivery_context: Any = None
    pending_final_delivery: Any = None
    """From 2026.8 on a record; before that only `true`, with the fields below."""
    pending_final_delivery_created_at: Any = None
    pending_final_delivery_last_error: Any = None
    pending_delivery_notice: Any = None

    def route(self, field: str) -> str:
        return name_in(dig(dig(self.delivery, "context") or self.delivery_context, field))

    @property
    def lost_ids(self) -> list[str]:
        listed = dig(self.pending_final_delivery, "deliveries")
        return [name_in(dig(each, "id")) for each in listed] if isinstance(listed, list) else []


def address_of(channel: str, chat: str) -> str:
    """A session and the two queues each spell the same chat in a way of their own."""
    chat = _WHATSAPP_NUMBER.sub(r"+\1", chat.removeprefix(f"{channel}:"))
    return chat and f"{channel}:{_SLACK_LANE.sub('channel:', chat)}"


def last_turn(entry: ChatEntry, thread: Thread, said: list[str]) -> Turn | None:
    """The entry tells only of the latest run, which may be a heartbeat's."""
    turn = _not_in_transcript(entry, thread) or thread.turn
    if turn is None or (entry.fork_source and turn.last_sign < _seconds(entry.created_at)):
        return None
    turn = replace(turn)
    unfinished = turn.stage in ("working", *FAILED)
    if unfinished and _seconds(entry.abort_cutoff_timestamp) >= turn.received:
        turn.stage, turn.error = "stopped", ""
    elif unfinished and (turn.handed_over or turn.received) >= thread.own_prompt_at:
        _settle(turn, entry, said)
    if turn.stage == "answered" and not turn.sent:
        _check_delivery(turn, entry)
    return turn


def note_sending(key: str, thread: Thread, entry: ChatEntry, lines: list[LogEntry]) -> None:
    """Only the log has the time of a send, and the reason why one failed."""
    turn, chat = thread.turn, entry.route("to").partition(":")[2].partition(":")[0]
    if not turn or not turn.written:
        return
    for line in lines:
        is_about_it = line.details.get("sessionKey") == key and line.at >= turn.received
        if KEPT_PRIVATE in line.message and is_about_it and line.at <= turn.written + SENDS_WITHIN:
            turn.stage, turn.error = "unsent", _NO_TOOL
        if not 0 <= line.at - turn.written <= SENDS_WITHIN:
            continue
        is_anothers = "chat_id=" in line.message and f"chat_id={chat})" not in line.message
        if SENT in line.message and f" chatId={chat} " in line.message and not turn.error:
            turn.sent = turn.sent or line.at
        elif NOT_SENT in line.message and entry.pending_final_delivery and not is_anothers:
            turn.error, turn.sent = turn.error or send_error(line.message), None


def is_kept_private(entry: ChatEntry, turn: Turn, settings: dict[str, Any]) -> bool:
    """In such a chat only the message tool sends. A short reply is dropped with no log line."""
    messages = settings.get("messages")
    own = entry.chat_type in ("group", "channel") and dig(messages, "groupChat", "visibleReplies")
    needs_tool = (own or dig(messages, "visibleReplies")) == "message_tool"
    return needs_tool and turn.stage == "answered" and bool(entry.route("to")) and not turn.sent


def send_error(message: str) -> str:
    """The service's own words come last, after a long guess."""
    words = _BEFORE_THE_REASON.sub("", message, count=1)
    return safe_error((words.partition("API said: ")[2] or words).partition(". Fix:")[0])


def _not_in_transcript(entry: ChatEntry, thread: Thread) -> Turn | None:
    """Older releases store a chat's first message only together with its answer."""
    wrote, started = _seconds(entry.last_interaction_at), _seconds(entry.started_at)
    if not entry.route("to") or not wrote or not -1 <= started - wrote <= _STARTS_WITHIN:
        return None
    if min(wrote, started) <= max(
        thread.own_prompt_at, thread.turn.last_sign if thread.turn else 0
    ):
        return None
    if entry.status == "done":
        return None if thread.first_at else Turn(stage="unrecorded", received=wrote)
    return Turn(stage="working", received=wrote, handed_over=started, last_sign=started)


def _settle(turn: Turn, entry: ChatEntry, said: list[str]) -> None:
    ended = _seconds(entry.ended_at)
    if entry.status == "running":  # it tries again, or another model
        turn.stage = "working"
    elif turn.stage == "working" and ended >= turn.last_sign - 1:
        if entry.status == "done":
            turn.stage = "answered" if turn.written else "silent" if turn.model else "unrecorded"
        elif entry.status == "killed" and not entry.route("to"):
            turn.stage = "stopped"  # from the operator's own console, which has a button for it
        elif entry.status:
            turn.stage, turn.last_sign = "failed", ended
            turn.error = safe_error(entry.last_run_error or entry.status, said)


def _check_delivery(turn: Turn, entry: ChatEntry) -> None:
    pending, notice = entry.pending_final_delivery, entry.pending_delivery_notice
    since = _seconds(dig(pending, "createdAt") or entry.pending_final_delivery_created_at)
    if pending and turn.written and -5 <= since - turn.written <= SENDS_WITHIN:
        is_lost = dig(notice, "state") == "owed" and _seconds(dig(notice, "createdAt")) >= since
        turn.stage = "unsent" if is_lost else "sending"
        turn.error = turn.error or safe_error(entry.pending_final_delivery_last_error)
    else:
        turn.error = ""


def _seconds(milliseconds: object) -> float:
    return amount(milliseconds) / 1000
