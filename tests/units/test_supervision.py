"""Who starts a gateway, and how it ended."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from notgreen.engine import monitor
from notgreen.readings.launch import Launch
from notgreen.ui.folding import Folded
from tests.support import eventually
from tests.support.live import plan_for, row, running, until
from tests.support.stand_ins import program
from tests.support.systemd import Manager
from tests.units.test_gateways import hermes_row, look, openclaw_row

LAUNCH = Launch(
    program="claw", folder="/h/.claw", folder_variable="CLAW_DIR", profile="", home="/h"
)


@pytest.mark.parametrize(
    ("command", "variables", "expected"),
    [
        ("node /lib/claw/index.js gateway --port 1", {}, True),
        ("python -m claw_cli.main gateway run", {"HOME": "/x", "CLAW_DIR": "/h/.claw/"}, True),
        ("claw -p default gateway", {}, True),
        ("claw gateway run", {"HOME": "/other"}, False),
        ("claw gateway run", {"CLAW_DIR": "/h/.claw-2"}, False),
        ("claw gateway run", {"CLAW_PROFILE": "work"}, False),
        ("claw --profile=work gateway run", {}, False),
        ("env CLAW_DIR=/x claw gateway run", {}, False),
        ("claw gateway restart", {}, False),
        ("/usr/bin/podman run claw gateway", {}, False),
        ("api gateway run", {}, False),
    ],
)
def test_only_a_command_for_this_very_gateway_starts_it(command, variables, expected):
    assert LAUNCH.is_made_by(command.split(), {"HOME": "/h"} | variables) is expected


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def boots(home, *rows):
    """Each is seconds ago, an outcome and a reason."""
    home.write(
        ".openclaw/openclaw.json", {"gateway": {"port": free_port()}, "channels": {"irc": {}}}
    )
    (home / ".openclaw/state").mkdir()
    with closing(sqlite3.connect(home / ".openclaw/state/openclaw.sqlite")) as db, db:
        columns = "pid, started_at_ms, completed_at_ms, outcome, reason"
        db.execute(f"CREATE TABLE gateway_boot_lifecycle({columns})")
        for ago, outcome, reason in rows:
            at = int((time.time() - ago) * 1000)
            values = 2**22, at, outcome and at + 500, outcome, reason
            db.execute("INSERT INTO gateway_boot_lifecycle VALUES (?, ?, ?, ?, ?)", values)


BAD = "startup_failed", 'Unrecognized key: "evry"\nRun "openclaw doctor --fix" to repair.'


@pytest.mark.parametrize(
    ("rows", "state", "really"),
    [
        ([(9, "clean_stop", "stop (SIGTERM)")], "down", "It was stopped on request at"),
        ([(9, None, None)], "down", "It crashed or was killed"),
        ([(9, *BAD)], "down", "Its last start failed"),
        ([(ago, *BAD) for ago in (31, 21, 11, 1)], "crash-loop", "It keeps crashing: 4 starts"),
        ([(ago, "clean_stop", "") for ago in (31, 21, 11, 1)], "down", "It was stopped on request"),
    ],
)
def test_openclaws_own_record_says_how_it_ended(home, rows, state, really):
    boots(home, *rows)
    found = openclaw_row(home)
    assert (found.state, found.really[: len(really)]) == (state, really)
    assert found.quote == ('Unrecognized key: "evry"' if rows[0][1] == BAD[0] else "")


def test_hermes_says_running_after_a_stop_and_only_its_marker_tells(home):
    home.write(".hermes/config.yaml", "")
    home.write(".hermes/gateway_state.json", {"gateway_state": "running"})
    assert "crashed" in hermes_row(home).really
    home.write(".hermes/.clean_shutdown", "")
    assert (hermes_row(home).state, "on request" in hermes_row(home).really) == ("stopped", True)
    home.write(".hermes/config.yaml", json.dumps({"platforms": {"irc": {"enabled": True}}}))
    assert hermes_row(home).really.endswith("but is needed for 1 chat channel.")
    home.write(".hermes/gateway_state.json", {"gateway_state": "stopped", "exit_reason": "no irc"})
    assert (hermes_row(home).quote, hermes_row(home).facts["stopped_at"]) == ("no irc", None)


def test_a_gateway_that_has_written_nothing_yet_is_starting(gateway):
    slow = program(gateway.home, gateway.name, "import time; time.sleep(300)")
    for home, state in (("/elsewhere", "stopped"), (str(gateway.home.path), "starting")):
        env = os.environ | {"HOME": home}
        gateway.children.append(subprocess.Popen([slow.path, "gateway", "run"], env=env))
        eventually(lambda: len(slow.calls) == len(gateway.children))
        assert look(gateway).state == state
    assert look(gateway).verdict == "note"


@pytest.mark.slow
async def test_an_open_console_sees_a_kill_and_a_start_with_no_poll(gateway, monkeypatch):
    monkeypatch.setattr(monitor, "CLOCK_SECONDS", 3600)
    gateway.home.configure('[units]\nevery = "1h"\n[refresh]\npoll = "1h"')
    process = gateway.start()
    async with running(plan_for("--only", "units")) as box:
        await until(lambda: row(box, id=gateway.id, state="running"))
        process.kill()
        await until(lambda: row(box, id=gateway.id, state="down"))
        gateway.start()
        await until(lambda: row(box, id=gateway.id, state="running"))


def unit_for(gateway, more=""):
    command = f"ExecStart={gateway.program.path} gateway run; Environment=HOME={gateway.home.path}"
    return f"{command}; Restart=always; RestartSec=1; {more}; [Unit]; StartLimitIntervalSec=0"


def on_screen(box):
    rows = Folded(box.report).report.findings
    return [each for each in rows if each.subject != "dbus.service"]


@pytest.mark.rig("with-systemd")
async def test_a_gateway_in_a_unit_of_any_name_is_one_row_with_that_units_log(gateway):
    manager = Manager(gateway.home, config="agent_words = []")
    manager.start(my_bot=unit_for(gateway, "ExecStartPre=/bin/true"))
    eventually(lambda: gateway.starts)
    async with running(plan_for("--only", "units")) as box:
        await until(lambda: row(box, id=gateway.id, state="running"))
        (shown,) = on_screen(box)
        assert (shown.id, shown.facts["restarts"]) == (gateway.id, 0)
        assert shown.facts["memory_bytes"] > 0
        assert "Started my-bot.service" in " ".join(await box.logs(shown))


@pytest.mark.rig("with-systemd")
@pytest.mark.parametrize("backend", ["pystemd", "systemctl"])
def test_two_units_for_one_gateway_are_doubled_and_one_for_another_home_is_not(gateway, backend):
    manager = Manager(gateway.home, backend, "agent_words = []")
    manager.start(first=unit_for(gateway))
    eventually(lambda: gateway.starts)
    manager.start(other=unit_for(gateway, "Environment=HOME=/gone"))
    assert gateway.row()["state"] == "running"

    manager.start(second=unit_for(gateway))
    manager.wait("second", "NRestarts", lambda count: int(count) >= 3)
    checked = gateway.home.check("--only", "units")
    found = checked.row(id=gateway.id)
    assert found["state"] == "doubled"
    assert found["really"] == "Two units start it: first (user) and second (user)."
    assert found["evidence"]["snippet"] == "systemctl --user disable --now second.service"
    assert checked.row(subject="second.service")["cause"] == gateway.id
    manager.ctl("stop", "first", "second", "other")


@pytest.mark.rig("with-systemd")
def test_a_gateway_run_by_hand_is_doubled_only_while_its_unit_tries_too(gateway):
    manager, name = Manager(gateway.home, config="agent_words = []"), f"{gateway.name}-gateway"
    manager.write("service", **{name: unit_for(gateway)})
    process = gateway.start()
    assert (gateway.row()["state"], gateway.row()["facts"]["run_by"]) == ("running", None)
    manager.ctl("start", name)
    assert gateway.row()["really"] == f"It was started by hand, and {name} (user) starts it too."
    process.send_signal(signal.SIGKILL)
    eventually(lambda: len(gateway.starts) == 2)
    assert "doubled" not in json.dumps(gateway.row()["facts"]) + gateway.row()["state"]
    manager.ctl("stop", name)
