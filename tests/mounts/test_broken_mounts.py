"""Real FUSE mounts that are slow, stopped, hung and dead."""

import asyncio
import json
import os
import signal
import subprocess
from contextlib import asynccontextmanager

import psutil
import pytest

from notgreen.access.accounts import calling_user
from notgreen.config.loading import parse_config
from notgreen.engine.monitor import Monitor
from notgreen.engine.plan import Plan
from notgreen.readings.scope import Scope
from tests.support import NOTGREEN, Checked, eventually
from tests.support.stand_ins import http_server

SIX = {
    "ok": "ok",
    "slow": "slow",
    "stopped": "hung",
    "hung": "hung",
    "dead": "dead",
    "unmounted": "unmounted",
}
IMPATIENT = '[mounts]\nhung = "300ms"\nevery = "200ms"\n'


@pytest.mark.parametrize(
    "setting",
    [
        pytest.param("default", marks=pytest.mark.rig("dead-mount")),
        pytest.param(
            "cached", marks=pytest.mark.rig("dead-mount", MOUNT_CACHE="600", MOUNT_DELAY="0.7")
        ),
    ],
)
def test_all_six_mounts_are_classed(home, rig, setting):
    home.configure(f'[[mount]]\npath = "{rig / "slow"}"\ncanary = "canary"')
    checked = home.check("--only", "mounts")
    rows = rig.rows(checked)
    assert rig.states(checked) == SIX
    assert checked.status == 2
    assert rows["slow"]["facts"]["read_ms"] > 500
    assert rows["hung"]["facts"]["read_ms"] is None
    assert rows["dead"]["facts"]["error"] == "ENOTCONN"
    assert [name for name in SIX if rows[name]["fixes"]] == ["stopped", "hung", "dead", "unmounted"]


@pytest.mark.rig("dead-mount")
def test_a_hung_workspace_holds_up_neither_the_pipe_nor_its_agents_jobs(home, rig):
    rig.keep("hung")
    workspace = str(rig / "hung")
    home.write(".openclaw/openclaw.json", {"agents": {"defaults": {"workspace": workspace}}})
    job = {
        "id": "j1",
        "name": "digest",
        "enabled": False,
        "schedule": {"kind": "every", "everyMs": 60000},
        "sessionTarget": "isolated",
        "payload": {"kind": "agentTurn", "message": "hello"},
    }
    home.write(".openclaw/cron/jobs.json", {"version": 1, "jobs": [job]})
    command = [*NOTGREEN, "check", "--json", "--only", "mounts,jobs,budgets"]
    piped = subprocess.run(
        ["sh", "-c", '"$@" | cat', "sh", *command], capture_output=True, timeout=30
    )
    checked = Checked(json.loads(piped.stdout))
    assert checked.row(subject="digest")["state"] == "disabled"
    assert checked.row(pane="budgets", says="timed-out")["cause"] == rig.id("hung")


@pytest.mark.rig("dead-mount")
def test_repeated_launches_leave_one_stuck_process(home, rig):
    rig.keep("hung")
    home.configure(IMPATIENT)
    for _ in range(3):
        assert rig.states(home.check("--only", "mounts"))["hung"] == "hung"

    def left_behind():
        commands = [each.info["cmdline"] or () for each in psutil.process_iter(["cmdline"])]
        return [command for command in commands if "notgreen" in command]

    assert eventually(lambda: len(left_behind()) == 1)


@asynccontextmanager
async def monitored(home):
    config = parse_config(IMPATIENT)
    scope = Scope(home=home.path, user=calling_user(), config=config, state_dir=home / "state")
    monitor = Monitor(Plan(scope=scope, panes=("mounts",)))
    running = asyncio.create_task(monitor.run(lambda report: None))

    async def shows(path, state):
        async with asyncio.timeout(30):
            while {row.subject: row.state for row in monitor.report.findings}.get(
                str(path)
            ) != state:
                await asyncio.sleep(0.05)
        return True

    try:
        yield shows
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
        monitor.close()


@pytest.mark.rig("dead-mount")
async def test_a_running_monitor_sees_mounts_heal_break_come_and_go(home, rig):
    rig.keep("ok", "stopped", "hung", "unmounted")
    async with monitored(home) as shows:
        assert await shows(rig / "hung", "hung") and await shows(rig / "stopped", "hung")
        (rig / "hung.mode").write_text("ok")
        os.kill(int((rig / "stopped.pid").read_text()), signal.SIGCONT)
        assert await shows(rig / "hung", "ok") and await shows(rig / "stopped", "ok")

        (rig / "ok.mode").write_text("hung")
        assert await shows(rig / "ok", "hung")
        subprocess.run(["umount", "-lci", rig / "ok"], check=True)
        assert await shows(rig / "ok", "unmounted")
        # The read of the detached mount is still stuck, and must not stand for its successor.
        rig.mount("ok", "-t", "fuse.rig", "nas:/ok")
        assert await shows(rig / "ok", "ok")


@pytest.mark.rig("dead-mount")
def test_a_bad_mount_says_whether_its_server_answers(home, rig):
    rig.keep("dead")
    home.configure(IMPATIENT)
    with http_server({}) as server:
        rig.list("nas", "fuse.rig", f"port={server.port}", "127.0.0.1:/export")
        rig.mount("nas")
        (rig / "nas.mode-2").write_text("hung")
        rows = rig.rows(home.check("--only", "mounts"))
    assert (rows["nas"]["state"], rows["nas"]["facts"]["host_answers"]) == ("hung", True)
    assert "Its server answers in" in rows["nas"]["really"]
    assert rows["dead"]["facts"]["host_answers"] is None


@pytest.mark.rig("dead-mount")
def test_root_reads_a_private_fuse_mount_as_its_owner(home, rig):
    rig.keep()
    for name in ("alive", "gone"):
        rig.mount(name, "-t", "fuse.rig", "-o", "private", "drive:")
    os.kill(int((rig / "gone.pid").read_text()), signal.SIGKILL)
    rows = rig.rows(home.check("--only", "mounts"))
    assert rows["alive"]["really"] == "It answers. It is 50% full."
    assert rows["gone"]["state"] == "dead"
    assert rows["gone"]["fixes"] == []


@pytest.mark.rig("dead-mount")
def test_full_read_only_and_canaries_beside_their_healthy_twins(home, rig):
    rig.keep("ok")
    mounted = {
        "roomy": "size=64k",
        "full": "size=64k",
        "crowded": "nr_inodes=2",
        "locked": "ro",
        "archive": "ro",
        "other-share": "rw",
    }
    for name, options in mounted.items():
        rig.mount(name, "-t", "tmpfs", "-o", options, "none")
        rig.list(name, options="ro" if name == "archive" else "defaults")
    (rig / "full/ballast").write_bytes(bytes(64 * 1024))
    (rig / "crowded/one").touch()
    rig.mount("scratch", "-t", "tmpfs", "none")
    rig.mount("view", "--bind", "-o", "ro", rig / "ok")
    (rig / "link").symlink_to("ok")
    wanted = ("link", "other-share", "never-made")
    home.configure(
        "".join(f'[[mount]]\npath = "{rig / name}"\ncanary = "canary"\n' for name in wanted)
    )
    assert rig.states(home.check("--only", "mounts")) == {
        "ok": "ok",
        "roomy": "ok",
        "full": "full",
        "crowded": "full",
        "locked": "read-only",
        "archive": "ok",
        "other-share": "dead",
        "never-made": "unmounted",
    }
