"""Canaries and `why`, through the real programs."""

import json

import pytest

from tests.support import Checked
from tests.upstream.openclaw import OpenClaw

BOILER = 'ask = "boiler service code"\nexpect = "zephyr-4471"\n'
# 2026.9.6 refuses a summary that lacks one of these.
SUMMARY_HEADINGS = (
    "Decisions",
    "Open TODOs",
    "Constraints/Rules",
    "Pending user asks",
    "Exact identifiers",
)


def canaries(rig, **checks):
    """Each canary's row after a deep check."""
    config = rig.home / "notgreen.toml"
    config.write_text("".join(f'[[recall]]\nname = "{k}"\n{v}\n' for k, v in checks.items()))
    flags = ["--json", "--deep", "--only", "recall", "--config", config]
    checked = Checked(json.loads(rig.run("notgreen", "check", *flags, check=False).stdout))
    return {name: checked.row(subject=name) for name in checks}


def why(rig, text):
    answers = json.loads(rig.run("notgreen", "why", text, "--json", check=False).stdout)["answers"]
    return answers[0]["diagnosis"]


@pytest.fixture(params=["2026.9.6", "2026.7.1"])
def claw(request, tmp_path, model_server):
    """Not the shared one, since these tests leave notes and an index behind."""
    with OpenClaw(tmp_path, model_server, request.param) as rig:
        yield rig


def test_openclaw_answers_only_from_notes_that_it_indexes(claw):
    for name, text in {
        "memory/house.md": "The boiler service code is zephyr-4471.",
        "topics/bicycle.md": "The bicycle lock opens with quartz-9090.",
    }.items():
        (claw.workspace / name).parent.mkdir()
        (claw.workspace / name).write_text(text)
    assert why(claw, "zephyr-4471") == "not-indexed"
    claw.cli("memory", "index", "--agent", "main")
    rows = canaries(
        claw,
        boiler=BOILER + 'via = "openclaw"',
        lock='ask = "bicycle lock opens"\nexpect = "quartz-9090"\nvia = "openclaw"',
    )
    assert (rows["boiler"]["state"], rows["boiler"]["facts"]["rank"]) == ("ok", 1)
    assert rows["lock"]["state"] == "unanswered"
    assert (why(claw, "zephyr-4471"), why(claw, "quartz-9090")) == ("searchable", "not-indexed")


def test_why_agrees_with_what_openclaw_sends_to_the_model(claw, model_server):
    rule = "Never water the walnut sapling at noon"

    def reaches_the_model():
        claw.turn("Go on.", session="why")
        return rule in json.dumps(model_server.chats[-1])

    (claw.workspace / "memory").mkdir(exist_ok=True)
    (claw.workspace / "memory/why.md").write_text("Something to index.")
    claw.cli("memory", "index", "--agent", "main")
    claw.start().turn(rule, session="why")
    assert (why(claw, rule), reaches_the_model()) == ("only-in-chat", True)
    (claw.workspace / "once.log").write_text("parcel tracking violet-5150")
    model_server.call_tool("read", {"path": "once.log"})
    edits = [{"oldText": "not there", "newText": "The gate key is cobalt-7272"}]
    model_server.call_tool("edit", {"path": "gone.md", "edits": edits})
    model_server.call_tool("memory_search", {"query": "anything"})
    claw.turn("Look it up.", session="why")
    (claw.workspace / "once.log").write_text("")
    assert (why(claw, "violet-5150"), why(claw, "cobalt-7272")) == ("pruned", "refused")
    checked = claw.run("notgreen", "check", "--json", "--only", "recall", check=False)
    assert Checked(json.loads(checked.stdout)).row(subject="memory search")["facts"]["searches"]
    for _ in range(3):  # a compaction keeps the last 20,000 tokens
        claw.turn("filler words " * 4000, session="why")
    model_server.reply = "".join(f"## {heading}\nNone.\n\n" for heading in SUMMARY_HEADINGS)
    reply = claw.call("sessions.compact", key="agent:main:why")
    assert reply["compacted"], reply
    assert (why(claw, rule), reaches_the_model()) == ("compacted-away", False)


def test_claude_mem_answers_and_leaks_without_a_project(claude_mem):
    claude_mem.save("The boiler service code is zephyr-4471.", project="atlas")
    claude_mem.wait_indexed(claude_mem.save("The boiler invoice is overdue.", project="billing"))
    asked = BOILER + 'via = "claude-mem"\nforbid = "billing"\n'
    rows = canaries(
        claude_mem,
        scoped=asked + 'project = "atlas"',
        unscoped=asked,
        elsewhere=asked + 'project = "docs"',
    )
    assert [row["state"] for row in rows.values()] == ["ok", "wrong-project", "unanswered"]
    assert rows["scoped"]["facts"]["rank"] == 1
    assert why(claude_mem, "zephyr-4471") == "searchable"


def test_hermes_refuses_a_write_to_a_full_memory(hermes, model_server):
    for text in ("The kettle is descaled monthly.", "The gate key is cobalt-7272. " * 80):
        model_server.call_tool("memory", {"action": "add", "target": "memory", "content": text})
        hermes.chat("Remember this.")
    assert (why(hermes, "kettle is descaled"), why(hermes, "cobalt-7272")) == (
        "in-prompt",
        "refused",
    )
