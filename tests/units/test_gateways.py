"""The agents' own gateways, whatever their state files say."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil
import pytest

from notgreen.systems.hermes import install as hermes_install
from notgreen.systems.hermes.units import read_gateway as read_hermes
from notgreen.systems.openclaw import install as openclaw_install
from notgreen.systems.openclaw.units import read_gateway as read_openclaw
from tests.support import Home, eventually
from tests.support.in_process import judged, scope_of
from tests.support.needs import need_another_user
from tests.support.stand_ins import http_server, program
from tests.support.systemd import Manager
from tests.units.conftest import HERMES

pytestmark = pytest.mark.slow

only_openclaw = pytest.mark.parametrize("gateway", ["openclaw"], indirect=True)
LIVE = {"ok": True, "status": "live"}


def openclaw_row(home, **fields):
    scope, install = openclaw_install.load_install(scope_of(home, **fields), home / ".openclaw", "")
    return judged("units", read_openclaw(scope, install).readings)["openclaw gateway"]


def hermes_row(home, config="", **fields):
    scope = scope_of(home, config, **fields)
    install = hermes_install.load_install(scope, home / ".hermes", "default")
    return judged("units", read_hermes(scope, install).readings)["hermes gateway"]


def look(gateway):
    return (openclaw_row if gateway.name == "openclaw" else hermes_row)(gateway.home)


def test_a_killed_gateway_is_down_while_its_files_say_running(gateway):
    assert look(gateway).state == "stopped"
    process = gateway.start()
    assert (look(gateway).state, look(gateway).facts["pid"]) == ("running", process.pid)
    process.kill()
    process.wait()
    assert (look(gateway).state, look(gateway).says) == ("down", "running")

    done = gateway.restart()
    assert done.returncode == 0, done.stdout
    assert look(gateway).facts["pid"] == gateway.starts[1][0]


def test_a_frozen_gateway_is_down_and_comes_back_with_the_environment_it_had(gateway):
    process = gateway.start()
    process.send_signal(signal.SIGSTOP)
    done = gateway.restart()
    assert done.returncode == 0 and "before  down" in done.stdout, done.stdout
    assert process.poll() is not None
    assert [key for _, key in gateway.starts] == ["from-its-shell"] * 2


@only_openclaw
def test_a_gateway_that_cannot_start_is_no_effect(gateway):
    (gateway.folder / "broken").touch()
    done = gateway.restart()
    assert done.returncode == 2 and "did not come up: exit status 1" in done.stdout, done.stdout


def test_a_restart_on_a_copy_never_reaches_the_live_gateway(gateway, tmp_path):
    process = gateway.start()
    copy = tmp_path / "copy"
    shutil.copytree(gateway.folder, copy / gateway.folder.name)
    assert gateway.restart("--home", copy).returncode == 3
    assert gateway.restart(env={"HOME": str(copy)}).returncode == 3
    assert process.poll() is None and len(gateway.program.calls) == 1


@pytest.mark.rig("with-systemd")
def test_a_gateway_that_systemd_runs_points_to_its_unit_and_is_restarted_there(gateway):
    home = gateway.home
    manager = Manager(home, config="agent_words = []")
    command = f"ExecStart={gateway.program.path} gateway run; Environment=HOME={home.path}"
    unit = f"{gateway.name}-gateway.service"
    manager.start(**{f"{gateway.name}_gateway": command})
    eventually(lambda: gateway.starts)
    assert gateway.restart().returncode == 0
    assert int(manager.get(unit, "MainPID")) == gateway.starts[1][0]

    manager.ctl("kill", "--signal=KILL", unit)
    manager.wait(unit, "ActiveState", "failed".__eq__)
    down = gateway.row()
    assert (down["state"], down["cause"]) == ("down", f"units/systemd/user/{unit}")

    (home / ".config/systemd").symlink_to(manager.folder.parent)
    assert gateway.restart().returncode == 0
    assert int(manager.get(unit, "MainPID")) == gateway.starts[2][0]


@pytest.mark.parametrize(
    ("routes", "state"),
    [
        ({"/healthz": LIVE, "/startupz": {"status": "started"}}, "running"),
        ({"/healthz": LIVE, "/startupz": "<html>"}, "running"),
        ({"/healthz": LIVE, "/startupz": (503, {"status": "starting"})}, "starting"),
        ({"/healthz": "<html>"}, "down"),
        ({"/healthz": (502, "Bad Gateway")}, "down"),
    ],
)
def test_the_body_of_the_reply_decides_also_in_a_container(home, routes, state):
    home.write(".openclaw/openclaw.json", {"channels": {"telegram": {}}})
    home.write(".openclaw/tmp/openclaw-1000/gateway.state.lock", {"pid": 7, "port": 18789})
    with http_server(routes) as server:
        assert openclaw_row(home, foreign=True, gateway_url=server.url).state == state


@only_openclaw
def test_a_stopped_gateway_is_down_only_if_something_needs_it(gateway):
    home = gateway.home
    job = {"id": "a", "schedule": {"kind": "every"}, "payload": {"kind": "agentTurn"}}
    home.write(".openclaw/cron/jobs.json", {"jobs": [job | {"enabled": False}]})
    assert openclaw_row(home).state == "stopped"
    home.write(".openclaw/cron/jobs.json", {"jobs": [job | {"state": {"nextRunAtMs": 1e12}}]})
    checked = home.check("--only", "units,jobs")
    assert checked.row(id=gateway.id)["really"].startswith("It is needed for 1 enabled job, but")
    assert checked.row(state="overdue")["cause"] == gateway.id
    assert openclaw_row(home, foreign=True).state == "unwatched"
    assert openclaw_row(home, foreign=True, command_prefix=("true",)).state == "unwatched"


@pytest.mark.parametrize(
    ("age", "primary", "state"),
    [(5, False, "running"), (900, False, "down"), (900, True, "unwatched")],
)
def test_a_hermes_volume_is_judged_by_its_heartbeat_and_not_its_pid(home, age, primary, state):
    beat = datetime.fromtimestamp(time.time() - age, UTC).isoformat()
    home.write(".hermes/config.yaml", "")
    home.write(".hermes/gateway_state.json", {"pid": 2**22, "gateway_state": "running"})
    home.write(".hermes/state/gateway.heartbeat", {"pid": 2**22, "updated_at": beat})
    assert hermes_row(home, foreign=True, primary=primary).state == state


@pytest.mark.parametrize("gateway", ["hermes"], indirect=True)
def test_a_live_hermes_process_whose_heartbeat_has_stopped_is_down(gateway):
    gateway.start()
    gateway.home.write(".hermes/state/gateway.heartbeat", {"updated_at": "2020-01-01T00:00Z"})
    assert hermes_row(gateway.home).state == "starting"
    assert hermes_row(gateway.home, "[units]\ngateway_start = 0").state == "down"


def test_a_reused_pid_is_no_hermes_gateway(home):
    home.write(".hermes/config.yaml", "")
    record = {"pid": os.getpid(), "start_time": 1, "gateway_state": "running"}
    home.write(".hermes/gateway_state.json", record)
    assert hermes_row(home).state == "down"


def test_the_captured_hermes_gateway_is_down_and_saved_files_have_no_gateway(capture):
    home = capture("hermes-0.19.0")
    assert (hermes_row(home).state, hermes_row(home).says) == ("down", "running")
    assert not home.check("--only", "units").rows()


@pytest.mark.parametrize("gateway", ["hermes"], indirect=True)
def test_root_restarts_a_gateway_as_its_owner(gateway):
    need_another_user()
    nobody = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as folder:
        gateway.home = theirs = Home(Path(folder))
        shutil.copytree(gateway.folder, theirs / ".hermes")
        command = program(theirs, "hermes", HERMES).path
        subprocess.run(["chown", "-R", "nobody", folder], check=True)
        env = {"HOME": folder, "PATH": f"{command.parent}:{os.environ['PATH']}"}
        first = subprocess.Popen([command, "gateway"], env=env, user=nobody.pw_uid, cwd="/")
        gateway.children.append(first)
        eventually(lambda: gateway.starts)

        done = gateway.restart("--home", folder, env={"PATH": env["PATH"]})

        second = psutil.Process(gateway.starts[-1][0])
        owner = second.uids().real
        second.kill()
        assert (done.returncode, owner) == (0, nobody.pw_uid), done.stdout
        assert second.pid != first.pid
        assert not [path for path in theirs.path.rglob("*") if path.lstat().st_uid == 0]
