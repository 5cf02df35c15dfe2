"""`compact` on a budget."""

import fcntl
import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from notgreen.moved import counting_once_called, first_name_of
from notgreen.text.counting import COUNTINGS, measure
from tests.support import NOTGREEN
from tests.support.fix_runs import caller_killed_at, fix, sudo_home

ROW = "budgets/hermes/default/MEMORY.md"
FULL = "x" * 1100 + "\n§\n" + "y" * 1097


@pytest.fixture
def memory(home):
    return home.write(".hermes/memories/MEMORY.md", FULL)


def edit(home, text, row=ROW, *flags):
    return fix(home, row, "compact", "--content", "-", *flags, input=text)


@contextmanager
def hermes_lock(memory):
    with open(f"{memory}.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def test_an_edit_is_saved_in_the_shape_that_hermes_writes_and_can_be_restored(home, memory):
    memory.chmod(0o640)
    status, result = edit(home, "\ufeffone \r\n\r\n § \r\ntwo\n§\none\n§\n")
    assert (status, memory.read_text()) == (0, "one\n§\ntwo")
    assert memory.stat().st_mode & 0o777 == 0o640
    assert sorted(path.name for path in memory.parent.iterdir()) == ["MEMORY.md", "MEMORY.md.lock"]
    subprocess.run(result["backups"][0]["restore"], shell=True, check=True)
    assert memory.read_text() == FULL


@pytest.mark.parametrize(
    ("text", "reason"),
    [("z" * 2201, "1 over the limit"), ("\n§\n", "empty"), ("a 👩‍💻", "would withhold entry 1")],
    ids=["too long", "empty", "blocked"],
)
def test_a_text_that_would_not_load_is_refused(home, memory, text, reason):
    status, result = edit(home, text)
    assert (status, memory.read_text()) == (3, FULL)
    assert reason in result["summary"]


def test_consoles_and_hosts_of_the_first_release_are_still_understood(home, memory):
    editor = json.loads(home.run("fix", ROW, "compact", "--dry-run", "--json").stdout)["editor"]
    assert (editor["counting"], editor["counted_as"]) == ("hermes-memory", "distinct-entries")
    first = {"chars": 13, "lines": 3, "openclaw": 14, "claude-md": 15, "claude-memory": 18}
    first |= {"hermes-memory": 4, "hermes-context": 11}
    assert {first_name_of(counting) for counting in COUNTINGS} == first.keys()
    text = " a🐦bc\n§\na🐦bc\n"
    assert {name: measure(counting_once_called(name), text) for name in first} == first


def test_an_edit_that_leaves_it_full_is_not_called_fixed(home, memory):
    assert edit(home, FULL)[0] == 2
    assert edit(home, FULL[:-10])[0] == 1


def test_a_write_that_comes_first_is_kept_and_the_edit_refused(home, memory):
    command = [*NOTGREEN, "fix", ROW, "compact", "--content", home.write("new", "ours"), "--yes"]
    with hermes_lock(memory):
        editing = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert any(line.startswith("- Take Hermes's lock") for line in editing.stdout)
        memory.write_text("theirs")
    assert "has changed" in editing.communicate()[0]
    assert (editing.returncode, memory.read_text()) == (3, "theirs")


@pytest.mark.parametrize("step", ["Back up", "Take Hermes's lock", "Measure it again"])
def test_a_caller_killed_at_any_step_loses_nothing(home, memory, step):
    with open(f"{memory}.lock", "a") as lock:
        if step != "Measure it again":  # so that the write cannot come before the kill
            fcntl.flock(lock, fcntl.LOCK_EX)
        with caller_killed_at(step, ROW, "compact", "--content", home.write("new", "ours")):
            fcntl.flock(lock, fcntl.LOCK_UN)
    assert memory.read_text() == "ours"
    assert [path.read_text() for path in home.path.glob(".local/state/**/MEMORY.md")] == [FULL]


def test_a_secret_is_hidden_from_the_preview_and_survives_the_edit(home):
    secret = "sk-" + "a1b2" * 6
    home.write(".openclaw/openclaw.json", {"meta": {"lastTouchedVersion": "2026.9.6"}})
    path = home.write(".openclaw/workspace/MEMORY.md", f"key {secret}\n" + "filler\n" * 3000)
    row = "budgets/openclaw/main/MEMORY.md"
    assert secret not in home.run("fix", row, "compact", "--dry-run", "--json").stdout
    assert edit(home, f"key {secret}\n", row)[0] == 0
    assert path.read_text() == f"key {secret}\n"


def test_an_edit_on_a_copy_never_reaches_the_original_through_a_link(home, memory, tmp_path):
    (tmp_path / "copy/.hermes").mkdir(parents=True)
    (tmp_path / "copy/.hermes/memories").symlink_to(memory.parent)
    assert edit(home, "ours", ROW, "--home", tmp_path / "copy")[0] == 3
    assert memory.read_text() == FULL


def test_under_sudo_nothing_becomes_roots(home):
    with sudo_home() as theirs:
        memory = theirs.write(".hermes/memories/MEMORY.md", FULL)
        status, result = edit(theirs, "ours")
        assert (status, memory.read_text()) == (0, "ours")
        assert Path(result["backups"][0]["path"]).is_relative_to(theirs.path)
        assert not theirs.owned_by_root()
