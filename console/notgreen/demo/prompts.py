"""What each runtime recorded of its last prompts, and a stand-in for their searches."""

import itertools
import json
import os
import re
from pathlib import Path
from typing import Any

from notgreen.demo.stage import AGENTS, DAY, MODEL, Stage
from notgreen.model.pages import Page
from notgreen.readings.base import Reading
from notgreen.readings.calls import Call, call
from notgreen.readings.scope import Scope
from notgreen.toolkit.recall.hits_page import hits_page
from notgreen.toolkit.recall.searching import Found, Hit

_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md")
_FILE_CAP, _OWN_WORDS = 20_000, 7_000
_SKILLS = {
    "backups": "Check last night's backup, and restore a file from it.",
    "weather": "Look up the forecast for the greenhouse.",
}
_TOOLS = {"exec": 2_900, "cron": 2_400, "message": 1_700, "memory_search": 900, "read": 650}
_STANDS_IN = "In the demo, this stands for the runtime's own instructions to the model.\n"
_START_UP = "# [atlas] recent context\n\n" + "".join(
    f"#{4_921 - number} The importer now skips empty rows in batch {number + 1}\n"
    for number in range(50)
)


def plant(stage: Stage) -> None:
    for agent in AGENTS:
        _plant_openclaw(stage, agent)
    _plant_hermes(stage)
    _plant_claude_code(stage)


def long_output(chars: int) -> str:
    """What a tool might print, which is how most sessions grow."""
    lines = (f"volume {n % 4 + 1}, block {n:05}: checked, no errors\n" for n in itertools.count())
    return "".join(itertools.islice(lines, chars // 42))


def _settled(stage: Stage, path: Path) -> str:
    """The file's text. It is dated before the prompts that hold it."""
    os.utime(path, (stage.now - 4 * DAY,) * 2)
    return path.read_text("utf-8").rstrip()


def _plant_openclaw(stage: Stage, agent: str) -> None:
    workspace = stage.workspace(agent)
    sizes = {name: len(_settled(stage, workspace / name)) for name in _FILES}
    sent = {name: size if size <= _FILE_CAP else _FILE_CAP - 1 for name, size in sizes.items()}
    skills = {
        name: f"<skill>\n<name>{name}</name>\n<description>{does}</description>\n</skill>"
        for name, does in _SKILLS.items()
    }
    report = {
        "workspaceDir": str(workspace),
        "systemPrompt": {"chars": _OWN_WORDS + sum(sent.values())},
        "injectedWorkspaceFiles": [
            {"path": str(workspace / name), "rawChars": sizes[name], "injectedChars": sent[name]}
            for name in _FILES
        ],
        "skills": {"entries": [{"name": k, "blockChars": len(v)} for k, v in skills.items()]},
        "tools": {"entries": [{"name": k, "schemaChars": v} for k, v in _TOOLS.items()]},
    }
    record = {"systemPromptReport": report, "skillsSnapshot": {"prompt": "".join(skills.values())}}
    with stage.database(stage.agent_database(agent)) as db:
        db.execute(
            "UPDATE session_nodes SET entry_json = json_set(json_patch(entry_json, ?),"
            " '$.systemPromptReport.generatedAt', updated_at)",
            [json.dumps(record)],
        )


def _plant_hermes(stage: Stage) -> None:
    soul, bar = _settled(stage, stage.hermes / "SOUL.md"), "═" * 46
    memories = (
        f"{bar}\n{title} (from {name})\n{bar}\n{_settled(stage, stage.hermes / 'memories' / name)}"
        for title, name in (("MEMORY", "MEMORY.md"), ("USER PROFILE", "USER.md"))
    )
    text = "\n\n".join([soul, f"You run on Hermes Agent.\n{_STANDS_IN * 90}", *memories])
    with stage.database(stage.hermes / "state.db") as db:
        db.execute("UPDATE sessions SET system_prompt = ?, model = ?", [text, MODEL])
        for role, said in ("user", "Is the printer on?"), ("assistant", "Yes, and it has paper."):
            db.execute(
                "INSERT INTO messages (session_id, role, content, timestamp)"
                " SELECT id, ?, ?, started_at + ? FROM sessions WHERE id IN ('alice', 'bob')",
                [role, said, 3 * (role == "assistant")],
            )


def _plant_claude_code(stage: Stage) -> None:
    store = stage.home / ".claude/projects/-home-demo-atlas"
    sessions = {path: path.read_text("utf-8").splitlines() for path in store.glob("*.jsonl")}
    path = max(sessions, key=lambda each: json.loads(sessions[each][-1]).get("timestamp", ""))
    *earlier, reply = map(json.loads, sessions[path])
    files = [
        {"path": str(file), "content": _settled(stage, file)}
        for file in (stage.home / ".claude/CLAUDE.md", store / "memory/MEMORY.md")
    ]
    added = "".join(f"Contents of {file['path']}:\n\n{file['content']}\n" for file in files)
    result = {"type": "tool_result", "content": long_output(130_000)}
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": added + _START_UP},
        {"role": "user", "content": "Work on the importer."},
        {"role": "assistant", "content": [{"type": "tool_use", "name": "Bash", "input": "make"}]},
        {"role": "user", "content": [result]},
    ]
    tools = [{"name": name, "description": _STANDS_IN * 50} for name in ("Bash", "Edit", "Read")]
    shape = {"system": [{"text": _STANDS_IN * 100}], "tools": tools}
    hook = {"type": "hook_additional_context", "hookName": "SessionStart", "content": [_START_UP]}
    rows: list[dict[str, Any]] = [
        {"uuid": "hook", "attachment": hook | {"hookEvent": "SessionStart"}},
        {
            "uuid": "files",
            "parentUuid": "hook",
            "attachment": {"type": "instructions", "files": files},
        },
        {"type": "api-request-shape", "shapeHash": "shape", "shape": shape},
        *(
            {"type": "api-request-blob", "hash": str(n), "message": m}
            for n, m in enumerate(messages)
        ),
        {"type": "api-request", "id": "last", "shapeHash": "shape", "tail": [*"0123"]},
    ]
    rows = [{"type": "attachment", "timestamp": reply["timestamp"]} | row for row in rows]
    reply |= {"parentUuid": "files", "requestRef": "last"}
    stage.write(
        path, "".join(f"{json.dumps(row)}\n" for row in [rows[0], *earlier, *rows[1:], reply])
    )


def search(reading: Reading) -> Call:
    return call(find_words, reading.system, reading.subject)


def find_words(scope: Scope, system: str, agent: str, question: str = "") -> Page:
    """Scores each line by its share of the question's words."""
    places = {f"observation {line.split()[0]}": line for line in _START_UP.splitlines()[2:]}
    if system == "openclaw":
        workspace = Stage(scope.home, 0).workspace(agent)
        places = {
            f"{path.relative_to(workspace)}:{number}": line
            for path in [workspace / "MEMORY.md", *sorted(workspace.glob("memory/*.md"))]
            for number, line in enumerate(path.read_text("utf-8").splitlines(), 1)
        }
    asked = _words(question)
    hits = [
        Hit(place, line, len(shared) / len(asked))
        for place, line in places.items()
        if (shared := asked & _words(line))
    ]
    hits.sort(key=lambda hit: -(hit.score or 0))
    found = Found(hits=hits[:6], command="the demo's files")
    return hits_page(question, found, "This is the demo. A stand-in matches words.")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))
