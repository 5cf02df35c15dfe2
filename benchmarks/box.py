"""The box that is measured: the demo's home, read live, beside real units."""

import compileall
import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

from notgreen.demo.building import build_demo
from notgreen.demo.chats import OPENCLAW_SCHEMA
from notgreen.demo.index_stores import ClaudeMemStore
from notgreen.demo.stage import DAY, MODEL, WINDOW, Stage

ROOT = Path(__file__).resolve().parents[1]
NOTGREEN = [str(Path(sys.executable).with_name("notgreen"))]
MEMORY_FILE = ".openclaw/workspace-ops/SOUL.md"
_PROJECTS = 40
_EVENTS_PER_SESSION = 100
_EVENT_TEXT = "We talked about the importer, and then about the weather. " * 33


def enter_rigs(module: str, *rigs: str) -> None:
    """Starts `module` again inside the rigs, with a loopback of its own."""
    if "UNIT_DIR" not in os.environ:
        # As pip did for the peers; with PYTHONDONTWRITEBYTECODE, an editable install never is.
        compileall.compile_dir(ROOT / "console", quiet=1)
        alone = ["unshare", "--net", "sh", "-c", 'ip link set lo up; exec "$@"', "sh"]
        inside = [str(ROOT / "tests/rigs" / rig) for rig in rigs]
        os.execvp("unshare", [*alone, *inside, sys.executable, "-m", module, *sys.argv[1:]])


def systemctl(*arguments: str) -> None:
    subprocess.run(["systemctl", "--user", *arguments], capture_output=True)


def write_unit(name: str, service: str) -> None:
    text = f"[Unit]\nStartLimitIntervalSec=0\n[Service]\n{service}\n"
    Path(os.environ["UNIT_DIR"], f"{name}.service").write_text(text)


def start_units(numbers: range) -> None:
    for number in numbers:
        write_unit(f"unit-{number:04}", "ExecStart=/bin/sleep infinity")
    systemctl("daemon-reload")
    for start in range(0, len(numbers), 100):
        systemctl("start", *(f"unit-{number:04}" for number in numbers[start : start + 100]))


def environment(home: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.endswith("_HOME")}
    return {**kept, "HOME": str(home)}


def demo_home(folder: Path) -> Path:
    return build_demo(folder, time.time()).scope.home


def add_observations(home: Path, rows: int) -> None:
    """In 40 projects, each with a tenth missing, and three documents for each indexed row."""
    mem = ClaudeMemStore(Stage(home, time.time()))
    for number in range(_PROJECTS):
        for table, share in (("observations", 1), ("summaries", 8), ("prompts", 4)):
            ids = mem.store(f"project-{number}", rows // _PROJECTS // share, table, age=DAY)
            mem.index(f"project-{number}", ids[len(ids) // 10 :], table)
    with mem.stage.database(mem.chroma) as db:
        db.execute(
            "INSERT INTO embeddings SELECT NULL, segment_id, embedding_id || '_' || value"
            " FROM embeddings, json_each('[1, 2]')"
        )


def add_sessions(home: Path, sessions: int) -> None:
    """Each has 200 kB of transcript."""
    stage = Stage(home, time.time())
    stage.write_settings()
    at = stage.ms_ago(DAY)
    said = [{"role": "user"}, {"role": "assistant", "provider": "lan", "model": MODEL}]
    events = [
        json.dumps({"type": "message", "message": {**who, "timestamp": at, "content": _EVENT_TEXT}})
        for who in said * (_EVENTS_PER_SESSION // 2)
    ]
    with stage.database(stage.agent_database("main"), OPENCLAW_SCHEMA) as db:
        for number in range(sessions):
            key, name = f"agent:main:chat-{number}", str(uuid.uuid4())
            entry = {"sessionId": name, "updatedAt": at, "contextTokens": WINDOW}
            entry |= {"totalTokens": 9000, "totalTokensFresh": True, "totalTokensVersion": 1}
            db.execute(
                "INSERT INTO session_nodes (session_key, current_session_id, entry_json,"
                " updated_at) VALUES (?, ?, ?, ?)",
                (key, name, json.dumps(entry), at),
            )
            db.execute(
                "INSERT INTO session_windows (session_id, session_key, created_at, updated_at)"
                " VALUES (?, ?, ?, ?)",
                (name, key, at, at),
            )
            db.executemany(
                "INSERT INTO transcript_events (session_id, seq, event_json, created_at)"
                " VALUES (?, ?, ?, ?)",
                [(name, seq, event, at) for seq, event in enumerate(events)],
            )
