"""Tidy and versions beside a real gateway."""

import json

import pytest

from tests.support import Checked


def upkeep(claw, *flags):
    done = claw.run("notgreen", "check", "--json", "--only", "upkeep", *flags, check=False)
    return Checked(json.loads(done.stdout))


@pytest.mark.parametrize("fixture", ["openclaw", "openclaw_7_1"])
def test_a_conversation_goes_on_after_a_tidy(fixture, request, model_server, tmp_path):
    claw = request.getfixturevalue(fixture)
    claw.turn("the heron nests by the weir", session="tidy")
    claw.turn("soon deleted", session="deleted")
    claw.call("sessions.delete", key="agent:main:deleted")
    orphan = claw.state_dir / "agents/main/sessions/11111111-2222-4333-8444-555555555555.jsonl"
    orphan.write_text('{"type": "session", "version": 3}\n')
    config = tmp_path / "config.toml"
    config.write_text("[upkeep]\norphan_after = 0")
    checked = upkeep(claw, "--config", config)
    row = checked.row(subject="transcripts")
    assert row["facts"]["orphans"] == 1
    assert checked.row(subject="version", state="ok")["facts"]["running"] == claw.version

    claw.run("notgreen", "fix", row["id"], "tidy", "--yes", "--config", config)

    assert not orphan.exists()
    claw.turn("and now?", session="tidy")
    assert "heron" in json.dumps(model_server.chats[-1]["messages"])
