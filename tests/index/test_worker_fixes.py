"""Restart and rebootstrap, on a stand-in worker."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from notgreen.demo.index_stores import ClaudeMemStore
from notgreen.demo.stage import DAY, Stage
from notgreen.model.fixes import Options, Refused
from notgreen.readings.scope import Account
from notgreen.systems.claude_mem import control
from notgreen.systems.claude_mem.fixes import Rebootstrap
from notgreen.systems.claude_mem.install import load_install
from notgreen.systems.claude_mem.worker import Worker
from tests.support import NOTGREEN, eventually, fix_runs, need
from tests.support.live import plan_for
from tests.support.needs import need_another_user, need_programs
from tests.support.systemd import Manager
from tests.upstream.program import alive, free_port

pytestmark = pytest.mark.slow

BILLING = "index/claude-mem/billing/observations"
STEPS = ("Check", "Wait", "Stop", "Move", "Start", "Check in its log", "Watch")


def fix(home, finding, *arguments, env=None):
    status, result = fix_runs.fix(home, finding, *arguments, env=env)
    return SimpleNamespace(status=status, **result)


def started(worker, **options):
    process = worker.start(**options)
    eventually(lambda: "complete" in worker.log)
    return process


def test_a_restart_drains_a_backlog_and_leaves_burnt_rows_to_a_rebootstrap(home, mem, worker, look):
    first = started(worker, ONLY_THE_WORKER_HAS="this")
    mem.store("docs", 3, age=DAY)
    assert fix(home, "index/claude-mem/docs/observations", "restart").status == 0
    assert not alive(first)
    result = fix(home, BILLING, "restart")
    assert (result.status, result.effect) == (2, "no effect")

    marks = mem.marks_file.read_bytes()
    result = fix(home, BILLING, "rebootstrap")
    assert (result.status, result.after) == (0, "ok: The index holds 6 of 6 records.")
    assert Path(result.backups[0]["path"]).read_bytes() == marks
    assert worker.process.environ()["ONLY_THE_WORKER_HAS"] == "this"
    assert {row.state for row in look().values()} == {"ok"}


def test_a_crashed_worker_is_started_from_the_plugins_folder(home, worker):
    home.configure('[units]\nsettle = "300ms"')
    started(worker)
    worker.kill()
    result = fix(home, "units/claude-mem/worker", "restart")
    assert result.status == 0 and result.after.startswith("running")


@pytest.mark.parametrize("step", STEPS)
def test_a_caller_killed_at_any_step_of_a_rebootstrap_loses_nothing(mem, worker, look, step):
    first, marks = started(worker), json.loads(mem.marks_file.read_text())
    with fix_runs.caller_killed_at(step, BILLING, "rebootstrap"):
        pass
    assert look()["billing/observations"].state == "ok"
    assert look(pane="units")["worker"].state == "running" and not alive(first)
    assert [json.loads(path.read_text()) for path in worker.data.glob("*.notgreen-*")] == [marks]


def test_a_rebootstrap_is_repeated_when_a_hook_brings_the_watermarks_back(home, worker):
    started(worker)
    worker.behave(raced=1)
    result = fix(home, BILLING, "rebootstrap")
    assert (result.status, len(result.backups)) == (0, 2)


def test_a_worker_that_will_not_start_gets_its_watermarks_back(home, mem, worker):
    marks = mem.marks_file.read_bytes()
    worker.behave(wont_start=True)
    result = fix(home, BILLING, "rebootstrap")
    assert result.effect == "failed" and "worker-service.cjs start" in result.summary
    assert mem.marks_file.read_bytes() == marks


def test_a_catch_up_that_fails_or_is_unfinished_is_not_fixed(home, worker):
    worker.behave(cannot_write=True)
    result = fix(home, BILLING, "rebootstrap")
    assert result.effect == "failed" and "repeated batch failures" in result.summary
    home.configure('[index]\nfollow_for = "1s"')
    worker.behave(hold_at=3)
    result = fix(home, BILLING, "restart")
    assert result.status == 1 and "2 to go" in result.summary and "a minute" in result.summary


@pytest.mark.parametrize(
    ("quirks", "reason"),
    [
        ({"queue": 2}, "queue holds 2"),
        ({"hold_at": 9}, "catch-up"),
        ({"chroma_dead": 1}, "backoff"),
    ],
)
def test_a_busy_or_broken_worker_is_left_alone(home, mem, worker, quirks, reason):
    home.configure("[index]\nwait_for_idle = 0")
    home.check("--only", "index")  # so that history knows the rows to be burnt
    mem.store("docs", 1, age=DAY)
    worker.behave(**quirks)
    process = worker.start()
    result = fix(home, BILLING, "rebootstrap")
    assert result.status == 3 and reason in result.summary
    assert alive(process) and not list(worker.data.glob("*.notgreen-*"))


def test_what_cannot_work_is_refused_before_anything_is_stopped(home, worker, monkeypatch):
    def refusal():
        scope = plan_for().scope
        with pytest.raises(Refused) as refused:
            Rebootstrap(scope, load_install(scope)).preview(Options())
        return f"{refused.value.reason} $ {refused.value.command}"

    process = started(worker)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5000))
        assert "5.0 kB is free" in refusal()
        patch.setattr(Worker, "unit", "claude-mem-sync.service")
        patch.setattr(control, "unit_running", lambda *_: None)
        assert "systemctl stop claude-mem-sync.service && sleep 10 && mv " in refusal()
    worker.release("13.9.3")
    assert "Upgrade claude-mem" in refusal()
    home.write(".claude/settings.json", {"enabledPlugins": {"claude-mem@thedotmack": False}})
    assert "plugin is disabled" in refusal()
    worker.script.unlink()
    assert "no worker-service.cjs" in refusal()
    assert alive(process)


@pytest.mark.rig("with-systemd")
def test_a_worker_with_its_own_unit_stays_in_that_unit(home, worker):
    manager = Manager(home)
    runs = f"ExecStart={worker.bun.path} {worker.script} --daemon"
    manager.start(memory=f"{runs}; Environment=HOME={home.path}; Restart=always")
    eventually(lambda: "complete" in worker.log and worker.process)
    for finding, name in (BILLING, "rebootstrap"), ("units/claude-mem/worker", "restart"):
        before = worker.process
        result = fix(home, finding, name)
        assert result.effect == "fixed", result.summary
        assert not alive(before)
        assert manager.get("memory", "MainPID") == str(worker.process.pid)
        assert manager.get("memory", "NRestarts") == "0"


def test_a_worker_behind_a_prefix_is_left_alone_and_the_steps_are_shown(home, worker, tmp_path):
    process = started(worker)
    config = tmp_path / "config.toml"
    config.write_text(f'[[home]]\npath = "{home.path}"\ncommand_prefix = ["env", "BOX=1"]')
    flags = "--config", config, "--home", tmp_path
    (row,) = home.check(*flags, "--only", "index").alarms()
    result = fix(home, row["id"], "rebootstrap", *flags)
    assert result.status == 3 and alive(process)
    assert result.command.startswith("env BOX=1 npx claude-mem stop && sleep 10 && mv ")


def test_a_fix_on_a_copied_home_never_reaches_the_live_worker(home, worker, tmp_path):
    process, copy = started(worker), tmp_path / "copy"
    shutil.copytree(home.path, copy)
    as_own = {"HOME": str(copy)}
    assert "on a copy" in fix(home, BILLING, "rebootstrap", "--home", copy).summary
    assert "on a copy" in fix(home, BILLING, "restart", env=as_own).summary
    (copy / ".claude-mem/worker.pid").unlink()
    assert "on a copy" in fix(home, BILLING, "rebootstrap", env=as_own).summary
    settings = copy / ".claude-mem/settings.json"
    original = {"CLAUDE_MEM_DATA_DIR": str(worker.data)}  # as the worker's first start writes it
    settings.write_text(json.dumps(json.loads(settings.read_text()) | original))
    assert "on a copy" in fix(home, BILLING, "rebootstrap", env=as_own).summary
    assert alive(process)
    worker.kill()
    assert "on a copy" in fix(home, BILLING, "restart", env=as_own).summary
    assert "on a copy" in fix(home, BILLING, "restart", "--home", copy).summary
    assert [call[-1] for call in worker.bun.calls] == ["start", "--daemon"]


def test_sudo_leaves_no_file_and_no_worker_to_root(home, stage, install_worker):
    isolated = ["unshare", "--mount", "sh", "-c", 'mount -n --bind "$0" /etc/passwd && exec "$@"']
    need_another_user()
    need_programs("unshare")
    need(
        not subprocess.run([*isolated, "/etc/passwd", "true"]).returncode, "needs a mount namespace"
    )
    with tempfile.TemporaryDirectory() as folder:
        user = Account("tester", 4243, 4243, Path(folder))
        theirs = Stage(user.home, stage.now)
        theirs.write(theirs.claude_mem / "settings.json", {"CLAUDE_MEM_WORKER_PORT": free_port()})
        mem = ClaudeMemStore(theirs)
        mem.store("billing", 2, age=DAY)
        mem.index("billing", mem.store("billing", 1, age=DAY))
        worker = install_worker(user.home)
        for path in (user.home, *user.home.rglob("*")):
            os.chown(path, user.uid, user.gid)
        passwd = home.write(
            "passwd", f"root:x:0:0::/root:/bin/sh\ntester:x:4243:4243::{folder}:/bin/sh\n"
        )
        sudo = {**os.environ, "SUDO_UID": "4243", "SUDO_USER": "tester"}
        try:
            # First with the worker stopped, and then as it runs.
            for name, status in ("restart", 2), ("rebootstrap", 0):
                command = [*isolated, passwd, *NOTGREEN, "fix", BILLING, name, "--yes"]
                done = subprocess.run(command, env=sudo, capture_output=True, text=True)
                assert done.returncode == status, done.stdout + done.stderr
                assert set(worker.process.uids()) == {user.uid}
            assert not [path for path in user.home.rglob("*") if path.lstat().st_uid != user.uid]
        finally:
            worker.kill()
