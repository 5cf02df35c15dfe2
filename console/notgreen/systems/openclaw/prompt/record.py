"""What OpenClaw keeps of a session's last prompt: its sizes always, and its text if it is short."""

import re
from contextlib import suppress
from typing import Any

from notgreen.access import files
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.systems.openclaw.sessions.entries import Stored
from notgreen.systems.openclaw.sessions.store import Store
from notgreen.systems.openclaw.sessions.transcripts import Transcript, parsed
from notgreen.toolkit.jobs.schedules import parse_time

_COMPILED = """SELECT CAST(event_json AS BLOB) FROM trajectory_runtime_events
    WHERE session_id = ? AND instr(event_json, '"context.compiled"') ORDER BY seq DESC LIMIT 1"""


class File(Stored):
    name: str = ""
    path: str = ""
    missing: bool = False
    raw_chars: int | None = None
    injected_chars: int | None = None


class Skill(Stored):
    name: str = ""
    block_chars: int = 0


class Skills(Stored):
    entries: list[Skill] = []


class Tool(Stored):
    name: str = ""
    summary_chars: int = 0
    schema_chars: int = 0


class Tools(Stored):
    entries: list[Tool] = []


class Sizes(Stored):
    chars: int = 0
    runtime_context_chars: int = 0


class Report(Stored):
    generated_at: float = 0
    workspace_dir: str = ""
    system_prompt: Sizes | None = None
    current_turn: Sizes | None = None
    injected_workspace_files: list[File] = []
    skills: Skills | None = None
    tools: Tools | None = None


class Recorded(Stored):
    system_prompt_report: Report | None = None
    skills_snapshot: dict[str, Any] | None = None


def skills_text(store: Store, recorded: Recorded) -> str:
    """2026.7 moves a long list to a file that is named by its digest."""
    text = dig(recorded.skills_snapshot, "prompt")
    digest = str(dig(recorded.skills_snapshot, "promptRef", "hash"))
    if not text and re.fullmatch(r"[0-9a-f]{64}", digest):
        with suppress(Unreadable):
            text = files.read_text(
                store.folder / f"skills-prompts/sha256/{digest[:2]}/{digest}.txt"
            )
    return text if isinstance(text, str) else ""


def compiled(store: Store, transcript: Transcript, since: float) -> dict[str, Any]:
    """The copy that OpenClaw makes for debugging. It drops any text over 32,768 characters."""
    with suppress(Unreadable):
        if store.db:
            is_kept = store.db.columns("trajectory_runtime_events")
            rows = store.db.rows(_COMPILED, [transcript.session_id]) if is_kept else []
            found = [row[0] for row in rows]
        else:
            with files.opened(transcript.path.with_suffix(".trajectory.jsonl")) as file:
                found = [line for line in file if b'"context.compiled"' in line][-1:]
        for _, event in parsed(found):
            if (parse_time(event.get("ts")) or 0) >= since:
                return section(event, "data")
    return {}
