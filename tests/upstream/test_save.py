"""A fact that was only said, saved by the command that `why` prints, reaches a new session."""

import json
import shlex

from tests.upstream.openclaw import OpenClaw


def save(rig, words):
    """Returns the preview."""
    shown = rig.run("notgreen", "why", words).stdout
    assert shown.startswith("only-in-chat"), shown
    command = shlex.split(shown.partition("to save")[2].partition("\n")[0])
    preview = json.loads(rig.run(*command, "--dry-run", "--json").stdout)
    attempt = rig.run(*command, "--yes", "--json").stdout
    assert json.loads(attempt)["result"]["effect"] == "fixed" and words not in attempt
    assert rig.run("notgreen", "why", words).stdout.startswith("in-prompt")
    return preview


def test_claude_code_in_a_subfolder_of_a_repository(claude_code):
    (inner := claude_code.project / "inner").mkdir()
    claude_code.run("git", "init", claude_code.project)
    for fact in ("The boiler code is zephyr", "Das Tor ist grün"):
        claude_code.ask(fact, cwd=inner)
        save(claude_code, fact)
        claude_code.api.requests.clear()
        claude_code.ask("hello", cwd=inner)
        assert fact in claude_code.api.sent and "zephyr" in claude_code.api.sent


def test_hermes_loads_it_and_can_still_edit_its_memory(hermes, model_server):
    for fact in ("The boiler code is zephyr", "The gate is green"):
        hermes.chat(fact)
        save(hermes, fact)
    model_server.reset()
    model_server.call_tool("memory", {"action": "remove", "target": "memory", "old_text": "gate"})
    hermes.chat("hello")
    prompt = model_server.chats[0]["messages"][0]["content"]
    assert "The boiler code is zephyr\n§\nThe gate is green" in prompt
    assert (hermes.state_dir / "memories/MEMORY.md").read_text() == "The boiler code is zephyr"


def test_openclaw_keeps_loading_it_after_the_agent_has_written_too(tmp_path, model_server):
    def prompt_of(session):
        model_server.reset()
        rig.turn("hello", session=session)
        return json.dumps(model_server.chats[0]["messages"])

    def agent_adds(note, session):
        text = (rig.workspace / "MEMORY.md").read_text() + f"- {note}\n"
        model_server.call_tool("write", {"path": "MEMORY.md", "content": text})
        rig.turn("note that", session=session)
        assert note in (rig.workspace / "MEMORY.md").read_text()

    with OpenClaw(tmp_path, model_server) as rig:
        rig.start()
        rig.turn("The boiler code is zephyr", session="a")
        assert save(rig, "boiler code is zephyr")["target"].endswith("MEMORY.md")
        assert "boiler code is zephyr" in prompt_of("b")
        agent_adds("first note", "c")
        assert "boiler code is zephyr" in prompt_of("d")

        rig.turn("The gate is green", session="e")
        assert save(rig, "gate is green")["target"].endswith("USER.md")
        assert "gate is green" in prompt_of("f")
        agent_adds("second note", "g")
        prompt = prompt_of("h")
        assert "gate is green" in prompt and "second note" in prompt
