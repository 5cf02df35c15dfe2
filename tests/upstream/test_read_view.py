"""The Read view, beside the request that the mock model received from each real runtime."""

import json
import re

import pytest

from tests.support.pages import Shown
from tests.upstream.openclaw import OpenClaw

FACTS = [f"- fact {number} is about the garden and its shed." for number in range(700)]


def inside(rig, *arguments):
    return Shown.by(rig.run("notgreen", "inside", *arguments, "--json", check=False))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def text_in(content):
    if isinstance(content, list):
        return "".join(text_in(each.get("text") or each.get("content")) for each in content)
    return content or ""


def assert_cut_as_sent(page, name, sent):
    got, lost = page.got_and_lost(name)
    arrived = [fact for fact in FACTS if fact in sent]
    assert page.part(name)["status"] == "cut" and 0 < len(arrived) < len(FACTS)
    assert [fact for fact in FACTS if fact in got] == arrived
    assert FACTS[len(FACTS) * 2 // 3] in lost and not [fact for fact in arrived if fact in lost]


def names(part):
    return sorted(each["name"] for each in part["parts"])


@pytest.mark.parametrize("version", ["2026.9.6", "2026.7.1"])
def test_openclaw(tmp_path, model_server, version):
    with OpenClaw(tmp_path, model_server, version) as rig:
        write(rig.workspace / "SOUL.md", "Be kind to the plants.\n")
        write(rig.workspace / "MEMORY.md", "\n".join(FACTS))
        write(rig.workspace / "memory/2026-12-01.md", "The spare key is under the blue pot.\n")
        rig.start()
        model_server.call_tool("read", {"path": "SOUL.md"})
        rig.turn("What are you like?")

        page, request = inside(rig, "main"), model_server.chats[-1]
        system = text_in(request["messages"][0]["content"])
        assert_cut_as_sent(page, "MEMORY.md", system)
        assert page.part("SOUL.md")["text"] == "Be kind to the plants."
        beside = ("Tools", "History", "Added to this turn")
        assert page.size(*beside) == pytest.approx(len(system), rel=0.02)
        tools = [each["function"] for each in request["tools"]]
        assert names(page.part("Tools")) == sorted(each["name"] for each in tools)
        compact = json.dumps(tools, separators=(",", ":"), ensure_ascii=False)
        assert page.part("Tools")["size"] == pytest.approx(len(compact), rel=0.15)
        skills = page.part("Skills")["parts"]
        assert len(skills) == system.count("<skill>") > 0
        assert all(each["text"] and each["text"] in system for each in skills)
        assert page.history == [
            ("user", "What are you like?"),
            ("tool call", 'read {"path": "SOUL.md"}'),
            ("tool result", "Be kind to the plants.\n"),
        ]
        assert f"counted {len(json.dumps(request['messages'])) // 4:,} tokens" in page["notes"][1]

        model_server.reply = "They talked about plants."
        rig.cli("sessions", "compact", "agent:main:main")
        assert "was compacted since" in " ".join(inside(rig, "main")["notes"])
        write(rig.workspace / "MEMORY.md", "- The shed is green.")
        model_server.reply, model_server.prompt_tokens = "pong", 90_000
        rig.turn("And the shed?")

        page, request = inside(rig, "agent:main:main"), model_server.chats[-1]
        system, *messages = (text_in(each["content"]) for each in request["messages"])
        assert page.part("MEMORY.md")["text"] == "- The shed is green."
        assert "- The shed is green." in system and page.part("MEMORY.md")["recorded"]
        assert page.part("Summary of earlier turns")["text"] in messages[0]
        for said in ("What are you like?", "Be kind to the plants.\n", "And the shed?"):
            assert (said in [text for _, text in page.history]) == (said in "".join(messages[1:]))
        assert page.part("Not accounted for")["verdict"] == "warn"

        hit, *_ = inside(rig, "main", "search", "spare key")["parts"]
        assert hit["name"] == "1. memory/2026-12-01.md:1" and "blue pot" in hit["text"]
        assert 0 < float(hit["status"].removeprefix("score ")) <= 1


def start_up_hook(rig, text):
    output = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
    write(rig.home / "hook.json", json.dumps(output))
    hook = {"type": "command", "command": f"cat {rig.home / 'hook.json'}"}
    write(rig.config_path, json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))


def assert_adds_up(page, request):
    """The first block of the system text is a header for billing, and is not on record."""
    assert page.part("System text")["text"] == text_in(request["system"][1:])
    offered = sorted(each["name"] for each in request["tools"] if not each.get("defer_loading"))
    assert names(page.part("Tools")) == offered
    calls = sum(len(text) for who, text in page.history if who == "tool call")
    sent = sum(len(text_in(each["content"])) for each in request["messages"])
    assert page.size("System text", "Tools") - calls == sent


@pytest.mark.parametrize("model", ["opus", "haiku"])
def test_claude_code(claude_code, model):
    rig, start_up = claude_code, "# [project] recent context, today\n\n#12 The shed was painted."
    slug = "".join(letter if letter.isalnum() else "-" for letter in str(rig.project))
    write(rig.state_dir / f"projects/{slug}/memory/MEMORY.md", "\n".join(FACTS))
    write(rig.state_dir / "skills/garden/SKILL.md", "---\ndescription: Water plants\n---\nDo it.")
    write(rig.project / "CLAUDE.md", "<!-- an aside -->\nBe brief.\n")
    write(rig.project / "shed/CLAUDE.md", "Mind the rake.\n")
    write(rig.project / "shed/list.txt", "rake and hoe\n" * 1500)
    start_up_hook(rig, start_up)
    rig.api.call_tool("Read", {"file_path": str(rig.project / "shed/list.txt")})
    rig.ask("What is in the shed?", "--model", model)

    page, request = inside(rig, "claude-code"), rig.api.requests[-1]
    assert_adds_up(page, request)
    unquoted = re.sub("WARNING: MEMORY.md.*", "", text_in(request["messages"]))
    assert_cut_as_sent(page, "MEMORY.md", unquoted)
    assert page.part("CLAUDE.md")["text"].strip() == "Be brief."
    assert page.part("shed/CLAUDE.md")["text"].strip() == "Mind the rake."
    assert page.part("claude-mem's start-up context")["text"] == start_up
    assert "garden" in names(page.part("Skills"))
    assert [who for who, _ in page.history] == ["user", "tool call", "tool result"]
    assert not [each for each in page["parts"] if each["status"] == "dropped"]

    session = rig.transcripts()[-1].stem
    start_up_hook(rig, start_up + "\n#13 The door was oiled." * 500)
    rig.api.reply = "They looked in the shed."
    rig.ask("/compact", "--resume", session, "--model", model)
    rig.ask("And now?", "--resume", session, "--model", model)
    write(rig.project / "CLAUDE.md", "Be brief.\nNever mow on Sundays.\n")

    page = inside(rig, "claude-code")
    assert_adds_up(page, rig.api.requests[-1])
    assert "They looked in the shed." in page.part("Summary of earlier turns")["text"]
    assert "What is in the shed?" not in str(page.history) and "And now?" in str(page.history)
    assert page.part("claude-mem's start-up context")["status"] == "cut"
    assert page.part("CLAUDE.md")["status"] == "older copy"
    assert page.got_and_lost("CLAUDE.md")[1] == "Never mow on Sundays."


def test_claude_code_with_a_reply_of_several_blocks(claude_code):
    rig = claude_code
    for name in "ab":
        write(rig.project / name, f"The 鷺 is in {name}.")
    call = {"type": "tool_use", "id": "toolu_b", "name": "Read"}
    call["input"] = {"file_path": str(rig.project / "b")}
    rig.api.before_a_call = [{"type": "text", "text": "Looking."}, call]
    rig.api.call_tool("Read", {"file_path": str(rig.project / "a")})
    rig.ask("Where is it?")
    rig.ask("Thanks.", "--continue")
    page = inside(rig, "claude-code")
    assert_adds_up(page, rig.api.requests[-1])
    turn = ["user", "agent", *["tool call"] * 2, *["tool result"] * 2, "agent"]
    assert [who for who, _ in page.history] == [*turn, "user"]


def test_claude_mem_is_searched_for_claude_code(claude_mem):
    claude_mem.wait_indexed(claude_mem.save("The spare key is under the blue pot."))
    hit, *_ = inside(claude_mem, "claude-code", "search", "where is the key")["parts"]
    assert hit["name"].startswith("1. observation") and "blue pot" in hit["text"]


def test_hermes(hermes, model_server):
    write(hermes.state_dir / "memories/MEMORY.md", "The key is in the pot.\n§\nKeys are in ~/.ssh")
    write(hermes.state_dir / "memories/USER.md", "Likes tea.")
    write(hermes.state_dir / "SOUL.md", "Be kind.\n")
    write(
        hermes.state_dir / "skills/garden/SKILL.md", "---\nname: garden\ndescription: Dig\n---\n."
    )
    write(hermes.home / "AGENTS.md", "\n".join(FACTS))
    model_server.call_tool("session_search", {"query": "key"})
    hermes.chat("Where is the key?")
    write(hermes.state_dir / "memories/USER.md", "Likes tea.\n§\nHas a cat.")

    page = inside(hermes, "default")
    request = [each for each in model_server.chats if each.get("tools")][-1]
    system, question, _, result = (text_in(each["content"]) for each in request["messages"])
    assert page.size("History") == len(system)
    assert_cut_as_sent(page, "AGENTS.md", system)
    expected = {"SOUL.md": "whole", "MEMORY.md": "part withheld", "USER.md": "older copy"}
    assert expected.items() <= page.statuses.items()
    assert page.got_and_lost("MEMORY.md")[1] == "Keys are in ~/.ssh"
    assert names(page.part("Skills")) == ["garden"]
    assert [page.history[0], page.history[2]] == [("user", question), ("tool result", result)]
    assert f"counted {len(json.dumps(request['messages'])) // 4:,} tokens" in page["notes"][1]
