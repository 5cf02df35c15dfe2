"""Works out how a chat's last turn went. No column holds that, so the messages must tell."""

from sqlite3 import Row

from msgspec import Struct

from notgreen.access.sqlite import Database
from notgreen.readings.chats import Turn
from notgreen.toolkit.chats import REPLIES_KEPT, safe_error
from notgreen.toolkit.spend.events import amount

_LAST_MESSAGES = """SELECT id, role, timestamp AS at, substr(content, 1, 40) AS start,
    coalesce(tool_calls, '') NOT IN ('', '[]') AS uses_tool, {observed} AS observed FROM messages
    WHERE session_id = ? AND timestamp <= ? ORDER BY timestamp DESC LIMIT ?"""
_DELIVERIES = """SELECT session_key, state, created_at, updated_at, last_error,
    substr(content, 1, 1) IN ('⚠', '⏱', '❌') AS is_warning FROM delivery_obligations
    WHERE created_at <= ? ORDER BY created_at"""
_OWN_PROMPTS = ("[SYSTEM:", "[IMPORTANT:", "[CONTEXT ", "[Cron ")
_NOTHING_TO_SAY = ("[SILENT]", "SILENT", "NO_REPLY", "NO REPLY")
_FIRST_STEP = 64
_SETTLES_WITHIN = 5.0
"""A reply is stored and handed over for sending within this long of each other."""


class Thread(Struct, kw_only=True):
    turn: Turn | None = None
    message_id: int | None = None
    ended_at: float | None = None
    """When the last turn ended, where it left no answer."""
    failed_before: int = 0
    replies: list[float] = []


def deliveries_by_chat(db: Database, until: float) -> dict[str, list[Row]]:
    """Oldest first. Hermes keeps at most 500."""
    found: dict[str, list[Row]] = {}
    for row in db.rows(_DELIVERIES, [until]) if db.columns("delivery_obligations") else ():
        found.setdefault(row["session_key"], []).append(row)
    return found


def read_thread(db: Database, session_id: str, since: float, until: float) -> Thread:
    """Steps back from the end until it has seen two answers, or a message older than `since`."""
    observed = "observed" if "observed" in db.columns("messages") else "0"
    query, step = _LAST_MESSAGES.format(observed=observed), _FIRST_STEP
    while True:
        rows, thread = db.rows(query, [session_id, until, step]), Thread()
        # A person's message has the platform's time, which may lie before the answer above it.
        for row in sorted(rows, key=lambda row: row["id"]):
            _take(thread, row)
        if len(rows) < step or thread.replies[1:] or amount(rows[-1]["at"]) < since:
            return thread
        step *= 4


def add_deliveries(thread: Thread, deliveries: list[Row], began: float) -> None:
    """A warning that was delivered is no answer: it marks the end of a turn that failed."""
    turn, last = thread.turn, deliveries[-1] if deliveries else None
    if turn and turn.written and last and last["is_warning"]:
        warned = amount(last["created_at"])
        if turn.received <= warned < turn.written - _SETTLES_WITHIN:
            # What follows the message is no answer to it, but a copy of what a job has sent.
            thread.replies.pop()
            turn.stage, turn.written, turn.last_sign = "working", None, turn.received
    for row in deliveries:
        at, is_lost = amount(row["created_at"]), row["state"] in ("failed", "abandoned")
        if is_lost:
            thread.replies = [t for t in thread.replies if not 0 <= at - t <= _SETTLES_WITHIN]
        if at < max(began, turn.last_sign - 1 if turn else 0):
            continue
        if turn and turn.stage in ("working", "empty"):
            thread.ended_at = at if row["is_warning"] else thread.ended_at
        elif turn and turn.written and not (row["is_warning"] and turn.sent):
            is_sent = row["state"] == "delivered"
            turn.stage = "answered" if is_sent else "unsent" if is_lost else "sending"
            turn.sent = amount(row["updated_at"]) if is_sent else None
            turn.last_sign, turn.error = at, "" if is_sent else safe_error(row["last_error"])
        elif row["is_warning"] and at > (turn.last_sign + _SETTLES_WITHIN if turn else 0):
            # It failed before the message was stored, as when no provider can be set up.
            turn = thread.turn = Turn(stage="working", received=at, last_sign=at)
            thread.message_id, thread.ended_at = None, at


def _take(thread: Thread, row: Row) -> None:
    turn, at, start = thread.turn, amount(row["at"]), str(row["start"] or "").strip()
    if row["role"] == "user" and not row["observed"] and not start.startswith(_OWN_PROMPTS):
        has_failed = turn and turn.stage in ("working", "empty")
        thread.failed_before = thread.failed_before + 1 if has_failed else 0
        latest = max(at, turn.last_sign if turn else 0)
        thread.turn = Turn(stage="working", received=at, last_sign=latest)
        thread.message_id, thread.ended_at = row["id"], None
    elif not turn or turn.stage not in ("working", "empty") or thread.ended_at:
        return  # such as a copy of what a job has sent to this chat
    elif row["role"] == "session_meta":  # written after a session's first turn
        thread.ended_at = at
    elif row["role"] == "tool" or row["uses_tool"]:
        turn.stage, turn.last_sign = "working", at
    elif row["role"] == "assistant":
        turn.last_sign = at
        if start in ("", "(empty)"):
            turn.stage = "empty"
        elif start.upper().strip("*`. ") in _NOTHING_TO_SAY:
            turn.stage = "silent"
        elif start.startswith("Operation interrupted"):
            turn.stage = "stopped"
        else:
            turn.stage, turn.written = "answered", at
            thread.replies = [*thread.replies, at][-REPLIES_KEPT:]
