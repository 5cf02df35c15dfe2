"""Each runtime offers the installed skill to its model, and Setup finds nothing wrong with it."""

import json

from tests.support import Checked

DESCRIPTION = "Find why this agent is silent, forgets, or skips its jobs."


def skill_row(rig):
    checked = rig.run("notgreen", "check", "--json", "--only", "setup", check=False)
    return Checked(json.loads(checked.stdout)).row(subject="notgreen")


def test_openclaw(openclaw, model_server):
    openclaw.run("notgreen", "skill", "--install")
    assert "notgreen" in openclaw.cli("skills", "list", "--eligible").stdout
    openclaw.turn("hello", session="skill")
    assert DESCRIPTION in json.dumps(model_server.chats)
    assert skill_row(openclaw)["verdict"] == "ok"


def test_hermes(hermes, model_server):
    hermes.run("notgreen", "skill", "--install")
    hermes.chat("hello")
    assert DESCRIPTION in json.dumps(model_server.chats)
    assert skill_row(hermes)["verdict"] == "ok"


def test_claude_code(claude_code):
    claude_code.ask("hello")
    claude_code.run("notgreen", "skill", "--install")
    claude_code.ask("hello")
    assert DESCRIPTION in json.dumps(claude_code.api.requests)
