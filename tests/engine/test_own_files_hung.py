"""Our own files on a real FUSE mount that has stopped answering."""

import os
from pathlib import Path

import psutil
import pytest

from notgreen.access.remembered import Remembered
from tests.support import NOTGREEN, eventually
from tests.support.budget import ID, plant_budget
from tests.support.live import plan_for, row, running, until
from tests.support.terminal import terminal

pytestmark = [pytest.mark.rig("dead-mount"), pytest.mark.slow]


@pytest.fixture
def hung():
    return Path(os.environ["MOUNTS"], "hung")


def stuck_on_our_mounts():
    def is_ours(process):
        mounts = process.info["environ"] or {}
        return mounts.get("MOUNTS") == os.environ["MOUNTS"]

    return {
        process.pid
        for process in psutil.process_iter(["cmdline", "environ"])
        if "sql_process.py" in " ".join(process.info["cmdline"] or ()) and is_ours(process)
    }


def test_check_answers_names_the_history_and_leaves_one_process_at_most(home, hung, monkeypatch):
    plant_budget(home)
    monkeypatch.setenv("XDG_STATE_HOME", str(hung))
    for _ in range(2):
        checked = home.check("--only", "budgets,upkeep")
        assert checked.row(id=ID)["state"] == "truncated"
        assert "may be hung" in checked.row(state="no-history")["really"]
    eventually(lambda: len(stuck_on_our_mounts()) <= 1)


def test_the_console_draws_takes_keys_and_exits(home, hung, monkeypatch):
    plant_budget(home)
    monkeypatch.setenv("XDG_STATE_HOME", str(hung))
    with terminal(NOTGREEN) as window:
        window.wait_for("notes.md")
        window.press("?")
        window.wait_for("Help")
        window.press("q")
        window.wait_for("EXIT 0")


async def test_the_history_is_tried_again_once_the_mount_answers(home, hung):
    plant_budget(home, after='[refresh]\npoll = "1s"')
    flags = "--only", "budgets,upkeep", "--history", hung / "history"
    async with running(plan_for(*flags)) as box:
        await until(lambda: "may be hung" in box.monitor.history.problem)
        await until(lambda: row(box, state="no-history"))
        hung.with_suffix(".mode").write_text("ok")
        await until(lambda: "may be hung" not in box.monitor.history.problem)


def test_a_read_goes_on_without_what_it_remembered(home, hung, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(hung))
    kept = Remembered(plan_for().scope, "things", "one", int)
    assert kept.recall() is None and "may be hung" in kept.keep(1)


def test_a_config_that_does_not_answer_is_named(home, hung):
    done = home.run("check", "--config", hung / "config.toml")
    assert done.returncode == 3 and f"{hung}/config.toml: no answer" in done.stderr
