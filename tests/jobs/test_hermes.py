"""Hermes's jobs, in the cases that the captured home does not hold."""

import os
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from notgreen.config.jobs import Jobs
from notgreen.demo import jobs as demo
from notgreen.demo.stage import Stage
from notgreen.rules.jobs.hollow import is_placeholder
from notgreen.systems.hermes.install import load_install
from notgreen.systems.hermes.jobs.reading import read_jobs
from tests.support.in_process import judged, scope_of, states_of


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
