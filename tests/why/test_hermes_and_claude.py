import json
import sqlite3
from contextlib import closing

import pytest

from notgreen.demo.chats import HERMES_SCHEMA

FACT = "The boiler code is zephyr."
PROJECT = ".claude/projects/-home-ada-atlas"


def hermes_chat(home, *messages, end_reason=None):
    with closing(sqlite3.connect(home.write(".hermes/state.db", ""))) as db, db:
        db.executescript(HERMES_SCHEMA)
        db.execute(
            "INSERT INTO sessions (id, source, started_at, ended_at, end_reason)"
            " VALUES ('s', 'cli', 1, ?, ?)",
            (end_reason and 2, end_reason),
        )
        for at, message in enumerate(messages):
            row = {"session_id": "s", "timestamp": at, **message}
            slots = ", ".join("?" * len(row))
            db.execute(f"INSERT INTO messages ({', '.join(row)}) VALUES ({slots})", [*row.values()])


def memory_write(success):
    arguments = json.dumps({"action": "add", "content": FACT})
    calls = [{"id": "c", "function": {"name": "memory", "arguments": arguments}}]
    result = json.dumps({"success": success})
    return [
        {"role": "assistant", "tool_calls": json.dumps(calls)},
        {"role": "tool", "tool_name": "memory", "tool_call_id": "c", "content": result},
    ]


@pytest.mark.parametrize(
    ("messages", "end_reason", "diagnosis"),
    [
        ([{"role": "user", "content": "Hello."}], None, "never-written"),
        ([{"role": "user", "content": FACT}], None, "only-in-chat"),
        ([{"role": "user", "content": FACT}], "compression", "compacted-away"),
        ([{"role": "user", "content": FACT, "active": 0, "compacted": 1}], None, "compacted-away"),
        ([{"role": "tool", "content": '{"out": "boiler code\\nis zephyr"}'}], None, "pruned"),
        (memory_write(False), None, "refused"),
        (memory_write(False) + memory_write(True), None, "only-in-chat"),
    ],
)
def test_hermes_chats(home, why, messages, end_reason, diagnosis):
    hermes_chat(home, *messages, end_reason=end_reason)
    found = why("hermes", "boiler code is zephyr")["default"]
    assert (found.diagnosis, found.exact) == (diagnosis, True)


@pytest.mark.parametrize(
    ("name", "text", "diagnosis"),
    [
        ("memories/USER.md", f"Likes tea.\n§\n{FACT}", "in-prompt"),
        ("memories/MEMORY.md", f"{FACT} Ask the 👩\u200d💻.", "cut"),
        ("SOUL.md", "word " * 3500 + FACT + " word" * 1500, "cut"),
        ("skills/house/SKILL.md", FACT, "searchable"),
        ("memories/house.md", FACT, "not-indexed"),
    ],
    ids=lambda value: value[:20],
)
def test_hermes_files_are_searched_for_each_profile(home, why, name, text, diagnosis):
    for folder in (".hermes", ".hermes/profiles/work"):
        home.write(f"{folder}/config.yaml", "context_file_max_chars: 20000")
    home.write(f".hermes/profiles/work/{name}", text)
    found = why("hermes", FACT)
    assert (found["work"].diagnosis, found["default"].diagnosis) == (diagnosis, "never-written")


def test_the_garage_door_code_was_refused(capture):
    done = capture("hermes-0.19.0").run("why", "Garage door code", "--json")
    (answer,) = json.loads(done.stdout)["answers"]
    assert (answer["owner"], answer["diagnosis"], done.returncode) == ("default", "refused", 0)
    assert "2,200/2,200" in answer["advice"]


def test_claude_codes_files(home, why):
    def ask():
        (found,) = why("claude_code", FACT).values()
        return found.owner, found.diagnosis, found.line

    home.write(".claude/CLAUDE.md", "Be brief.")
    assert ask() == ("all projects", "never-written", None)
    home.write(f"{PROJECT}/memory/house.md", FACT)
    assert ask() == ("atlas", "not-indexed", 1)
    home.write(f"{PROJECT}/memory/MEMORY.md", "- [House](house.md)")
    assert ask() == ("atlas", "searchable", 1)
    home.write(f"{PROJECT}/memory/MEMORY.md", "- A line.\n" * 200 + FACT)
    assert ask() == ("atlas", "cut", 201)
    home.write(f"{PROJECT}/memory/MEMORY.md", "- A line.\n" * 199 + FACT)
    assert ask() == ("atlas", "in-prompt", 200)


@pytest.mark.parametrize(
    ("content", "compacted", "diagnosis"),
    [
        (FACT, False, "only-in-chat"),
        (FACT, True, "compacted-away"),
        ([{"type": "tool_result", "content": [{"type": "text", "text": FACT}]}], False, "pruned"),
    ],
)
def test_claude_codes_transcripts(home, why, content, compacted, diagnosis):
    events = [{"type": "user", "message": {"role": "user", "content": content}}]
    events += [{"type": "system", "subtype": "compact_boundary"}] * compacted
    home.write(f"{PROJECT}/s.jsonl", "\n".join([*map(json.dumps, events), '{"torn": "boiler code']))
    assert why("claude_code", FACT)["atlas"].diagnosis == diagnosis


def test_claude_mem_on_the_capture(capture, why):
    home = capture("claude-mem-13.25.3")
    with closing(sqlite3.connect(home / ".claude-mem/claude-mem.db")) as db:
        narratives = dict(db.execute("SELECT id, narrative FROM observations"))
        (facts,) = db.execute("SELECT facts FROM observations WHERE id = 25").fetchone()
    assert why("claude_mem", narratives[60])["billing"].diagnosis == "not-indexed"
    assert why("claude_mem", json.loads(facts)[0])["atlas"].diagnosis == "searchable"
    assert "dateStart" not in why("claude_mem", narratives[118])["billing"].advice
    assert why("claude_mem", FACT)["all projects"].diagnosis == "never-written"
    home.now = "2027-06-01"
    assert "dateStart" in why("claude_mem", narratives[118])["billing"].advice
    home.write(".claude-mem/chroma/chroma.sqlite3", "damaged" * 99)
    assert why("claude_mem", narratives[118])["billing"].diagnosis == "unknown"
