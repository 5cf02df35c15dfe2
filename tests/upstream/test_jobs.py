"""Repair, run and the gateways' restart, against the real programs."""

import json
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest

from tests.support import Checked
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import end, wait_for


def row(rig, pane, subject):
    checked = rig.run("notgreen", "check", "--json", "--only", pane, check=False)
    return Checked(json.loads(checked.stdout)).row(subject=subject)


def fix(rig, finding, *arguments, home=None):
    command = ["env", f"HOME={home or rig.home}", "notgreen", "fix", finding["id"], *arguments]
    done = rig.run(*command, "--yes", check=False, timeout=600)
    print(done.stdout, done.stderr)
    return done.returncode


@contextmanager
def ending_what_a_fix_starts(rig, subject):
    """Such a gateway is detached, so the rig does not know its pid."""
    try:
        yield
    finally:
        if pid := row(rig, "units", subject)["facts"]["pid"]:
            end([psutil.Process(pid)])


@pytest.fixture(params=["2026.9.6", "2026.7.1"])
def claw(request, tmp_path_factory, model_server):
    """A private gateway, since these tests stop it."""
    with OpenClaw(tmp_path_factory.mktemp("claw"), model_server, request.param) as rig:
        yield rig.start()


def aim_at_main(claw, name):
    """The API refuses this shape, so it is planted as an import or a hand edit leaves it."""
    with closing(sqlite3.connect(claw.state_dir / "state/openclaw.sqlite")) as state, state:
        aimed = "json_remove(json_set(job_json, '$.sessionTarget', 'main'), '$.delivery')"
        state.execute(f"UPDATE cron_jobs SET job_json = {aimed} WHERE name = ?", [name])
        if claw.version == "2026.7.1":
            flat = "session_target = 'main', delivery_mode = NULL"
            state.execute(f"UPDATE cron_jobs SET {flat} WHERE name = ?", [name])


def test_a_dead_gateway_is_restarted_and_a_wrong_payload_repaired_and_run(
    claw, model_server, tmp_path
):
    added = ("--every", "1d", "--session", "isolated", "--no-deliver", "--message", "count herons")
    claw.cli("cron", "add", "--name", "census", *added)
    gateway = row(claw, "units", "openclaw gateway")
    assert gateway["state"] == "running"
    assert row(claw, "jobs", "census")["state"] == "not-due"

    copy = tmp_path / "copy"
    in_flux = shutil.ignore_patterns("cache", ".staging*")
    shutil.copytree(claw.state_dir, copy / ".openclaw", symlinks=True, ignore=in_flux)
    for finding, name in ((gateway, "restart"), (row(claw, "jobs", "census"), "run")):
        assert fix(claw, finding, name, "--home", copy) == 3
        assert fix(claw, finding, name, home=copy) == 3

    psutil.Process(gateway["facts"]["pid"]).kill()
    claw.stop()
    down = row(claw, "units", "openclaw gateway")
    assert (down["state"], down["says"]) == ("down", "running")
    aim_at_main(claw, "census")

    with ending_what_a_fix_starts(claw, "openclaw gateway"):
        assert fix(claw, gateway, "restart") == 0
        job = row(claw, "jobs", "census")
        assert job["state"] == "broken"
        claw.cli("cron", "run", job["facts"]["job_id"], check=False)
        assert row(claw, "jobs", "census")["state"] == "never-ran"
        assert fix(claw, job, "repair") == 3  # it asks where the result is to go
        assert fix(claw, job, "repair", "--no-deliver") == 0

        model_server.chat_status = 400
        assert fix(claw, job, "run") == 2
        assert row(claw, "jobs", "census")["state"] == "failing"
        model_server.reset()
        assert fix(claw, job, "run") == 0
        assert "count herons" in json.dumps(model_server.chats)
        assert row(claw, "jobs", "census")["state"] == "ok"

        first = row(claw, "units", "openclaw gateway")["facts"]["pid"]
        psutil.Process(first).suspend()
        assert row(claw, "units", "openclaw gateway")["state"] == "down"
        assert fix(claw, gateway, "restart") == 0
        assert row(claw, "units", "openclaw gateway")["facts"]["pid"] not in (None, first)


def test_a_failing_hermes_job_is_run_until_its_script_is_mended(hermes):
    script = hermes.state_dir / "scripts/report.py"
    script.parent.mkdir()
    script.write_text("raise SystemExit(3)")
    hermes.cli(
        "cron", "create", "0 3 * * *", "--name", "report", "--script", "report.py", "--no-agent"
    )
    job = row(hermes, "jobs", "report")
    assert job["state"] == "not-due"

    assert fix(hermes, job, "run") == 2
    assert row(hermes, "jobs", "report")["facts"]["error_streak"] == 1
    script.write_text("print('12 herons')")
    assert fix(hermes, job, "run") == 0
    assert row(hermes, "jobs", "report")["facts"]["executed"] == 2


def test_a_killed_hermes_gateway_says_running_and_is_restarted(hermes, tmp_path):
    hermes.start()
    wait_for(lambda: row(hermes, "units", "hermes gateway")["state"] == "running", "a heartbeat")
    gateway = row(hermes, "units", "hermes gateway")
    shutil.copytree(hermes.state_dir, tmp_path / "copy/.hermes", symlinks=True)
    assert fix(hermes, gateway, "restart", home=tmp_path / "copy") == 3

    hermes.process.send_signal(signal.SIGKILL)
    hermes.process.wait()
    down = row(hermes, "units", "hermes gateway")
    assert (down["state"], down["says"]) == ("down", "running")

    with ending_what_a_fix_starts(hermes, "hermes gateway"):
        assert fix(hermes, gateway, "restart") == 0
        first = row(hermes, "units", "hermes gateway")["facts"]["pid"]
        assert fix(hermes, gateway, "restart") == 0
        assert row(hermes, "units", "hermes gateway")["facts"]["pid"] not in (None, first)
