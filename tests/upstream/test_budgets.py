"""Budgets as the real runtimes count them, and an edit that races a real Hermes write."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

from notgreen.access.accounts import calling_user
from notgreen.config import Config
from notgreen.model.fixes import Options
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.budgets.editing import EditMemory
from notgreen.toolkit.budgets import editing
from tests.support import Checked
from tests.upstream.program import wait_for

ROW = "budgets/hermes/default/MEMORY.md"
STORE = "from tools.memory_tool import load_on_disk_store as load; import json; store = load()\n"
FULL = "\n§\n".join([f"note {number:02} " + "x" * 88 for number in range(22)]) + "." * 25


def budgets(rig):
    done = rig.run("notgreen", "check", "--json", "--only", "budgets", check=False)
    return Checked(json.loads(done.stdout))


def edit(hermes, text):
    (hermes.home / "new.md").write_text(text)
    command = ["notgreen", "fix", ROW, "compact", "--content", "new.md", "--yes", "--json"]
    return json.loads(hermes.run(*command, check=False).stdout)["result"]


def add(hermes, text):
    return json.loads(
        hermes.python(STORE + f"print(json.dumps(store.add('memory', {text!r})))").stdout
    )


@pytest.fixture
def memory(hermes):
    path = hermes.state_dir / "memories/MEMORY.md"
    path.write_text(FULL)
    return path


def someone_waits_for_the_lock(memory):
    inode = Path(f"{memory}.lock").stat().st_ino
    locks = Path("/proc/locks").read_text().splitlines()
    return any("->" in line and f":{inode} " in line for line in locks)


def test_a_refused_write_is_shown_and_goes_through_after_an_edit(hermes, memory, model_server):
    note = "the garage door code changes in January"
    model_server.call_tool("memory", {"action": "add", "target": "memory", "content": note})
    hermes.chat("remember this")
    row = budgets(hermes).row(id=ROW)
    assert (row["state"], row["facts"]["used"], row["quote"]) == ("full", 2200, note)

    assert edit(hermes, "the heron nests by the weir")["effect"] == "fixed"

    assert add(hermes, note)["success"]
    model_server.reset()
    hermes.chat("hello")
    assert f"the heron nests by the weir\\n§\\n{note}" in json.dumps(
        model_server.chats, ensure_ascii=False
    )


def test_a_hermes_write_that_waits_for_our_lock_survives_with_our_edit(hermes, memory, monkeypatch):
    scope = Scope(home=hermes.home, user=calling_user(), config=Config(), state_dir=hermes.home)
    fix = EditMemory(scope, editing.Editable(path=memory, counting="distinct-entries", cap=2200))
    options, write = Options(content="written by the editor"), editing.write_atomically
    with ThreadPoolExecutor() as pool:
        racing = []

        def write_once_hermes_waits(path, *rest):
            if path == memory:
                racing.append(pool.submit(add, hermes, "written by hermes"))
                wait_for(lambda: someone_waits_for_the_lock(memory), "Hermes to wait for the lock")
            write(path, *rest)

        monkeypatch.setattr(editing, "write_atomically", write_once_hermes_waits)
        fix.preview(options)
        fix.run(options, Mock(backup_dir=lambda: hermes.home, look=lambda: None))
        assert racing[0].result()["success"]

    assert memory.read_text() == "written by the editor\n§\nwritten by hermes"


def test_an_edit_that_loses_the_race_is_refused_and_the_hermes_write_is_kept(hermes, memory):
    memory.write_text("an old note")
    (hermes.home / "new.md").write_text("written by the editor")
    command = ["notgreen", "fix", ROW, "compact", "--content", "new.md", "--yes"]
    slow_write = STORE + (
        "import sys; save = store.save_to_disk\n"
        "store.save_to_disk = lambda *a: (print('locked', flush=True), input(), save(*a))\n"
        "store.add('memory', 'written by hermes')"
    )
    pipes = {"stdout": subprocess.PIPE, "text": True, "cwd": hermes.home, "env": hermes.env}
    python = [hermes.venv / "bin/python", "-c", slow_write]
    with subprocess.Popen(python, stdin=subprocess.PIPE, **pipes) as writer:
        assert writer.stdout.readline() == "locked\n"
        with subprocess.Popen(command, **pipes) as fix:
            next(line for line in fix.stdout if line.startswith("- Take Hermes's lock"))
            writer.communicate("\n")
            assert "has changed" in fix.stdout.read()

    assert fix.returncode == 3
    assert memory.read_text() == "an old note\n§\nwritten by hermes"


def test_hermes_withholds_the_entries_that_we_say_it_does(hermes, memory):
    entries = ["keys are in ~/.ssh", "she is a 👩‍💻", "update AGENTS.md weekly", "plain words"]
    memory.write_text("\n§\n".join(entries))
    injected = hermes.python(STORE + "print(store.format_for_system_prompt('memory'))").stdout
    row = budgets(hermes).row(id=ROW)
    assert injected.count("[BLOCKED:") == row["facts"]["unseen_lines"] == 3
    assert f"{row['facts']['injected']:,}/2,200" in injected


@pytest.mark.parametrize("fixture", ["openclaw", "openclaw_7_1"])
def test_the_lines_said_to_be_cut_are_those_that_the_model_lacks(fixture, request, model_server):
    claw = request.getfixturevalue(fixture)
    lines = [f"note {number:04}: the heron 🐦 stood by the weir all day" for number in range(480)]
    path = claw.workspace / "SOUL.md"
    path.write_text("\n".join(lines))
    try:
        claw.turn("hello", session="budget")
        row = budgets(claw).row(subject="SOUL.md")
    finally:
        path.write_text("Be brief.")  # OpenClaw refuses every turn once its workspace is emptied

    prompt = json.dumps(model_server.chats[-1]["messages"], ensure_ascii=False)
    assert row["state"] == "truncated"
    assert row["evidence"]["blocks"][0]["lines"] == [line for line in lines if line not in prompt]
