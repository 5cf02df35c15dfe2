"""A home after a year's use, in the current storage formats. It starts as the demo's."""

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.box import add_observations, demo_home
from notgreen.demo.chats import HERMES_SCHEMA, OPENCLAW_SCHEMA
from notgreen.demo.index_stores import index_notes
from notgreen.demo.stage import AGENTS, DAY, MODEL, PAID_MODEL, WINDOW, Stage

_AGENTS = _PROFILES = 20
_PROJECTS = 100
_JOBS = 50
_OBSERVATIONS = 50_000
_CHATS_PER_AGENT, _CHATS_PER_PROFILE, _CHATS_PER_PROJECT = 10, 5, 2
_TURNS = 100
"""With the text below, each of the 500 sessions has 400 kB of transcript."""
_TEXT = "We talked about the importer, and then about the weather. " * 32
_NOTES_PER_AGENT = 52


def build(folder: Path, scale: int = 1) -> Path:
    """At scale 1: 20 agents, 20 Hermes profiles, 100 Claude Code projects, 500 sessions, 200 MB of
    transcripts, 50 jobs with a year of runs, and 50,000 observations."""
    stage = Stage(demo_home(folder), time.time())
    config = stage.openclaw / "openclaw.json"
    settings = json.loads(config.read_text())
    agents = [*AGENTS, *(f"agent-{n}" for n in range(len(AGENTS), _AGENTS * scale))]
    for agent in agents:
        if agent not in AGENTS:
            settings["agents"]["entries"][agent] = {"workspace": str(stage.workspace(agent))}
            _add_workspace(stage, agent)
        _add_openclaw_chats(stage, agent)
    stage.write(config, settings)
    _add_profiles(stage, _PROFILES * scale)
    _add_projects(stage, _PROJECTS * scale)
    _add_jobs(stage, _JOBS * scale)
    add_observations(stage.home, _OBSERVATIONS * scale)
    return stage.home


def chat(home: Path, number: int) -> None:
    """One more question and answer, in each runtime in turn."""
    stage = Stage(home, time.time())
    if number % 3 == 0:
        _openclaw_turns(stage, "main", 0, stage.now, 1)
    elif number % 3 == 1:
        _hermes_turns(stage, stage.hermes, 0, stage.now, 1)
    else:
        _claude_turns(stage, home / "src/project-0", 0, stage.now, 1)


def overfill_the_last(home: Path) -> list[str]:
    """The agent and the profile that are read last. Returns the ids of the rows that then fail."""
    agent = f"agent-{len(list(home.glob('.openclaw/agents/*'))) - 1}"
    (home / f".openclaw/workspace-{agent}/MEMORY.md").write_text(_TEXT * 30)
    profile = max(home.glob(".hermes/profiles/*"))
    (profile / "SOUL.md").write_text(_TEXT * 300)
    return [f"budgets/openclaw/{agent}/MEMORY.md", f"budgets/hermes/{profile.name}/SOUL.md"]


def _last_used(stage: Stage, chat: int, chats: int) -> float:
    return stage.now - 3600 - 360 * DAY * (chat / chats) ** 3


def _turn_times(ended: float, turns: int) -> Iterator[float]:
    return (ended - 120 * ago for ago in reversed(range(turns)))


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")


def _add_workspace(stage: Stage, agent: str) -> None:
    workspace = stage.workspace(agent)
    shutil.copytree(stage.workspace("ops"), workspace)
    for week in range(1, _NOTES_PER_AGENT + 1):
        stage.write(workspace / f"memory/{_iso(stage.now - 7 * week * DAY)[:10]}.md", _TEXT)
    notes = [workspace / "MEMORY.md", *workspace.glob("memory/*.md")]
    index_notes(stage, agent, notes, "openai", "text-embedding-3-small")


def _add_openclaw_chats(stage: Stage, agent: str) -> None:
    for number in range(_CHATS_PER_AGENT):
        _openclaw_turns(stage, agent, number, _last_used(stage, number, _CHATS_PER_AGENT), _TURNS)


def _openclaw_turns(stage: Stage, agent: str, chat: int, ended: float, turns: int) -> None:
    key, updated = f"agent:{agent}:telegram:direct:{chat}", int(ended * 1000)
    name = str(uuid.uuid5(uuid.NAMESPACE_URL, key))
    entry = {"sessionId": name, "updatedAt": updated, "status": "done", "contextTokens": WINDOW}
    entry |= {"totalTokens": 9000, "totalTokensFresh": True, "totalTokensVersion": 1}
    answer = {"role": "assistant", "provider": "lan", "model": MODEL, "stopReason": "stop"}
    answer |= {"content": [{"type": "text", "text": _TEXT}], "usage": {"input": 9000, "output": 80}}
    events = [
        {"type": "message", "timestamp": _iso(at), "message": said | {"timestamp": int(at * 1000)}}
        for asked in _turn_times(ended - 4, turns)
        for at, said in ((asked, {"role": "user", "content": _TEXT}), (asked + 4, answer))
    ]
    with stage.database(stage.agent_database(agent), OPENCLAW_SCHEMA) as db:
        node = (key, name, json.dumps(entry), updated)
        db.execute("REPLACE INTO session_nodes VALUES (?, ?, ?, ?, NULL)", node)
        db.execute("REPLACE INTO session_windows VALUES (?, ?, ?, ?)", (name, key, *[updated] * 2))
        db.executemany(
            "INSERT INTO transcript_events (session_id, seq, event_json, created_at)"
            " SELECT ?1, coalesce(max(seq) + 1, 0), ?2, ?3 FROM transcript_events"
            " WHERE session_id = ?1",
            [(name, json.dumps(event), event["message"]["timestamp"]) for event in events],
        )


def _add_profiles(stage: Stage, profiles: int) -> None:
    with stage.database(stage.hermes / "state.db") as db:  # as Hermes has it
        db.execute("CREATE INDEX idx_messages_session ON messages (session_id, timestamp)")
    others = [stage.hermes / f"profiles/profile-{n}" for n in range(1, profiles)]
    for folder in others:
        shutil.copytree(stage.hermes, folder, ignore=shutil.ignore_patterns("profiles", "cron"))
    for folder in (stage.hermes, *others):
        for number in range(_CHATS_PER_PROFILE):
            ended = _last_used(stage, number, _CHATS_PER_PROFILE)
            _hermes_turns(stage, folder, number, ended, _TURNS)


def _hermes_turns(stage: Stage, folder: Path, chat: int, ended: float, turns: int) -> None:
    key, name = f"agent:main:telegram:dm:{chat}", f"chat-{chat}"
    route = {"session_key": key, "session_id": name, "last_prompt_tokens": 9000}
    route["updated_at"] = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(ended))
    with stage.database(folder / "state.db", HERMES_SCHEMA) as db:
        db.execute(
            "INSERT OR IGNORE INTO sessions (id, source, session_key, model, started_at)"
            " VALUES (?, 'telegram', ?, ?, ?)",
            (name, key, MODEL, ended - 120 * turns),
        )
        db.execute(
            "REPLACE INTO gateway_routing VALUES (?, ?, ?, ?)",
            (str(folder / "sessions"), key, json.dumps(route), ended),
        )
        db.executemany(
            "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)",
            [
                (name, role, _TEXT, asked + after)
                for asked in _turn_times(ended - 4, turns)
                for role, after in (("user", 0), ("assistant", 4))
            ],
        )


def _add_projects(stage: Stage, count: int) -> None:
    projects = [stage.home / f"src/project-{number}" for number in range(count)]
    stage.write(stage.home / ".claude.json", {"projects": {str(path): {} for path in projects}})
    for number, project in enumerate(projects):
        stage.write(project / "CLAUDE.md", _TEXT)
        stage.write(_claude_folder(stage, project) / "memory/MEMORY.md", "- A note.\n" * 40)
        for chat in range(_CHATS_PER_PROJECT):
            _claude_turns(stage, project, chat, _last_used(stage, number, count) - chat, _TURNS)


def _claude_folder(stage: Stage, project: Path) -> Path:
    name = "".join(letter if letter.isalnum() else "-" for letter in str(project))
    return stage.home / ".claude/projects" / name


def _claude_turns(stage: Stage, project: Path, chat: int, ended: float, turns: int) -> None:
    name = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{project} {chat}"))
    answer: dict[str, Any] = {"role": "assistant", "model": PAID_MODEL.partition("/")[2]}
    answer["content"] = [{"type": "text", "text": _TEXT}]
    answer["usage"] = {"input_tokens": 90, "cache_read_input_tokens": 4000, "output_tokens": 65}
    folder = _claude_folder(stage, project)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{name}.jsonl").open("a") as file:
        for at in _turn_times(ended, turns):
            for said in ({"role": "user", "content": _TEXT}, answer | {"id": f"msg_{name}{at}"}):
                row = {"type": said["role"], "sessionId": name, "cwd": str(project)}
                line = row | {"timestamp": _iso(at), "message": said}
                print(json.dumps(line, separators=(",", ":")), file=file)


def _add_jobs(stage: Stage, count: int) -> None:
    """Copies of the demo's healthy daily job, each with a year of runs."""
    with stage.database(stage.state_database) as db:
        db.execute("CREATE INDEX job_history ON cron_run_receipts (job_id, started_at_ms DESC)")
        (existing,) = db.execute("SELECT count(*) FROM cron_jobs").fetchone()
        for number in range(existing, count):
            names = {"id": str(uuid.uuid4()), "name": f"job-{number}"}
            db.execute(
                "INSERT INTO cron_jobs SELECT store_key, :id, NULL, :name, enabled, agent_id,"
                " payload_kind, json_set(job_json, '$.id', :id, '$.name', :name), state_json,"
                " updated_at FROM cron_jobs WHERE name = 'morning-brief'",
                names,
            )
            db.execute(
                "INSERT INTO cron_run_receipts SELECT :id || value, store_key, :id, 'ok', 4121,"
                " last - value, last - value + 900, NULL FROM json_each(:ages),"
                " (SELECT store_key, json_extract(state_json, '$.lastRunAtMs') AS last"
                " FROM cron_jobs WHERE job_id = :id)",
                names | {"ages": json.dumps([int(day * DAY * 1000) for day in range(365)])},
            )
