"""A chat's turn times and the models that answered, from `state.db`."""

from collections import Counter
from collections.abc import Iterator
from sqlite3 import Row

from notgreen.access.sqlite import Database
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.sessions import Answerer, Session
from notgreen.toolkit.sessions.conversations import (
    TURNS_SHOWN,
    Message,
    is_own_server,
    turns_in,
)

_MESSAGES = """SELECT role, timestamp, content = '(empty)' FROM messages
    WHERE session_id = ? AND role IN ('user', 'assistant') AND typeof(timestamp) = 'real'
    ORDER BY timestamp {} LIMIT 40"""
# A task is a side call, such as the one that makes up a title.
_USAGE = """SELECT model, billing_base_url AS url, CAST(api_call_count AS INTEGER) AS calls,
    CAST(estimated_cost_usd AS REAL) AS cost, CAST(first_seen AS REAL) AS first,
    CAST(last_seen AS REAL) AS last FROM session_model_usage
    WHERE session_id = ? AND task = '' AND first_seen AND last_seen ORDER BY first_seen DESC"""
_WRITE_LAG = 5.0


def add_turns(session: Session, db: Database, session_id: str, failed: list[ModelCall]) -> None:
    """`failed` are the profile's calls that did, of which the database holds no trace."""
    usage = db.rows(_USAGE, [session_id]) if "task" in db.columns("session_model_usage") else []

    def messages(rows: list[Row]) -> Iterator[Message]:
        for role, at, is_empty in rows:
            # A message does not name its model; the span in which each was called does.
            models = (
                row["model"] for row in usage if row["first"] <= at < row["last"] + _WRITE_LAG
            )
            model = None if role == "user" else str(next(models, "unrecorded"))
            yield Message(at=at, model=model, failure="empty answer" if is_empty else "")

    latest = list(messages(db.rows(_MESSAGES.format("DESC"), [session_id])[::-1]))
    latest += [
        Message(
            at=call.at, model=call.model, failure=f"HTTP {call.status}" if call.status else "failed"
        )
        for call in failed
        if call.session in (session.subject, session_id)
    ]
    session.turns = list(turns_in(sorted(latest, key=lambda each: each.at)))[-TURNS_SHOWN:]
    earliest = db.rows(_MESSAGES.format("ASC"), [session_id])
    session.first_turn = next(turns_in(messages(earliest)), None)
    calls: Counter[tuple[str, bool]] = Counter()
    for row in usage:
        calls[str(row["model"]), bool(row["cost"]) or not is_own_server(row["url"])] += row["calls"]
    session.answerers = [
        Answerer(model=model, calls=number, paid=paid)
        for (model, paid), number in calls.most_common()
    ]
