"""Services under a real systemd, through each back end."""

import os
import signal
import subprocess
import sys

import pytest

from notgreen.engine import monitor
from tests.support import eventually
from tests.support.live import plan_for, row, running, until
from tests.support.systemd import Manager, both_backends, by_name, states

pytestmark = pytest.mark.rig("with-systemd")
ALWAYS = "Restart=always; RestartSec=2"
UNLIMITED = "[Unit]; StartLimitIntervalSec=0"


@both_backends
def test_every_kind_of_service_gets_its_state(home, backend):
    config = '[[unit]]\nname = "nowhere"\n[[unit]]\nname = "wanted"\nmust_run = true'
    manager = Manager(home, backend, config)
    # journald files a line under its unit only if the writer still lives when it is read.
    crash = "echo 'Error: no token' >&2; journalctl --sync; exit 3"
    script = home.write("my tools/crash.sh", crash)
    manager.write(
        "service",
        misspelt="ExecStrat=/bin/true",
        at_rest="ExecStart=/bin/sh /gone/never-started.sh",
        wanted="ExecStart=/bin/sleep 600",
    )
    manager.start(
        no_script=f"ExecStart=/bin/sh /gone/fixer.sh; {ALWAYS}",
        no_folder=f"ExecStart=/bin/sleep 600; WorkingDirectory=/gone; {ALWAYS}",
        no_binary=f"ExecStart=/gone/server; {ALWAYS}",
        clean_exit=f"ExecStart=/bin/true; {ALWAYS}",
        blank_in_path=f'ExecStart=/bin/sh "{script}"; {ALWAYS}',
        slow_crash='ExecStart=/bin/sh -c "sleep 3 && exit 1"; Restart=always',
        gave_up="ExecStart=/bin/false; Restart=always",
        ignored="Type=oneshot; ExecStart=-/bin/false",
        poller="ExecStart=/bin/true; Restart=always; RestartSec=300",
        # A manager forgets the exit status of a finished unit that no other refers to.
        healthy=f"ExecStart=/bin/sleep 600; {ALWAYS}; [Unit]; Wants=ignored.service",
        fell_once="ExecStart=/bin/sleep 600; Restart=always",
        hermes_gateway="ExecStart=/bin/sleep 600",
        notgreen_watch="ExecStart=/bin/sleep 600",
        **{"ab" * 32: "ExecStart=/bin/false"},  # as Podman names a container's health check
    )
    manager.wait("fell-once", "SubState", "running".__eq__)
    manager.ctl("kill", "--signal=KILL", "fell-once")
    manager.wait("slow-crash", "NRestarts", lambda count: int(count) >= 3)
    assert "no-script" not in manager.ctl("--failed")

    checked = home.check("--only", "units")
    rows = by_name(checked, "units")
    assert checked.source("systemd/user")["detail"] == f"through {backend}"
    assert states(rows) == {
        **dict.fromkeys(["no-script", "no-folder", "no-binary"], "ghost"),
        **dict.fromkeys(["clean-exit", "blank-in-path", "slow-crash"], "crash-loop"),
        **dict.fromkeys(["gave-up", "misspelt", "nowhere"], "failed"),
        **dict.fromkeys(["healthy", "dbus"], "running"),
        "wanted": "down",
        **dict.fromkeys(["hermes-gateway", "notgreen-watch"], "no-linger"),
        "ignored": "ignored-exit",
        "poller": "poller",
        "fell-once": "restarted",
        "at-rest": "stopped",
    }
    missing = [
        rows[f"no-{what}"]["facts"]["missing_path"] for what in ("script", "folder", "binary")
    ]
    assert missing == ["/gone/fixer.sh", "/gone", "/gone/server"]
    assert rows["no-script"]["facts"]["restarts"] >= 3
    assert rows["no-script"]["facts"]["restarts_per_hour"] > 0
    assert rows["blank-in-path"]["quote"] == "Error: no token"
    assert rows["gave-up"]["really"] == (
        "It failed (exit status 1), and systemd gave up after 5 restarts."
    )
    assert checked.status == 2


@both_backends
async def test_a_restart_a_frozen_manager_and_a_reexec_all_show(home, backend):
    manager = Manager(home, backend, 'every = "2s"\n[refresh]\npoll = "1h"\ndeadline = "1s"')
    manager.start(api="ExecStart=/bin/sleep 600; Restart=always")
    async with running(plan_for("--only", "units")) as box:

        def api(**fields):
            return row(box, subject="api.service", **fields)

        await until(lambda: api(state="running"))
        manager.ctl("kill", "--signal=KILL", "api")
        await until(lambda: api(state="restarted"))

        os.kill(manager.pid, signal.SIGSTOP)
        try:
            assert (await until(lambda: api(state="unknown"))).as_of
        finally:
            os.kill(manager.pid, signal.SIGCONT)
        assert (await until(lambda: api(state="restarted"))).as_of is None

        manager.ctl("daemon-reexec")
        manager.start(late="ExecStart=/gone/late")
        await until(lambda: row(box, subject="late.service", state="ghost"))


@both_backends
def test_a_frozen_manager_is_unknown_and_a_bare_ssh_login_finds_a_live_one(
    home, backend, monkeypatch
):
    manager = Manager(home, backend, '[refresh]\ndeadline = "1s"')
    os.kill(manager.pid, signal.SIGSTOP)
    try:
        frozen = home.check("--only", "units")
    finally:
        os.kill(manager.pid, signal.SIGCONT)
    assert (frozen.status, frozen.source("systemd/user")["state"]) == (3, "timed-out")

    Manager(home, backend)
    monkeypatch.delenv("XDG_RUNTIME_DIR")
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
    assert states(by_name(home.check("--only", "units"), "units")) == {"dbus": "running"}


@both_backends
def test_the_system_manager_is_read_over_its_bus(home, backend):
    manager = Manager(home, backend, 'managers = ["system"]')
    manager.start(broken="ExecStart=/gone/server")
    manager.wait("broken", "ActiveState", "failed".__eq__)
    bus = {"DBUS_SYSTEM_BUS_ADDRESS": os.environ["DBUS_SESSION_BUS_ADDRESS"]}
    ghost = home.check("--only", "units", env=bus).row(state="ghost")
    assert ghost["id"] == "units/systemd/system/broken.service"
    assert ghost["evidence"]["snippet"] == "sudo systemctl disable --now broken.service"


@pytest.mark.rig("with-systemd -u")
def test_a_system_unit_is_not_touched_without_root(home, monkeypatch):
    manager = Manager(home, config='managers = ["system"]')
    manager.start(broken=f"ExecStart=/gone/server; {ALWAYS}")
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", os.environ["DBUS_SESSION_BUS_ADDRESS"])
    done = home.run("fix", "units/systemd/system/broken.service", "disable", "--yes")
    assert done.returncode == 3 and "sudo systemctl disable --now broken.service" in done.stdout
    assert manager.ctl("is-active", "broken") == "activating"


@pytest.mark.rig("dead-mount", "with-systemd")
def test_a_script_on_a_hung_mount_holds_up_no_other_unit(home):
    manager, mounts = Manager(home, config='[refresh]\ndeadline = "1s"'), os.environ["MOUNTS"]
    fails = "ExecStartPre=/bin/false; ExecStart=/bin/sh"
    manager.start(hung=f"{fails} {mounts}/hung/run.sh", gone=f"{fails} {mounts}/ok/run.sh")
    for unit in ("hung", "gone"):
        manager.wait(unit, "ActiveState", "failed".__eq__)
    rows = by_name(home.check("--only", "units"), "units")
    assert states(rows) == {"hung": "failed", "gone": "ghost", "dbus": "running"}


def fix(home, unit, name):
    done = home.run("fix", f"units/systemd/user/{unit}.service", name, "--yes")
    return done.returncode, done.stdout + done.stderr


def test_a_restart_has_no_effect_until_the_cause_is_mended(home):
    manager = Manager(home, config='just_started = "1s"')
    script = home / "server.sh"
    manager.start(
        looper=f"ExecStart=/bin/sh {script}; Restart=always; RestartSec=300ms; {UNLIMITED}",
        gave_up=f"ExecStart=/bin/sh {script}; Restart=always",
        bystander=f"ExecStart=/bin/false; Restart=always; RestartSec=300ms; {UNLIMITED}",
    )
    manager.wait("looper", "NRestarts", lambda count: int(count) >= 3)
    manager.wait("gave-up", "ActiveState", "failed".__eq__)
    status, said = fix(home, "looper", "restart")
    assert status == 2 and "NO EFFECT" in said, said

    script.write_text("exec sleep 600")
    falls = int(manager.get("bystander", "NRestarts"))
    for unit in ("looper", "gave-up"):
        status, said = fix(home, unit, "restart")
        assert (status, manager.get(unit, "SubState")) == (0, "running"), said
    assert int(manager.get("bystander", "NRestarts")) > falls


def test_disable_ends_a_ghost_for_good_and_is_not_offered_for_a_healthy_unit(home):
    manager = Manager(home)
    enabled = "[Install]; WantedBy=default.target"
    ghost = f"ExecStart=/gone/server; {ALWAYS}; {enabled}"
    names = manager.write("service", ghost=ghost, api=f"ExecStart=/bin/sleep 600; {enabled}")
    manager.ctl("enable", "--now", *names)

    status, said = fix(home, "ghost", "disable")
    assert status == 0 and "systemctl --user enable --now ghost.service" in said, said
    assert (manager.ctl("is-enabled", "ghost"), manager.ctl("is-active", "ghost")) == (
        "disabled",
        "inactive",
    )
    assert fix(home, "api", "disable")[0] == 3
    assert manager.ctl("is-active", "api") == "active"


@both_backends
def test_starting_stopped_on_request_and_crashed_are_told_apart(home, backend):
    manager = Manager(home, backend)
    script = home.write("run.py", EXITS_1_ON_A_SIGNAL)
    plain = f"ExecStart={sys.executable} {script} %n"
    units = {"asked": plain, "fell": plain, "deaf": f"{plain}; TimeoutStopSec=1; KillSignal=CONT"}
    units |= {f"notify_{name}": f"{plain}; Type=notify" for name in ("asked", "fell")}
    manager.start(
        **units,
        never_ready="ExecStart=/bin/sleep 600; Type=notify",
        at_work="ExecStart=/bin/sleep 600; Type=oneshot",
    )
    eventually(lambda: len(list(home.path.glob("*.service"))) == len(units))
    manager.ctl("kill", "--signal=USR1", "fell", "notify-fell")
    manager.ctl("stop", "asked", "deaf", "notify-asked")
    for name in units:
        manager.wait(name.replace("_", "-"), "ActiveState", "failed".__eq__)
    subprocess.run(["journalctl", "--sync"], check=True)

    rows = by_name(home.check("--only", "units"), "units")

    assert states(rows) == {
        **dict.fromkeys(["asked", "deaf", "notify-asked"], "stopped"),
        **dict.fromkeys(["fell", "notify-fell"], "failed"),
        **dict.fromkeys(["at-work", "dbus"], "running"),
        "never-ready": "starting",
    }
    assert rows["asked"]["really"].startswith("It was stopped on request at ")
    assert (rows["asked"]["quote"], rows["never-ready"]["verdict"]) == ("", "note")


EXITS_1_ON_A_SIGNAL = """
import os, pathlib, signal, socket, sys
def tell(what):
    if address := os.environ.get("NOTIFY_SOCKET"):
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(what, address)
signal.pthread_sigmask(signal.SIG_BLOCK, ending := {signal.SIGTERM, signal.SIGUSR1})
print("Error: a harmless line at start-up", flush=True)
tell(b"READY=1")
pathlib.Path(__file__).with_name(sys.argv[1]).touch()
signal.sigwait(ending)
tell(b"STOPPING=1")
sys.exit(1)
"""


async def test_an_open_console_sees_a_loop_end_with_no_poll(home, monkeypatch):
    monkeypatch.setattr(monitor, "CLOCK_SECONDS", 3600)
    manager = Manager(home, "systemctl", 'just_started = 2\nevery = "1h"\n[refresh]\npoll = "1h"')
    script = home.write("server.sh", "exit 1")
    manager.start(api=f"ExecStart=/bin/sh {script}; Restart=always; RestartSec=300ms; {UNLIMITED}")
    async with running(plan_for("--only", "units")) as box:
        await until(lambda: (found := row(box, state="crash-loop")) and found.facts["restarts"] > 3)
        script.write_text("exec sleep 600")
        await until(lambda: row(box, subject="api.service", state="restarted"))
