"""The whole command, without what only Linux has."""

import json
import plistlib
import subprocess
import sys
from collections import namedtuple

import psutil
import pytest

from notgreen.access import mount_table
from notgreen.systems.mounts.table import current_table
from notgreen.systems.mounts.targets import choose_targets
from tests.mac.conftest import DOMAIN
from tests.support import NOTGREEN, eventually
from tests.support.fix_runs import fix
from tests.support.in_process import scope_of
from tests.support.live import plan_for, row, running, until
from tests.support.terminal import terminal
from tests.units.conftest import gateway  # noqa: F401

as_a_mac = pytest.mark.rig("as-a-mac")


def test_windows_is_pointed_to_wsl_before_any_posix_import():
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['pwd', 'grp', 'fcntl', 'termios', 'resource']))\n"
        "from notgreen.cli import main\n"
        "sys.platform = 'win32'\n"
        "main()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode and "WSL2" in done.stderr and done.stderr.count("\n") == 1


def test_a_macs_data_volume_and_shares_are_watched_and_its_plumbing_is_not(home, monkeypatch):
    found = namedtuple("found", "device mountpoint fstype opts")
    listed = [
        found("/dev/disk3s1s1", "/", "apfs", "ro,local,rootfs"),
        found("devfs", "/dev", "devfs", "rw,local"),
        found("/dev/disk3s6", "/System/Volumes/VM", "apfs", "rw,local"),
        found("/dev/disk3s5", "/System/Volumes/Data", "apfs", "rw,local"),
        found("map auto_home", "/System/Volumes/Data/home", "autofs", "rw,automounted"),
        found("//me@nas/media", "/Volumes/media", "smbfs", "rw,nosuid"),
    ]
    monkeypatch.setattr(mount_table, "has_proc", lambda: False)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)
    targets = choose_targets(scope_of(home), current_table(), [])
    assert {each.path: each.entry.remote for each in targets} == {
        "/": False,
        "/System/Volumes/Data": False,
        "/Volumes/media": True,
    }


@as_a_mac
@pytest.mark.parametrize("gateway", ["openclaw"], indirect=True)
def test_a_gateway_that_launchd_runs_is_joined_to_its_job_and_restarted_there(
    launchd,
    gateway,  # noqa: F811
):
    home, label = launchd.home, "ai.openclaw.gateway"
    plist = launchd.define(label, [str(gateway.program.path), "gateway"], KeepAlive=True)
    launchd.load(plist)
    eventually(lambda: gateway.starts)
    checked = home.check()
    assert not checked.alarms(pane="units") and checked.rows(pane="mounts", state="ok")
    assert not [each for each in checked["findings"] if "Error" in each["really"]]
    assert checked.row(id=gateway.id)["facts"]["unit"] == label
    assert fix(home, gateway.id, "restart")[1]["effect"] == "fixed"
    assert launchd.changes[1:] == [f"kickstart -k {label}"] and len(gateway.starts) == 2

    settings = (gateway.folder / "openclaw.json").read_text()
    home.write(".openclaw/openclaw.json", {"gateway": {"port": gateway.port, "prot": 1}})
    for subject in (gateway.id, f"units/launchd/user/{label}"):
        status, result = fix(home, subject, "restart")
        assert status == 3 and "gateway.prot" in result["summary"]
    home.write(".openclaw/openclaw.json", settings)

    launchd.unload(label)
    assert "launchctl bootstrap" in json.dumps(gateway.row())
    assert fix(home, gateway.id, "restart")[1]["effect"] == "fixed"
    assert launchd.changes[-2:] == [f"bootstrap {DOMAIN} {plist}", f"kickstart {label}"]


@as_a_mac
@pytest.mark.parametrize("gateway", ["openclaw"], indirect=True)
def test_a_profiles_job_is_checked_against_its_own_config(launchd, gateway):  # noqa: F811
    home = launchd.home
    config = home.write(
        ".openclaw-work/openclaw.json", {"gateway": {"port": gateway.port + 1, "prot": 1}}
    )
    variables = home.write("work.env", f"export OPENCLAW_STATE_DIR='{config.parent}'")
    command = ["/bin/sh", str(home.write("wrapper.sh", "")), str(variables), "openclaw", "gateway"]
    launchd.define("ai.openclaw.work", command, KeepAlive=True)
    status, result = fix(home, "units/launchd/user/ai.openclaw.work", "restart")
    assert status == 3 and "gateway.prot" in result["summary"]


@as_a_mac
def test_a_job_is_run_reloaded_after_a_failed_spawn_and_disabled(launchd, home):
    home.configure('[units]\nsettle = "300ms"')
    launchd.define("backup", ["/bin/sh", "-c", "true"], StartInterval=60)
    launchd.stage("backup", code=1)
    assert fix(home, "jobs/launchd/user/backup", "run")[1]["effect"] == "fixed"
    launchd.define("api", ["/bin/sh", "-c", "exit 4"], KeepAlive=True)
    launchd.stage("api", "spawn scheduled", 7, "78: EX_CONFIG", job_state="spawn failed")
    result = fix(home, "units/launchd/user/api", "restart")[1]
    assert result["effect"] == "no effect" and "exit status 4" in result["summary"]
    assert launchd.changes[1] == "bootout api"
    assert fix(home, "units/launchd/user/api", "disable")[1]["effect"] == "fixed"
    assert launchd.rows()["api"].says == "disabled"


@as_a_mac
def test_watch_is_installed_as_an_agent_and_removed(launchd, home):
    plist = home / "Library/LaunchAgents/notgreen-watch.plist"
    try:
        assert str(plist) in home.run("watch", "--install", "--read-only").stdout
        assert plistlib.loads(plist.read_bytes())["ProgramArguments"][-1] == "--read-only"
        eventually(lambda: "Watching" in (home / "Library/Logs/notgreen-watch.log").read_text())
        assert launchd.rows()["notgreen-watch"].state == "running"
    finally:
        assert "removed" in home.run("watch", "--uninstall").stdout
    assert not plist.exists() and launchd.changes[-1] == "bootout notgreen-watch"
    launchd.define("notgreen-watch")
    assert "not written by notgreen" in home.run("watch", "--install").stderr


@as_a_mac
async def test_a_changed_file_is_read_again_without_the_poll(launchd, home):
    home.configure('[refresh]\npoll = "1h"\n[units]\nevery = "1h"')
    launchd.define("first")
    async with running(plan_for()) as box:
        await until(lambda: row(box, subject="first"))
        launchd.define("second")
        assert (await until(lambda: row(box, subject="second"))).says == "not loaded"


@as_a_mac
def test_the_console_shows_a_loop_and_leaves_in_good_order(launchd):
    launchd.define("com.example.api", KeepAlive=True)
    launchd.stage("com.example.api", "spawn scheduled", 5, 1)
    with terminal(NOTGREEN) as window:
        window.wait_for("com.example.api", "It keeps crashing")
        window.press("q")
        window.wait_for("EXIT 0")
