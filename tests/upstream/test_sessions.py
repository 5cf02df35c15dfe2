"""Compact, fresh, unpin and `not-stored`, against the real gateways."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import Checked
from tests.upstream.openclaw import OpenClaw


@pytest.fixture(params=["openclaw", "openclaw_7_1"])
def claw(request):
    return request.getfixturevalue(request.param)


def row(claw, name):
    checked = claw.run("notgreen", "check", "--json", "--only", "sessions", check=False)
    return Checked(json.loads(checked.stdout)).row(subject=f"agent:main:{name}")


def fix(claw, name, *arguments, home=None, system="openclaw"):
    finding = f"sessions/{system}/main/agent:main:{name}"
    command = ["env", f"HOME={home or claw.home}", "notgreen", "fix", finding, *arguments]
    done = claw.run(*command, "--yes", "--json", check=False, timeout=600)
    assert done.stdout, done.stderr
    print(done.stdout)
    return done.returncode, json.loads(done.stdout)["result"]


def pin(claw, name):
    claw.call("sessions.patch", key=f"agent:main:{name}", model="mock/m2")


def copy_of(claw, folder):
    ignored = shutil.ignore_patterns("tmp", "*.sock")
    shutil.copytree(claw.state_dir, folder / ".openclaw", symlinks=True, ignore=ignored)
    return folder


def test_a_summary_cures_a_bloated_session_and_a_second_has_no_effect(claw, model_server):
    model_server.prompt_tokens = 100_000
    claw.turn("the heron nests by the weir", session="summary")
    assert row(claw, "summary")["state"] == "bloated"
    model_server.prompt_tokens = None

    assert fix(claw, "summary", "compact")[0] == 0
    after = row(claw, "summary")
    assert after["verdict"] != "warn" and after["facts"]["compactions"] == 1

    status, result = fix(claw, "summary", "compact")
    assert (status, result["effect"]) == (2, "no effect")


def test_a_trim_keeps_the_end_and_its_backup_brings_back_the_rest(claw, model_server):
    claw.turn("the otter sleeps", session="trim")
    model_server.prompt_tokens = 100_000
    claw.turn("the badger wakes", session="trim")
    model_server.prompt_tokens = None

    def next_prompt():
        claw.turn("and now?", session="trim")
        return json.dumps(model_server.chats[-1]["messages"][1:])

    status, result = fix(claw, "trim", "compact", "--max-lines", "4")
    assert status == 0
    prompt = next_prompt()
    assert "badger" in prompt and "otter" not in prompt

    claw.stop()
    claw.run("sh", "-c", result["backups"][-1]["restore"].partition("stopped: ")[2])
    claw.start()
    assert "otter" in next_prompt()


def test_unpin_sends_the_next_turn_to_the_default_model(claw, model_server):
    claw.turn("hello", session="unpin")
    pin(claw, "unpin")
    assert row(claw, "unpin")["facts"]["pinned_model"] == "mock/m2"

    assert fix(claw, "unpin", "unpin")[0] == 0

    claw.turn("again", session="unpin")
    assert model_server.chats[-1]["model"] == "m1"


def test_fresh_saves_first_and_the_next_turn_sees_nothing_of_the_old_session(claw, model_server):
    model_server.prompt_tokens = 100_000
    claw.turn("the stoat hides in the wall", session="fresh")
    model_server.prompt_tokens = None
    assert row(claw, "fresh")["state"] == "bloated"

    status, result = fix(claw, "fresh", "fresh", "--save")
    assert status == 2 and "wrote nothing" in result["summary"]

    model_server.call_tool("write", {"path": "memory/wall.md", "content": "An animal lives there."})
    status, result = fix(claw, "fresh", "fresh", "--save")
    assert status == 0 and "memory/wall.md" in result["summary"]
    assert "stoat" in json.dumps(model_server.chats[-1]["messages"])
    assert "stoat" in Path(result["backups"][0]["path"]).read_text()
    assert (row(claw, "fresh")["state"], row(claw, "fresh")["facts"]["tokens"]) == ("ok", 0)
    assert (
        "stoat hides" in claw.run("notgreen", "why", "stoat hides in the wall", check=False).stdout
    )

    claw.turn("and now?", session="fresh")
    assert "stoat" not in json.dumps(model_server.chats[-1]["messages"])


def test_a_pin_outlasts_a_new_session_and_the_result_says_so(claw):
    claw.turn("hello", session="stays")
    pin(claw, "stays")
    status, result = fix(claw, "stays", "fresh")
    assert status == 2 and "Its pin has stayed" in result["summary"]
    assert row(claw, "stays")["facts"]["pinned_model"] == "mock/m2"


def unstored(program):
    checked = program.run("notgreen", "check", "--json", "--only", "sessions", check=False)
    return [
        each for each in Checked(json.loads(checked.stdout)).rows() if each["verdict"] == "fail"
    ]


def test_openclaw_is_not_stored_until_it_starts_on_a_sound_database(tmp_path, model_server):
    with OpenClaw(tmp_path, model_server) as rig:
        database = rig.state_dir / "agents/main/agent/openclaw-agent.sqlite"
        rig.start()
        rig.turn("hello")
        rig.stop()
        sound = {path: path.read_bytes() for path in database.parent.glob(f"{database.name}*")}
        for path in sound:
            path.unlink()
        database.write_bytes(b"garbage!" * 2000)
        with pytest.raises(RuntimeError):
            rig.start()
        (alarm,) = unstored(rig)
        assert alarm["state"] == "not-stored" and "not a database" in alarm["facts"]["error"]

        for path, content in sound.items():
            path.write_bytes(content)
        rig.start()
        assert not unstored(rig)


def test_hermes_is_not_stored_until_its_gateway_restarts(hermes):
    database = hermes.state_dir / "state.db"
    database.write_bytes(b"garbage!" * 2000)
    hermes.start()
    database.unlink()
    hermes.chat("hello")  # the terminal makes a new one, which the gateway still lacks
    assert [each["state"] for each in unstored(hermes)] == ["not-stored"]

    hermes.stop()
    hermes.start()
    assert not unstored(hermes)


def test_the_gateway_refuses_a_guarded_patch_of_a_vanished_key(openclaw):
    with pytest.raises(RuntimeError):
        openclaw.call("sessions.patch", key="agent:main:gone", model=None, expectedSessionId="x")
    assert "agent:main:gone" not in json.dumps(openclaw.call("sessions.list"))


def test_a_fix_on_a_copy_never_reaches_the_live_gateway(claw, tmp_path):
    pin(claw, "copied")
    copy = copy_of(claw, tmp_path / "copy")

    assert fix(claw, "copied", "unpin", "--home", copy)[0] == 3
    assert fix(claw, "copied", "unpin", home=copy)[0] == 3
    assert row(claw, "copied")["state"] == "pinned"


def test_a_command_prefix_reaches_its_own_home_and_not_a_copy(claw, tmp_path):
    pin(claw, "boxed")
    config = tmp_path / "config.toml"

    def through_prefix(path):
        config.write_text(f"""[[home]]
            name = "box"
            path = "{path}"
            original = "{claw.home}"
            command_prefix = ["env", "HOME={claw.home}"]""")
        return fix(claw, "boxed", "unpin", "--config", config, home=tmp_path, system="openclaw@box")

    assert through_prefix(copy_of(claw, tmp_path / "copy"))[0] == 3
    assert row(claw, "boxed")["state"] == "pinned"
    assert through_prefix(claw.home)[0] == 0
    assert row(claw, "boxed")["facts"]["pinned_model"] is None
