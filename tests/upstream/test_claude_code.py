"""What reaches the API from a real Claude Code, beside what Budgets and `why` say of it."""

import json
from pathlib import Path

import pytest

from tests.support.claude_cases import ARRIVES, CASES, MEMORY, Case, lines


def notgreen(rig, *args):
    return json.loads(rig.run("notgreen", *args, "--json", check=False).stdout)


def states(rig):
    rows = notgreen(rig, "check", "--only", "budgets")["findings"]
    assert not [row for row in rows if row["verdict"] == "unknown"]
    files = (row for row in rows if "path" in row["facts"])
    return {Path(row["facts"]["path"]).resolve(): row["state"] for row in files}


def why(rig, text):
    (answer,) = notgreen(rig, "why", text)["answers"]
    return answer


@pytest.mark.parametrize("name", CASES)
def test_a_row_is_green_exactly_when_its_text_arrives(claude_code, name):
    case = CASES[name]
    planted = case.plant(claude_code.home)
    claude_code.env |= case.env
    expected = {path: state for path, (_, state) in planted.items() if state}
    assert states(claude_code) == expected, "before any session has left a record"

    claude_code.ask("hello", cwd=claude_code.home / case.cwd)

    arrived = {path for path, (mark, _) in planted.items() if mark in claude_code.api.sent}
    assert arrived == {path for path, state in expected.items() if state in ARRIVES}
    assert states(claude_code) == expected


def test_the_lines_shown_as_cut_are_those_that_did_not_arrive(claude_code):
    notes = [f"- note{number}end " + "鷺" * 150 for number in range(190)]
    text = "---\na: b\n---\n" + "\r\n<!-- aside -->\r\n".join(notes)
    Case({MEMORY: ("truncated", text)}).plant(claude_code.home)
    (row,) = notgreen(claude_code, "check", "--only", "budgets")["findings"]
    claude_code.ask("hello")
    missing = [note for note in notes if note not in claude_code.api.sent]
    assert missing and [line for _, line in row["evidence"]["blocks"][0]["rows"]] == missing


def test_why_in_a_project_that_only_claude_p_has_seen(claude_code):
    text = "the gate is green\n\n<!-- the pond is deep -->\n\nan inline <!-- owl hoots --> stays"
    files = {"project/CLAUDE.md": ("ok", text), "project/.claude/rules/a.md": ("ok", "tabs only")}
    Case(files | {"project/sub/CLAUDE.md": (None, "mind the step")}).plant(claude_code.home, False)
    claude_code.ask("the kettle is blue")
    for words, diagnosis in {
        "the gate is green": "in-prompt",
        "owl hoots": "in-prompt",
        "tabs only": "in-prompt",
        "the pond is deep": "cut",
        "mind the step": "searchable",
    }.items():
        assert why(claude_code, words)["diagnosis"] == diagnosis, words
        assert (words in claude_code.api.sent) == (diagnosis == "in-prompt"), words
    assert why(claude_code, "the kettle is blue")["diagnosis"] == "only-in-chat"
    (claude_code.project / ".claude/rules/a.md").unlink()
    assert why(claude_code, "tabs only")["diagnosis"] == "never-written"


def test_a_variable_that_only_the_session_had_is_seen_in_its_record(claude_code):
    planted = Case({"project/CLAUDE.md": "ok", MEMORY: "ok"}).plant(claude_code.home)
    claude_code.env["CLAUDE_CODE_DISABLE_CLAUDE_MDS"] = "1"
    claude_code.ask("hello")
    del claude_code.env["CLAUDE_CODE_DISABLE_CLAUDE_MDS"]
    assert states(claude_code) == dict.fromkeys(planted, "off")
    claude_code.ask("hello")
    assert states(claude_code) == dict.fromkeys(planted, "ok")


def test_what_compact_accepts_arrives_whole(claude_code):
    Case({MEMORY: ("truncated", lines(300))}).plant(claude_code.home)
    (row,) = notgreen(claude_code, "check", "--only", "budgets")["findings"]
    shorter = claude_code.home / "shorter.md"
    shorter.write_text(f"<!--\n{lines(30)}-->\n{lines(199, '鷺' * 120)}the last note")
    attempt = notgreen(claude_code, "fix", row["id"], "compact", "--content", shorter, "--yes")
    claude_code.ask("hello")
    assert attempt["result"]["effect"] == "fixed"
    assert "the last note" in claude_code.api.sent
    assert "WARNING: MEMORY.md" not in claude_code.api.sent
