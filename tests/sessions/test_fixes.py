"""Compact, fresh and unpin through `notgreen fix`, with a stand-in for the gateway's command."""

import json
import shutil
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from notgreen.demo import sessions as demo
from notgreen.demo.stage import Stage
from tests.support.fix_runs import caller_killed_at, fix, sudo_home
from tests.support.stand_ins import program

pytestmark = pytest.mark.slow

BLOATED = "sessions/openclaw/main/agent:main:main"
PINNED = "sessions/openclaw/main/agent:main:matrix:direct:sam"
TRIM = (BLOATED, "compact", "--max-lines", "3")
DATABASE = ".openclaw/agents/main/agent/openclaw-agent.sqlite"


@contextmanager
def running_gateway(home):
    """This process passes for it: it holds the port, and a file in the state folder."""
    stage = Stage(home.path, time.time())
    with socket.create_server(("127.0.0.1", 0)) as port:
        stage.openclaw_settings["gateway"]["port"] = port.getsockname()[1]
        demo.plant(stage)
        stage.write_settings()
        with stage.state_database.open("rb"):
            yield program(home, "openclaw", Path(__file__).with_name("gateway.py").read_text())


@pytest.fixture
def openclaw(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home / ".local/bin"), prepend=":")
    with running_gateway(home) as command:
        yield command


def events(home):
    with closing(sqlite3.connect(home / DATABASE)) as db:
        query = """SELECT event_json FROM transcript_events JOIN session_windows USING (session_id)
            WHERE session_key = 'agent:main:main' ORDER BY seq"""
        return [row[0] for row in db.execute(query)]


def test_a_summary_is_judged_by_the_compaction_count(home, openclaw):
    status, result = fix(home, BLOATED, "compact")
    assert (status, result["summary"]) == (0, "The older turns were summarised.")
    assert "79%" in result["before"] and "1 compaction" in result["after"]


def test_the_preview_names_the_pinned_model_that_would_summarise_and_runs_nothing(home, openclaw):
    assert (
        "lan/qwen3.6-27b (this session's pin)"
        in home.run("fix", PINNED, "compact", "--dry-run").stdout
    )
    assert not openclaw.calls


@pytest.mark.parametrize(
    ("reply", "effect", "said"),
    [
        (
            '{"ok":true,"compacted":false,"reason":"no sessionId"}',
            "no effect",
            "No compaction needed",
        ),
        ('{"ok":false,"compacted":false,"reason":"Already compacted"}', "no effect", "Already"),
        ('{"ok":true,"compacted":true}', "no effect", "the session is unchanged"),
        ("Gateway not reachable (ECONNREFUSED).", "failed", "ECONNREFUSED"),
    ],
    ids=["no-op", "twice", "empty claim", "gateway down"],
)
def test_a_compaction_that_did_nothing_exits_non_zero(home, openclaw, reply, effect, said):
    home.write(".openclaw/reply", reply)
    status, result = fix(home, BLOATED, "compact")
    assert (status, result["effect"]) == (2, effect)
    assert said in result["summary"]


def test_a_trim_to_more_lines_than_there_are_has_no_effect(home, openclaw):
    status, result = fix(home, BLOATED, "compact", "--max-lines", "400")
    assert status == 2 and result["summary"].startswith("No compaction needed")
    assert not openclaw.calls


def test_a_trim_shows_what_it_drops_and_its_backup_restores_that(home, openclaw):
    before = events(home)
    to_the_last_turn = (BLOATED, "compact", "--max-lines", "4")
    unconfirmed = home.run("fix", *to_the_last_turn)
    assert unconfirmed.returncode == 3 and not openclaw.calls
    assert "How full is the NAS?" in unconfirmed.stdout and "tomorrow" not in unconfirmed.stdout

    status, result = fix(home, *to_the_last_turn)

    assert (status, events(home)) == (0, [before[0], *before[-3:]])
    restore = result["backups"][-1]["restore"].partition("stopped: ")[2]
    subprocess.run(restore, shell=True, check=True)
    assert events(home) == before


@pytest.mark.parametrize("step", ["Back up", "Trim it", "Count its events"])
def test_a_caller_killed_at_any_step_of_a_trim_loses_nothing(home, openclaw, step):
    before, hold = events(home), home / ".openclaw/hold"
    if step != "Count its events":  # so that the trim cannot come before the kill
        hold.touch()
    with caller_killed_at(step, *TRIM):
        hold.unlink(missing_ok=True)
    (backup,) = home.path.glob(".local/state/**/transcript.jsonl")
    assert backup.read_text().splitlines() == before
    assert len(events(home)) == 3


def test_nothing_is_trimmed_without_a_backup(home, openclaw):
    home.write(".local/state/notgreen/backups", "a file in the way")
    assert fix(home, *TRIM)[0] == 2
    assert not openclaw.calls


def test_no_trim_on_a_release_where_it_wipes_the_conversation(home, openclaw):
    for name in ("agents", "state"):
        shutil.rmtree(home / ".openclaw" / name)
    config = json.loads((home / ".openclaw/openclaw.json").read_text())
    home.write(".openclaw/openclaw.json", config | {"meta": {"lastTouchedVersion": "2026.4.15"}})
    home.write(
        ".openclaw/agents/main/sessions/sessions.json", {"agent:main:main": {"sessionId": "s"}}
    )
    home.write(".openclaw/agents/main/sessions/s.jsonl", "{}\n" * 9)
    status, result = fix(home, *TRIM)
    assert status == 3 and "wipes the whole conversation" in result["summary"]
    assert not openclaw.calls


def test_unpin_is_fixed_only_once_the_pin_is_gone(home, openclaw):
    reply = home.write(".openclaw/reply", {"ok": True})
    assert fix(home, PINNED, "unpin")[1]["effect"] == "no effect"
    reply.unlink()
    status, result = fix(home, PINNED, "unpin")
    assert status == 0 and result["after"].startswith("ok")


def test_a_mistyped_key_never_reaches_the_gateway_which_would_create_it(home, openclaw):
    done = home.run("fix", f"{PINNED}m", "unpin", "--yes")
    assert done.returncode == 3 and PINNED in done.stderr
    assert not openclaw.calls


def test_a_fix_on_a_copy_never_reaches_the_live_gateway(home, openclaw, tmp_path):
    shutil.copytree(home.path, tmp_path / "copy")
    assert fix(home, PINNED, "unpin", "--home", tmp_path / "copy")[0] == 3
    assert not openclaw.calls


def test_fresh_keeps_the_transcript_and_is_fixed_only_once_the_session_is_new(home, openclaw):
    before, reply = events(home), home.write(".openclaw/reply", {"ok": True})
    assert fix(home, BLOATED, "fresh")[1]["effect"] == "no effect"
    reply.unlink()
    status, result = fix(home, BLOATED, "fresh")
    assert (status, result["after"]) == (0, "ok: This chat is empty.")
    assert Path(result["backups"][0]["path"]).read_text().splitlines() == before


def test_fresh_with_save_starts_nothing_until_a_memory_file_has_changed(home, openclaw):
    assert "--save" in home.run("fix", BLOATED, "fresh", "--dry-run").stdout
    forgetful = home.write(".openclaw/forgetful", "")
    status, result = fix(home, BLOATED, "fresh", "--save")
    assert status == 2 and "wrote nothing" in result["summary"]
    assert "sessions.reset" not in str(openclaw.calls)
    forgetful.unlink()
    status, result = fix(home, BLOATED, "fresh", "--save")
    assert status == 0 and "saved to memory/today.md" in result["summary"]


def test_no_new_session_is_started_without_a_backup(home, openclaw):
    home.write(".local/state/notgreen/backups", "a file in the way")
    assert fix(home, BLOATED, "fresh")[0] == 2
    assert not openclaw.calls


def test_hermes_offers_no_fix_and_says_what_to_type_in_the_chat(home, openclaw):
    row = home.check("--only", "sessions").row(subject="agent:main:irc:dm:alice")
    assert not row["fixes"] and "/new" in row["really"]
    for name, typed in {"unpin": "/new", "fresh": "/new", "compact": "/compress"}.items():
        status, result = fix(home, row["id"], name)
        assert (status, result["command"]) == (3, typed)


def test_under_sudo_nothing_becomes_roots(home):
    with sudo_home() as theirs, running_gateway(theirs) as openclaw:
        assert fix(theirs, *TRIM)[0] == 0
        assert openclaw.calls and not theirs.owned_by_root()
