"""The Read view on written-out records. tests/upstream holds it against the real programs."""

import hashlib
import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from notgreen.demo.chats import HERMES_SCHEMA
from notgreen.model.pages import Part
from notgreen.toolkit.prompts import parts
from notgreen.toolkit.prompts.page import Prompt, prompt_page
from tests.support.openclaw_home import OpenClawHome, said
from tests.support.pages import Shown

LONG = "\n".join(f"- fact {number} is about the garden and its shed." for number in range(700))


def inside(home, *arguments):
    return Shown.by(home.run("inside", *arguments, "--json"))


def answer(text="pong", tokens=6000, **fields):
    return said(text, "assistant", provider="lan", model="m1", usage={"input": tokens}, **fields)


def report(openclaw, **sizes):
    """`sizes` are each file's own, and how much of it was loaded."""
    workspace = openclaw.home / ".openclaw/workspace"
    files = [
        {"path": f"{workspace}/{name}.md", "rawChars": raw, "injectedChars": loaded}
        for name, (raw, loaded) in sizes.items()
    ]
    return {
        "generatedAt": 1000 * time.time() + 1000,
        "workspaceDir": str(workspace),
        "systemPrompt": {"chars": 2000 + sum(loaded for _, loaded in sizes.values())},
        "injectedWorkspaceFiles": files,
        "tools": {"entries": [{"name": "read", "summaryChars": 100, "schemaChars": 300}]},
    }


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


@pytest.mark.parametrize(
    ("text", "tokens", "name", "verdict"),
    [
        ("word " * 800, 1100, "Not accounted for", "idle"),
        ("word " * 800, 900, "Not accounted for", "idle"),
        ("word " * 800, 2000, "Not accounted for", "warn"),
        ("庭" * 1300, 1100, "Not accounted for", "idle"),
        ("word " * 800, 300, "Sent, but not counted", "warn"),
    ],
    ids=["a little over", "a little under", "twice", "Japanese", "cut by the server"],
)
def test_the_parts_are_set_beside_the_measured_tokens(text, tokens, name, verdict):
    prompt = Prompt(session="s", source="", parts=[parts.text_part("a", text)], tokens=tokens)
    rest = prompt_page(prompt).parts[-1]
    assert (rest.name, rest.verdict, rest.recorded) == (name, verdict, False)


def test_a_part_that_is_never_recorded_explains_the_rest():
    known = [parts.text_part("a", "word " * 800), parts.not_recorded("Tools", "")]
    rest = prompt_page(Prompt(session="s", source="", parts=known, tokens=9000)).parts[-1]
    assert (rest.size, rest.verdict) == (8000, "idle") and "not recorded: Tools" in rest.note


def test_with_no_count_nothing_is_said_to_be_accounted_for():
    page = prompt_page(Prompt(session="s", source="", parts=[Part(name="a", size=9)]))
    assert len(page.parts) == 1 and "No count of its tokens" in page.notes[0]


def test_a_very_long_history_keeps_its_whole_size():
    history = parts.history([parts.message("user", f"{number:04}") for number in range(1500)])
    assert (history.size, history.parts[0].text, history.parts[-1].size) == (6000, "1499", 2000)


@pytest.mark.parametrize("release", ["2026.9.6", "2026.7.1"])
def test_openclaw_files_are_whole_cut_or_dropped(home, release):
    openclaw = OpenClawHome(home, release)
    for name, text in {"SOUL.md": "Be kind.", "MEMORY.md": LONG, "IDENTITY.md": "A cat."}.items():
        openclaw.note(name, text)
    sizes = report(openclaw, SOUL=(8, 8), IDENTITY=(6, 0), MEMORY=(len(LONG), 19_999))
    openclaw.chat("main", said("hello"), answer(), said("unanswered"), systemPromptReport=sizes)
    page = inside(home, "main")
    expected = {"SOUL.md": "whole", "MEMORY.md": "cut", "IDENTITY.md": "dropped"}
    assert expected.items() <= page.statuses.items()
    got, lost = page.got_and_lost("MEMORY.md")
    assert "fact 0 " in got and "fact 699 " in got and "fact 450 " not in got
    assert "fact 450 " in lost and not page.part("MEMORY.md")["recorded"]
    assert (page.part("System text")["size"], page.part("Tools")["size"]) == (2000, 400)
    assert page.history == [("user", "hello")]
    assert page["notes"][0].endswith("IDENTITY.md (dropped), MEMORY.md (cut).")


def test_todays_text_does_not_pass_for_what_was_sent(home):
    openclaw = OpenClawHome(home)
    for name in ("SOUL.md", "MEMORY.md"):
        age(openclaw.note(name, "Be calm."), -60)
    openclaw.note("IDENTITY.md", "A cat.")
    openclaw.chat("main", said("hi"), answer(), systemPromptReport=report(openclaw, SOUL=(8, 8)))
    page = inside(home, "agent:main:main")
    assert "the text is today's" in page.part("SOUL.md")["note"]
    assert "written after this prompt" in page.part("MEMORY.md")["note"]
    assert page.statuses["IDENTITY.md"] == "not loaded"


def test_openclaws_own_copy_gives_the_text_as_it_was_sent(home):
    openclaw = OpenClawHome(home, "2026.7.1")
    path = openclaw.note("SOUL.md", "Be calm.")
    age(path, -60)
    text = f"You are an agent.\n## {path}\nBe kind.\n## Later"
    sizes = report(openclaw, SOUL=(8, 8)) | {"systemPrompt": {"chars": len(text)}}
    openclaw.chat("main", said("hi"), answer(), systemPromptReport=sizes)
    at = datetime.fromtimestamp(time.time() + 5, UTC).isoformat()
    copy = {"type": "context.compiled", "ts": at, "data": {"systemPrompt": text}}
    home.write(openclaw.sessions / "main.trajectory.jsonl", copy)
    page = inside(home, "main")
    assert page.got_and_lost("SOUL.md") == ["Be kind.", "Be calm."]
    assert page.part("System text")["text"] == text.replace("Be kind.", "")


@pytest.mark.slow
def test_history_is_what_a_compaction_or_a_reset_left(home):
    openclaw = OpenClawHome(home)
    compaction = {"type": "compaction", "summary": "In short.", "firstKeptEntryId": "3"}
    first = [said("one"), answer("1"), said("two"), answer("2")]
    openclaw.chat("short", *first, compaction, said("three"), answer())
    openclaw.chat("new", *first, {"type": "reset"}, said("three"), answer())
    openclaw.chat("since", *first, compaction)
    retried = [said("lost") | {"parentId": "2"}, said("again") | {"parentId": "2"}]
    openclaw.chat("retried", *first[:2], *retried, answer() | {"parentId": "4"})
    page = inside(home, "agent:main:short")
    assert page.part("Summary of earlier turns")["text"] == "In short."
    assert [text for _, text in page.history] == ["two", "2", "three"]
    assert inside(home, "agent:main:new").history == [("user", "three")]
    assert "was compacted since" in " ".join(inside(home, "agent:main:since")["notes"])
    assert [text for _, text in inside(home, "agent:main:retried").history] == ["one", "1", "again"]


def claude_session(home, *rows):
    project = home.write("work/CLAUDE.md", "Be brief.").parent
    age(project / "CLAUDE.md", 600)
    common = {"cwd": str(project), "timestamp": datetime.now(UTC).isoformat()}
    linked = [
        common | {"uuid": str(number + 1), "parentUuid": str(number)} | row
        for number, row in enumerate(rows)
    ]
    slug = "".join(letter if letter.isalnum() else "-" for letter in str(project))
    home.write(f".claude/projects/{slug}/s.jsonl", "\n".join(map(json.dumps, linked)) + '\n{"torn')


def spoken(role, text, **fields):
    return {"type": role, "message": {"role": role, "content": text, "id": text}, **fields}


def test_claude_codes_request_is_put_together_from_its_pieces(home):
    path, start_up = str(home / "work/CLAUDE.md"), "# [work] recent context\n#1 Painted."
    added = f"Contents of {path}:\nBe brief.\n{start_up}"
    sent = {"a": ("system", added), "b": ("user", "undone")}
    as_sent = b'{"content":[{"text":"Be brief.","type":"text"}],"role":"user"}'
    uncopied = hashlib.sha256(as_sent).hexdigest()
    claude_session(
        home,
        {"attachment": {"type": "instructions", "files": [{"path": path, "content": "Be brief."}]}},
        {"attachment": {"type": "hook_additional_context", "content": [start_up]}},
        {"type": "api-request-shape", "shapeHash": "s", "shape": {"system": [{"text": "Help."}]}},
        *(
            {"type": "api-request-blob", "hash": name, "message": {"role": role, "content": text}}
            for name, (role, text) in sent.items()
        ),
        {"type": "api-request", "id": "r1", "shapeHash": "s", "tail": ["a", "b"]},
        {
            "type": "api-request",
            "id": "r2",
            "shapeHash": "s",
            "base": "r1",
            "keep": 1,
            "tail": [uncopied],
        },
        spoken("user", "Be brief."),
        spoken("assistant", "pong", requestRef="r2", parentUuid="2"),
        spoken("assistant", "refused", isApiErrorMessage=True),
    )
    page = inside(home, "claude-code")
    assert page.statuses["CLAUDE.md"] == "whole" and page.history == [("user", "Be brief.")]
    assert page.part("claude-mem's start-up context")["text"] == start_up
    assert page.size() == len(f"Help.{added}Be brief.")
    row = home.check("--only", "budgets").row(subject="CLAUDE.md")
    assert row["pages"] == ["read"] and inside(home, row["id"]) == page


def test_a_claude_code_that_keeps_no_copy_is_worked_out(home):
    claude_session(
        home,
        spoken("user", "compacted away"),
        {"type": "system", "subtype": "compact_boundary"},
        spoken("user", "In short.", isCompactSummary=True),
        spoken("user", "undone", parentUuid="1"),
        spoken("user", "hello", parentUuid="1"),
        spoken("assistant", "pong"),
    )
    page = inside(home, "claude-code")
    assert page.statuses["System text"] == page.statuses["Tools"] == "not recorded"
    assert not page.part("CLAUDE.md")["recorded"] and not page.part("History")["recorded"]
    assert page.history == [("user", "hello")]
    assert page.part("Summary of earlier turns")["text"] == "In short."


def test_hermes_shows_what_a_session_froze_when_it_began(home):
    bar = "═" * 46
    home.write(".hermes/config.yaml", "model: m1")
    age(home.write(".hermes/memories/USER.md", "Likes tea."), 900)
    home.write(".hermes/memories/MEMORY.md", "The pot is blue.\n§\nThe cat is grey.")
    text = (
        f"You are Hermes.\n\n{bar}\nMEMORY (notes)\n{bar}\nThe pot is blue.\n\n"
        f"{bar}\nUSER PROFILE (who)\n{bar}\nLikes tea.\n\nConversation started: today"
    )
    messages = [("user", "old", 0), ("user", "[CONTEXT COMPACTION] In short.", 1)]
    messages += [("user", "hello", 1), ("assistant", "pong", 1)]
    with closing(sqlite3.connect(home / ".hermes/state.db")) as db, db:
        db.executescript(HERMES_SCHEMA)
        session = (
            "INSERT INTO sessions (id, source, system_prompt, started_at) VALUES (1, 'cli', ?, ?)"
        )
        db.execute(session, [text, time.time() - 600])
        db.executemany(
            "INSERT INTO messages (session_id, timestamp, role, content, active)"
            " VALUES (1, 1, ?, ?, ?)",
            messages,
        )
    page = inside(home, "default")
    assert (page.statuses["MEMORY.md"], page.statuses["USER.md"]) == ("older copy", "whole")
    assert page.got_and_lost("MEMORY.md") == ["The pot is blue.", "The cat is grey."]
    assert page.size("History", "Summary of earlier turns") == len(text)
    assert page.history == [("user", "hello")] and page.statuses["Tools"] == "not recorded"


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["mian"], "The agents are: main"),
        (["main", "search"], "search needs a question"),
        (["main", "read", "key"], "only search takes a question"),
        (["main", "search", "key", "--read-only"], "read-only here"),
        (["main"], "No prompt has been sent here yet."),
    ],
)
def test_what_cannot_be_shown_is_explained(home, arguments, told):
    OpenClawHome(home).chat("main", said("unanswered"))
    done = home.run("inside", *arguments)
    assert (done.returncode, done.stdout) == (3, "") and told in done.stderr
