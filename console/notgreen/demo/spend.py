"""A job that has begun to loop on a paid model, beside agents that use what they always do."""

import json
import uuid
from datetime import UTC, datetime
from typing import Any

from notgreen.demo.chats import HERMES_SCHEMA, OPENCLAW_SCHEMA
from notgreen.demo.stage import DAY, HOUR, MODEL, PAID_MODEL, Stage

_BUSYNESS = (5, 4, 6, 3, 2, 5, 4, 4, 6, 5, 2, 3, 5, 4)
"""Calls on each day, newest first."""
_LOOPED = 38


def plant(stage: Stage) -> None:
    stage.config += "\n[spend]\ndaily_limit = 10\n"
    digest = uuid.uuid5(uuid.NAMESPACE_OID, "paper-digest")
    for age, calls in enumerate(_BUSYNESS):
        began = stage.now - age * DAY - 9 * HOUR
        paid_calls = _LOOPED if stage.everything and not age else calls
        _openclaw(stage, "research", f"cron:{digest}", began, paid_calls, paid=True)
        _openclaw(stage, "main", "main", began, 2 * calls)
        _openclaw(stage, "ops", "main", began, calls)
        _hermes(stage, began, calls)
        _claude_code(stage, began - 5 * HOUR, 3 * calls)


def _openclaw(
    stage: Stage, agent: str, chat: str, began: float, calls: int, paid: bool = False
) -> None:
    """A session that has since been replaced by a newer one."""
    session_id = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{agent} {chat} {began}"))
    provider, model = PAID_MODEL.split("/") if paid else ("lan", MODEL)
    tool = "read" if stage.everything else "memory_search"
    events = [_event(began, role="user", content="Go through what is new.")]
    for number in range(1, calls + 1):
        prompt, done = 24_000 + 1_500 * number, number == calls
        cost = {"total": (3 * prompt + 15 * 400) / 1e6 if paid else 0}
        part = {"type": "text", "text": "Done."} if done else {"type": "toolCall", "name": tool}
        answer = {"provider": provider, "model": model, "responseId": f"{session_id}-{number}"}
        usage = {"input": prompt, "output": 400, "cost": cost}
        at = began + 6 * number
        events.append(_event(at, role="assistant", content=[part], usage=usage, **answer))
    with stage.database(stage.agent_database(agent), OPENCLAW_SCHEMA) as db:
        window = "INSERT INTO session_windows (session_id, session_key) VALUES (?, ?)"
        db.execute(window, (session_id, f"agent:{agent}:{chat}"))
        db.executemany(
            "INSERT INTO transcript_events (session_id, seq, event_json, created_at)"
            " VALUES (?, ?, ?, ?)",
            [(session_id, seq, event, int(began * 1000)) for seq, event in enumerate(events)],
        )


def _event(at: float, **message: Any) -> str:
    written = datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")
    return json.dumps({"type": "message", "timestamp": written, "message": message})


def _claude_code(stage: Stage, began: float, calls: int) -> None:
    session_id = uuid.uuid5(uuid.NAMESPACE_URL, f"claude {began}")
    model = PAID_MODEL.partition("/")[2]
    rows: list[dict[str, Any]] = [
        {"type": "user", "message": {"role": "user", "content": "Work on the importer."}},
        {"type": "api-request", "params": {"model": model}},
    ]
    for number in range(calls):
        usage = {"input_tokens": 900, "cache_read_input_tokens": 41_000, "output_tokens": 650}
        answer = {"id": f"msg_{session_id.hex}{number}", "model": model, "usage": usage}
        content = [{"type": "text", "text": "Done."}]
        rows.append({"type": "assistant", "message": answer | {"content": content}})
    lines = (
        json.dumps(row | {"timestamp": datetime.fromtimestamp(began + 9 * n, UTC).isoformat()})
        for n, row in enumerate(rows)
    )
    path = stage.home / f".claude/projects/-home-demo-atlas/{session_id}.jsonl"
    stage.write(path, "".join(f"{line}\n" for line in lines))


def _hermes(stage: Stage, began: float, calls: int) -> None:
    session_id = f"{datetime.fromtimestamp(began, UTC):%Y%m%d_%H%M%S}_c4a701"
    url = stage.hermes_settings["model"]["base_url"]
    with stage.database(stage.hermes / "state.db", HERMES_SCHEMA) as db:
        db.execute(
            "INSERT INTO sessions (id, source, session_key, started_at)"
            " VALUES (?, 'irc', 'agent:main:irc:dm:carol', ?)",
            (session_id, began),
        )
        db.execute(
            "INSERT INTO session_model_usage (session_id, model, billing_provider,"
            " billing_base_url, api_call_count, input_tokens, output_tokens, first_seen, last_seen)"
            " VALUES (?, ?, 'custom', ?, ?, ?, ?, ?, ?)",
            (session_id, MODEL, url, calls, 7_400 * calls, 260 * calls, began, began + 4),
        )
