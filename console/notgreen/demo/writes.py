"""Memory writes, most of them kept, for the Write views."""

import json
import os
import sqlite3
from datetime import UTC, datetime
from itertools import product

from notgreen.demo.chats import OPENCLAW_SCHEMA
from notgreen.demo.stage import DAY, HOUR, Stage

TOOL_USES = """CREATE TABLE IF NOT EXISTS tool_uses (
    id INTEGER PRIMARY KEY, tool_use_id TEXT, content_session_id TEXT, prompt_number INTEGER,
    tool_name TEXT, tool_input TEXT, observation_id INTEGER, created_at_epoch INTEGER)"""
_PARTS = ("importer", "map", "search", "login", "export", "scheduler", "cache")
_TASKS = (
    ("Why is the {} slow?", "Read", "The {} reads its whole input twice"),
    ("Make the {} retry", "Edit", "The {} now retries three times"),
    ("Test the {}", "Write", "The {} has a test for empty input"),
    ("Explain the {}", "Read", "The {} runs in a thread of its own"),
    ("Add logging to the {}", "Edit", "The {} logs each failure once"),
    ("Document the {}", "Edit", "The {} has a page in the manual"),
    ("Tidy the {}", "Edit", "The {} no longer has a debug flag"),
    ("Time the {}", "Read", "The {} takes two seconds to start"),
)
_LOST = {
    1: "[ERROR] [SDK   ] [session-{}] Observer failed {{status=429, message=Rate limit reached}}",
    4: "[INFO ] [DB    ] [session-{}] STORED | obsCount=0 | obsIds=[] | summaryId=none",
    7: "[WARN ] [PARSER] [session-{}] SDK returned non-XML response {{preview=How can I help?}}",
}
"""By how many prompts ago."""


def plant(stage: Stage) -> None:
    """It rewrites rows that the index has planted, so that their numbers stay as they are."""
    with stage.database(stage.claude_mem / "claude-mem.db", TOOL_USES) as db:
        lines = _plant_claude_mem(stage, db)
    today = datetime.fromtimestamp(stage.now, UTC)
    stage.write(log := stage.claude_mem / f"logs/claude-mem-{today:%Y-%m-%d}.log", "".join(lines))
    os.utime(log, (stage.now, stage.now))
    _plant_openclaw(stage)


def _plant_claude_mem(stage: Stage, db: sqlite3.Connection) -> list[str]:
    """Returns the lines of its log."""
    newest = "WHERE project = 'atlas' ORDER BY r.id DESC LIMIT 50"
    joined = "user_prompts r JOIN sdk_sessions s ON s.id = session_db_id"
    prompts = db.execute(f"SELECT r.id, s.id FROM {joined} {newest}").fetchall()
    observations = db.execute(f"SELECT id FROM observations r {newest}").fetchall()
    work = zip(prompts, observations, product(_PARTS, _TASKS), strict=False)
    lines: list[str] = []
    for back, ((prompt, session), (became,), (part, (ask, tool, title))) in enumerate(work):
        at = stage.ms_ago(HOUR + 60 + 130 * back)
        db.execute(
            "UPDATE user_prompts SET content_session_id = 'atlas', prompt_number = id,"
            " prompt_text = ?, created_at_epoch = ? WHERE id = ?",
            (ask.format(part), at, prompt),
        )
        path = f"src/{part}.py"
        db.execute(
            "UPDATE observations SET title = ?, narrative = ? WHERE id = ?",
            (title.format(part), f"Learnt while working on {path}.", became),
        )
        db.execute(
            "INSERT INTO tool_uses VALUES (NULL, ?1, 'atlas', ?1, ?2, ?3, ?4, ?5)",
            (prompt, tool, json.dumps({"file_path": path}), None if back in _LOST else became, at),
        )
        if back in _LOST:
            stamp = f"[{datetime.fromtimestamp(at / 1000, UTC):%Y-%m-%d %H:%M:%S}.000]"
            queued = f"[INFO ] [QUEUE ] [session-{session}] ENQUEUED | tool={tool} | depth=1"
            lines[:0] = (f"{stamp} {said}\n" for said in (queued, _LOST[back].format(session)))
    return lines


def _plant_openclaw(stage: Stage) -> None:
    lines = (stage.workspace("main") / "MEMORY.md").read_text().splitlines()
    no_match = "Could not find the exact text in MEMORY.md."
    edits = (
        (5 * DAY, lines[-2], ""),
        (4 * DAY, "- The plumber's number is on the fridge.", ""),
        (3 * DAY, "- The NAS gets a new disk in November.", no_match),
        (2 * DAY, lines[-1], ""),
    )
    with stage.database(stage.agent_database("main"), OPENCLAW_SCHEMA) as db:
        db.execute(
            "INSERT INTO session_windows (session_id, session_key, created_at, updated_at)"
            " VALUES ('notes', 'agent:main:main', ?, ?)",
            (stage.ms_ago(5 * DAY), stage.ms_ago(2 * DAY)),
        )
        for number, (age, text, error) in enumerate(edits):
            asked = {"path": "MEMORY.md", "edits": [{"oldText": "", "newText": text}]}
            call = {"type": "toolCall", "id": "c", "name": "edit", "arguments": asked}
            told = {"toolCallId": "c", "isError": bool(error), "content": error or "Done."}
            messages = {"role": "assistant", "content": [call]}, {"role": "toolResult", **told}
            when = datetime.fromtimestamp(stage.now - age, UTC).isoformat()
            for seq, message in enumerate(messages, 2 * number):
                event = json.dumps({"type": "message", "timestamp": when, "message": message})
                db.execute(
                    "INSERT INTO transcript_events (session_id, seq, event_json, created_at)"
                    " VALUES ('notes', ?, ?, ?)",
                    (seq, event, stage.ms_ago(age)),
                )
