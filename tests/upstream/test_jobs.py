"""Jobs, their fixes and the gateways' restart, against the real programs."""

import json
import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from tests.support import Checked
from tests.upstream import telegram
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


def test_a_failing_hermes_job_is_run_until_its_script_is_fixed(hermes):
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


@pytest.mark.parametrize("version", ["2026.9.6", "2026.7.1"])
def test_openclaw_runs_are_judged_by_their_answers_and_downtime_is_no_missed_run(
    tmp_path, model_server, version
):
    def outcome(name, *options):
        claw.cli("cron", "add", "--name", name, "--every", "1d", "--message", "go", *options)
        fix(claw, row(claw, "jobs", name), "run")
        return row(claw, "jobs,chats,models", name)

    person = telegram.PEOPLE[0]
    told = ("--session", "isolated", "--announce", "--channel", "telegram", "--to", person)
    untold = ("--session", "isolated", "--no-deliver")
    with telegram.Telegram() as chat, OpenClaw(tmp_path, model_server, version) as claw:
        claw.use_telegram(chat).start()
        healthy = outcome("healthy", *told, "--model", "mock/m2")
        assert (healthy["state"], healthy["facts"]["model"]) == ("ok", "mock/m2")
        assert chat.replies(person)
        model_server.reply = "NO_REPLY"
        assert outcome("silent", *told)["state"] == "ok"
        model_server.reply = ""
        assert outcome("empty", *untold)["state"] in ("hollow", "failing")
        model_server.reply, chat.fault = "pong", "revoked"
        wait_for(lambda: row(claw, "chats", "telegram")["verdict"] == "fail", "a refused token")
        assert outcome("unsent", *told)["cause"] == row(claw, "chats", "telegram")["id"]
        model_server.chat_status, chat.fault = 500, ""
        assert "HTTP 500 from the model server" in outcome("refused", *untold)["really"]
        model_server.reset()

        claw.cli("cron", "add", "--name", "often", "--every", "5m", "--message", "go", *untold)
        claw.stop()
        left = switch_off_for_two_days(claw, "often") | {"id": "left", "name": "left"}
        (claw.state_dir / "cron").mkdir(exist_ok=True)
        assert row(claw, "jobs", "often")["state"] == "overdue"
        claw.start()
        due = lambda: datetime.fromisoformat(row(claw, "jobs", "often")["facts"]["next_run"])  # noqa: E731
        wait_for(lambda: due() > datetime.now(UTC), "the late run to be planned")
        assert row(claw, "jobs", "often")["state"] in ("not-due", "ok")

        (claw.state_dir / "cron/jobs.json").write_text(json.dumps({"version": 1, "jobs": [left]}))
        assert row(claw, "jobs", "left")["really"].startswith("It will never run")
        # On 2026.7.1 this command imports the file, but the running gateway does not load it.
        assert "left" not in [job["name"] for job in claw.call("cron.list")["jobs"]]
        assert row(claw, "jobs", "left")["state"] == "broken"


def switch_off_for_two_days(claw, name):
    """Moves a job that has not run into the past, and returns it."""
    then = int(time.time() - 2 * 86400) * 1000
    with closing(sqlite3.connect(claw.state_dir / "state/openclaw.sqlite")) as state, state:
        query = "SELECT job_json, state_json FROM cron_jobs WHERE name = ?"
        job, times = map(json.loads, state.execute(query, [name]).fetchone())
        job["createdAtMs"] = job["schedule"]["anchorMs"] = then
        times |= {"nextRunAtMs": then + 300_000, "scheduleActivatedAtMs": then}
        cells = {"job_json": json.dumps(job), "state_json": json.dumps(times)}
        if claw.version == "2026.7.1":
            cells |= {"next_run_at_ms": then + 300_000, "anchor_ms": then, "created_at_ms": then}
        for column, value in (cells | {"updated_at": then}).items():
            state.execute(f"UPDATE cron_jobs SET {column} = ? WHERE name = ?", [value, name])
    return job


def test_hermes_runs_are_judged_by_their_answers(hermes, model_server):
    def outcome(name):
        hermes.cli("cron", "create", "0 3 * * *", "go", "--name", name)
        hermes.cli("cron", "run", name)
        return row(hermes, "jobs,models", name)

    model_server.hang()
    with ThreadPoolExecutor() as pool:
        try:
            first = pool.submit(outcome, "first")
            wait_for(lambda: model_server.chats, "the first run's request")
            assert row(hermes, "jobs", "first")["state"] == "unproven"
        finally:
            model_server.release()
        assert first.result()["state"] == "ok"
    model_server.reply = "[SILENT]"
    assert outcome("silent")["state"] == "ok"
    model_server.reply = ""
    assert outcome("empty")["state"] in ("hollow", "failing")
    model_server.chat_status = 401
    refused = outcome("refused")
    assert "HTTP 401 from the model server" in refused["really"]
    assert refused["cause"].startswith("models/hermes/")


def test_hermes_makes_up_for_downtime_but_not_for_a_lost_run_or_schedule(hermes):
    (hermes.state_dir / "scripts").mkdir()
    (hermes.state_dir / "scripts/count.py").write_text("print(12)")
    for name in ("was-off", "lost", "no-schedule"):
        hermes.cli(
            "cron", "create", "every 5m", "--name", name, "--script", "count.py", "--no-agent"
        )
    path, then = hermes.state_dir / "cron/jobs.json", datetime.now(UTC) - timedelta(days=2)
    store = json.loads(path.read_text())
    for job in store["jobs"]:
        job["created_at"], job["next_run_at"] = then.isoformat(), then.isoformat()
    store["jobs"][2] |= {"schedule": "every 5m", "next_run_at": None}
    path.write_text(json.dumps(store))
    # What a scheduler leaves that dies between moving a job on and starting it.
    hermes.python(f"from cron import jobs; jobs.advance_next_run({store['jobs'][1]['id']!r})")

    hermes.cli("cron", "tick")
    found = {job["name"]: row(hermes, "jobs", job["name"]) for job in store["jobs"]}
    assert {name: (job["state"], job["facts"]["executed"]) for name, job in found.items()} == {
        "was-off": ("ok", 1),
        "lost": ("overdue", 0),
        "no-schedule": ("broken", 0),
    }
