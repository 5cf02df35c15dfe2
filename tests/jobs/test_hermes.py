"""Hermes's jobs, in the cases that the captured home does not hold."""

import os
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from notgreen.config.jobs import Jobs
from notgreen.demo import jobs as demo
from notgreen.demo.stage import Stage
from notgreen.rules.jobs.hollow import is_placeholder
from notgreen.systems.hermes.install import load_install
from notgreen.systems.hermes.jobs.reading import read_jobs
from tests.support.in_process import judged, scope_of, states_of

DAY = 86400


def ago(seconds):
    """Hermes writes times with the offset of its own zone."""
    return datetime.fromtimestamp(time.time() - seconds, ZoneInfo("Asia/Kathmandu")).isoformat()


def job(name, minutes=60, **fields):
    return {
        "id": name,
        "name": name,
        "schedule": {"kind": "interval", "minutes": minutes},
        "next_run_at": ago(-60),
        "last_run_at": ago(3000),
        "last_status": "ok",
        "model_snapshot": "Small-9B",
    } | fields


def read(home):
    scope = scope_of(home)
    return judged(
        "jobs", read_jobs(scope, load_install(scope, home / ".hermes", "default")).readings
    )


def test_each_fault_stands_beside_a_look_alike_that_is_quiet(home):
    home.write(".hermes/config.yaml", "model: {default: small-9b}")
    home.write(".hermes/scripts/there.py", "")
    cases = [
        ("ok", job("fine")),
        ("ok", job("within-half-a-period", next_run_at=ago(1500))),
        ("overdue", job("past-half-a-period", next_run_at=ago(2100))),
        ("overdue", job("past-two-hours", 1440, next_run_at=ago(7500))),
        ("disabled", job("paused", next_run_at=ago(90_000), enabled=False, state="paused")),
        ("broken", job("drifted", model_snapshot="big-27b")),
        ("ok", job("pinned", model_snapshot="big-27b", model="big-27b")),
        ("ok", job("no-agent", model_snapshot="big-27b", no_agent=True)),
        ("broken", job("no-script", script="gone.py")),
        ("ok", job("scripted", script="there.py")),
        ("unknown", job("bad-time", next_run_at="soon")),
        ("unknown", job("new-status", last_status="deferred")),
    ]
    home.write(".hermes/cron/jobs.json", [each for _, each in cases])
    assert states_of(read(home)) == {each["name"]: state for state, each in cases}


@pytest.mark.parametrize(
    ("pid", "state"), [(os.getpid(), "ok"), (2**22 + 1, "stuck")], ids=["up", "gone"]
)
def test_a_killed_run_is_stuck_though_its_job_says_ok(home, pid, state):
    stage = Stage(home.path, time.time())
    demo.plant(stage)
    stage.write_settings()
    job_id = read(home)["nightly-journal"].facts["job_id"]
    with closing(sqlite3.connect(home / ".hermes/cron/executions.db")) as ledger, ledger:
        ledger.execute(
            "INSERT INTO executions VALUES ('x', ?, 'builtin', ?, 'running', ?, NULL, NULL)",
            (job_id, pid, ago(0)),
        )
        ledger.execute("INSERT INTO executions VALUES ('y', 'z', '', 1, 'odd', '', NULL, NULL)")
    assert read(home)["executions.db"].state == "unknown"
    finding = read(home)["nightly-journal"]
    assert (finding.says, finding.state) == ("ok", state)


def test_a_first_run_that_is_still_going_is_not_yet_ok(home):
    demo.plant(Stage(home.path, time.time()))
    home.write(".hermes/cron/jobs.json", [job("first", last_run_at=None, last_status=None)])
    with closing(sqlite3.connect(home / ".hermes/cron/executions.db")) as ledger, ledger:
        ledger.execute(
            "INSERT INTO executions VALUES ('x', 'first', 'builtin', ?, 'running', ?, NULL, NULL)",
            (os.getpid(), ago(0)),
        )
    assert (read(home)["first"].says, read(home)["first"].state) == ("running", "unproven")


@pytest.mark.parametrize(
    ("output", "hollow"),
    [
        ("Syncing...\n✅ Sync complete (placeholder)", True),
        ("Not implemented yet", True),
        ("Replaced the placeholder in README", False),
        ("Filed 3 ticket stubs", False),
    ],
)
def test_a_placeholder_has_to_call_itself_one(output, hollow):
    assert is_placeholder(output, Jobs().placeholders) is hollow


def test_missed_runs_and_schedules_that_give_no_run(home):
    daily = {"kind": "cron", "expr": "30 9 * * * 0"}
    tomorrow = datetime.now(ZoneInfo("Asia/Kathmandu")) + timedelta(days=1)
    morning = tomorrow.replace(hour=9, minute=30, second=0, microsecond=0).isoformat()
    new = {"last_run_at": None, "last_status": None}
    cases = [
        ("overdue", job("dead", 5, last_run_at=ago(2 * DAY))),
        ("overdue", job("never-tried", 5, created_at=ago(2 * DAY), **new)),
        ("overdue", job("daily", schedule=daily, next_run_at=morning, last_run_at=ago(4 * DAY))),
        ("ok", job("daily-alive", schedule=daily, next_run_at=morning, last_run_at=ago(0))),
        ("ok", job("alive", 5, last_run_at=ago(240))),
        ("not-due", job("just-made", 5, created_at=ago(240), **new)),
        ("broken", job("no-next-run", next_run_at=None)),
        ("unproven", job("just-written", next_run_at=None, created_at=ago(9), **new)),
        ("broken", job("no-schedule", schedule=None)),
        ("broken", job("text-schedule", schedule="0 9 * * *", next_run_at=None)),
        ("broken", job("bad-schedule", schedule={"kind": "cron", "expr": "0 25 * * *"})),
    ]
    home.write(".hermes/cron/jobs.json", [each for _, each in cases])
    found = read(home)
    assert states_of(found) == {each["name"]: state for state, each in cases}
    assert found["daily"].facts["schedule"].startswith("every day at 09:30")


def test_a_job_that_was_seen_paused_has_missed_nothing_when_it_is_resumed(home):
    idle = job("sync", 5, last_run_at=ago(2 * DAY))
    home.write(".hermes/cron/jobs.json", [idle | {"enabled": False, "state": "paused"}])
    assert read(home)["sync"].state == "disabled"
    home.write(".hermes/cron/jobs.json", [idle])
    assert read(home)["sync"].state == "ok"


@pytest.mark.parametrize(
    ("answer", "state"),
    [
        ("API call failed after 3 retries: HTTP 500", "failing"),
        ("(No response generated)", "hollow"),
        ("[SILENT]", "ok"),
    ],
)
def test_a_run_recorded_as_ok_is_held_against_its_answer(home, answer, state):
    home.write(".hermes/cron/jobs.json", [job("sync")])
    home.write(".hermes/cron/output/sync/1.md", f"# Cron Job: sync\n\n## Response\n\n{answer}\n")
    assert read(home)["sync"].state == state
