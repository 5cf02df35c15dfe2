"""OpenClaw's jobs, in the cases that no captured home holds."""

import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

from notgreen.demo import jobs as demo
from notgreen.demo.stage import Stage
from notgreen.systems.openclaw.install import load_install
from notgreen.systems.openclaw.jobs.reading import read_jobs
from notgreen.text.wording import local_time
from tests.support.in_process import judged, scope_of, states_of
from tests.support.model_calls import ago, answer
from tests.support.openclaw_home import OpenClawHome, said

NOW = 1_800_000_000
HOUR = 3600
WRONG_SHAPE = 'main job requires payload.kind="systemEvent"'
FAILS = {"text": [], "stopReason": "error", "errorMessage": "HTTP 400"}
USES_TOOL = {"text": [{"type": "toolCall", "id": "c", "name": "exec"}], "stopReason": "toolUse"}


def ms(seconds_ago):
    return (NOW - seconds_ago) * 1000


def job(name, state=None, **fields):
    """Hourly, and last run ten minutes ago."""
    ran = {"nextRunAtMs": ms(600 - HOUR), "lastRunAtMs": ms(600), "lastRunStatus": "ok"}
    return {
        "id": name,
        "name": name,
        "createdAtMs": ms(1000 * HOUR),
        "schedule": {"kind": "every", "everyMs": HOUR * 1000},
        "sessionTarget": "isolated",
        "payload": {"kind": "agentTurn", "message": "go"},
        "state": ran | (state or {}),
    } | fields


def skipped(reason, times=5):
    return {"lastRunStatus": "skipped", "lastError": reason, "consecutiveSkipped": times}


def read(home, now=NOW, config=""):
    scope, install = load_install(scope_of(home, config, now=now), home / ".openclaw", "")
    return judged("jobs", read_jobs(scope, install).readings, now or time.time(), config)


def store(home, *jobs):
    home.write(".openclaw/openclaw.json", {})
    home.write(".openclaw/cron/jobs.json", {"version": 1, "jobs": jobs})


def test_each_fault_stands_beside_a_look_alike_that_is_quiet(home):
    event = {"sessionTarget": "main", "payload": {"kind": "systemEvent", "text": "hi"}}
    gave_up = {"lastRunStatus": "error", "autoDisabled": {"reason": "consecutive-failures"}}
    silent = {"lastDeliveryStatus": "not-delivered"}
    once = {"enabled": False, "schedule": {"kind": "at", "at": "2027-01-01T00:00:00Z"}}
    cases = [
        ("ok", job("fine")),
        ("ok", job("a-little-late", {"nextRunAtMs": ms(60)})),
        ("overdue", job("late", {"nextRunAtMs": ms(HOUR), "lastRunAtMs": ms(2 * HOUR)})),
        ("overdue", job("passed-over", {"lastRunAtMs": ms(5 * HOUR)})),
        ("stuck", job("marked", {"runningAtMs": ms(3 * HOUR)})),
        ("failing", job("gave-up", gave_up, enabled=False)),
        ("disabled", job("switched-off", {"lastRunStatus": "error"}, enabled=False)),
        ("failing", job("one-shot", {"lastRunStatus": "error"}, **once)),
        ("disabled", job("old", {"lastRunStatus": "error", "lastRunAtMs": ms(999 * HOUR)}, **once)),
        ("broken", job("wrong-payload", sessionTarget="main")),
        ("unproven", job("repaired", skipped(WRONG_SHAPE))),
        ("never-ran", job("always-quiet", skipped("quiet-hours"), **event)),
        (
            "resting",
            job("beat", skipped("quiet-hours"), **event | {"payload": {"kind": "heartbeat"}}),
        ),
        ("resting", job("busy-once", skipped("requests-in-flight", 1), **event)),
        ("undelivered", job("unheard", silent)),
        ("ok", job("hushed", silent | {"deliverySuppressionReason": "silent"})),
        ("unknown", job("bad-record", schedule="hourly")),
    ]
    store(home, *(each for _, each in cases))
    assert states_of(read(home)) == {each["name"]: state for state, each in cases}


def test_state_is_read_from_its_own_file_and_leftovers_are_not(home):
    store(home, job("sync", sessionTarget="main") | {"state": {}})
    state = job("sync", skipped(WRONG_SHAPE, 2))["state"]
    home.write(".openclaw/cron/jobs-state.json", {"version": 1, "jobs": {"sync": {"state": state}}})
    runs = [{"action": "finished", "status": "skipped", "runAtMs": ms(at)} for at in (4200, 600)]
    home.write(".openclaw/cron/runs/sync.jsonl", "".join(f"{json.dumps(run)}\n" for run in runs))
    for leftover in ("jobs.json.bak", "jobs.json.migrated"):
        home.write(f".openclaw/cron/{leftover}", {"jobs": [job("leftover")]})
    (only,) = read(home).values()
    assert (
        only.really == "It was skipped both times: its payload is the wrong kind for its session."
    )


def test_a_file_edited_by_hand_is_read_as_openclaw_reads_it(home):
    store(home)
    text = f"\ufeff// mine\r\n{{version: 1, jobs: [{json.dumps(job('résumé 日報'))},],}}\r\n"
    home.write(".openclaw/cron/jobs.json", text)
    assert states_of(read(home)) == {"résumé 日報": "ok"}


@pytest.mark.parametrize(
    ("expression", "last", "now", "upcoming", "state"),
    [
        # 02:30 does not exist on 28 March 2027 in Berlin, and comes twice on 31 October.
        ("30 2 * * *", "03-27T02:30+01", "03-28T12:00+02", "03-29T02:30+02", "ok"),
        ("30 2 * * *", "10-31T02:30+02", "10-31T12:00+01", "11-01T02:30+01", "ok"),
        ("0 9 * * *", "03-28T09:00+02", "03-28T12:00+02", "03-29T09:00+02", "ok"),
        ("0 9 * * *", "10-30T09:00+02", "10-31T08:50+01", "10-31T09:00+01", "ok"),
        ("0 9 * * *", "03-27T09:00+01", "03-28T12:00+02", "03-29T09:00+02", "overdue"),
    ],
)
def test_daylight_saving_makes_no_job_overdue(home, expression, last, now, upcoming, state):
    last, now, upcoming = (
        datetime.fromisoformat(f"2027-{at}").timestamp() for at in (last, now, upcoming)
    )
    times = {"lastRunAtMs": last * 1000, "nextRunAtMs": upcoming * 1000}
    schedule = {"kind": "cron", "expr": expression, "tz": "Europe/Berlin"}
    store(home, job("daily", times, schedule=schedule))
    assert read(home, now)["daily"].state == state


@pytest.fixture
def database(home):
    """The newest store, as the demo plants it."""
    stage = Stage(home.path, time.time())
    demo.plant(stage)
    stage.write_settings()
    with closing(sqlite3.connect(stage.state_database, isolation_level=None)) as connection:
        yield connection


def test_never_is_claimed_only_where_the_history_reaches_back(home, database):
    assert read(home, None)["jira-sync"].really.startswith("It was skipped all 41 times")
    database.execute("UPDATE cron_jobs SET job_json = json_set(job_json, '$.createdAtMs', 1e12)")
    assert read(home, None)["jira-sync"].really.startswith("It was skipped the last 41 times")


@pytest.mark.parametrize(
    ("pid", "state"), [(os.getpid(), "ok"), (2**22 + 1, "stuck")], ids=["up", "gone"]
)
def test_a_run_is_stuck_once_its_process_is_gone(home, database, pid, state):
    database.execute(
        "INSERT INTO cron_run_receipts SELECT 'r', store_key, job_id, 'running', ?, ?, NULL, NULL"
        " FROM cron_jobs WHERE name = 'morning-brief'",
        (pid, int(time.time() * 1000)),
    )
    assert read(home, None)["morning-brief"].state == state


def test_one_spoilt_row_hides_no_other(home, database):
    before = states_of(read(home, None))
    database.execute("UPDATE cron_jobs SET state_json = '{' WHERE name = 'morning-brief'")
    assert states_of(read(home, None)) == before | {"morning-brief": "unknown"}


def test_a_job_is_hollow_until_it_changes_the_file_that_it_should(home, database):
    home.configure(
        "".join(
            f'[[job]]\nname = "{name}"\nwrites = "~/{name}/*.md"\n'
            for name in ("morning-brief", "paper-digest", "misspelt")
        )
    )
    home.write("morning-brief/today.md", "")
    os.utime(home.write("paper-digest/old.md", ""), (0, 0))
    checked = home.check("--only", "jobs")
    names = ("morning-brief", "paper-digest", "misspelt")
    assert [checked.row(subject=name)["state"] for name in names] == ["ok", "hollow", "unknown"]


def test_a_frequent_job_is_overdue_from_its_first_missed_run(home):
    often = {"kind": "cron", "expr": "*/5 * * * *", "tz": "UTC"}
    every = {"kind": "every", "everyMs": 60_000}
    nickname = {"kind": "cron", "expr": "@hourly", "tz": "UTC"}
    soon, dead = {"nextRunAtMs": ms(-300)}, {"lastRunAtMs": ms(48 * HOUR)}
    never = soon | {"lastRunAtMs": None, "lastRunStatus": None}
    cases = [
        ("overdue", job("dead", soon | dead, schedule=often)),
        ("overdue", job("dead-interval", dead | {"nextRunAtMs": ms(-30)}, schedule=every)),
        ("overdue", job("dead-nickname", dead | {"nextRunAtMs": ms(-HOUR)}, schedule=nickname)),
        ("overdue", job("never-tried", never, schedule=often)),
        ("broken", job("no-next-run", {"nextRunAtMs": None}, schedule=often)),
        ("ok", job("alive", soon | {"lastRunAtMs": ms(0)}, schedule=often)),
        ("not-due", job("just-made", never, schedule=often, createdAtMs=ms(100))),
        ("ok", job("just-enabled", soon | dead, schedule=often, updatedAtMs=ms(100))),
        ("ok", job("was-off", soon | dead | {"startupCatchupAtMs": ms(-300)}, schedule=often)),
    ]
    store(home, *(each for _, each in cases))
    found = read(home)
    assert states_of(found) == {each["name"]: state for state, each in cases}
    assert local_time(NOW - 48 * HOUR + 300) in found["dead"].really


@pytest.mark.parametrize(
    ("error", "words", "suspect"),
    [
        ("FailoverError: 500 boom", "HTTP 500 from the model server", "models/openclaw/lan/big"),
        ("Agent couldn't generate a response.", "gave no answer", "models/openclaw/lan/big"),
        ("OAuth token refresh failed", "refused the key or login", "models/openclaw/lan/big"),
        ("cron: job interrupted by gateway restart", "was interrupted", "units/openclaw/gateway"),
        ("Call to 'sendMessage' failed! (401: Unauthorized)", "not be sent to telegram", None),
    ],
)
def test_a_failure_is_told_in_the_row_and_points_to_what_would_explain_it(
    home, error, words, suspect
):
    payload = {"kind": "agentTurn", "message": "go", "model": "lan/big"}
    state = {"lastRunStatus": "error", "lastError": error}
    store(home, job("sync", state, payload=payload, delivery={"channel": "telegram"}))
    row = read(home)["sync"]
    assert words in row.really and row.quote == error and row.facts["model"] == "lan/big"
    assert (row.suspects or [None])[-1] == suspect


def test_jobs_left_in_the_folder_of_the_old_name_will_never_run(home):
    store(home, job("moved"))
    home.write(".clawdbot/cron/jobs.json", {"version": 1, "jobs": [job("moved")]})
    assert states_of(read(home)) == {"moved": "ok"}
    home.write(".clawdbot/cron/jobs.json", {"version": 1, "jobs": [job("moved"), job("left")]})
    assert read(home)["left"].state == "broken"


@pytest.mark.parametrize("left", [[], ["rent-check"]], ids=["imported", "stranded"])
def test_jobs_left_beside_the_database_are_one_alarm(home, database, left):
    before = states_of(read(home, None))
    imported, off = job("morning-brief"), job("off", enabled=False)
    home.write(".openclaw/cron/jobs.json", {"version": 1, "jobs": [imported, off, *map(job, left)]})
    found = read(home, None)
    broken = dict.fromkeys(left and [*left, "cron/jobs.json"], "broken")
    assert states_of(found) == before | broken
    assert all(found[name].cause == found["cron/jobs.json"].id for name in left)


@pytest.mark.parametrize(
    ("replies", "mode", "state"),
    [
        ([FAILS], "none", "failing"),
        ([USES_TOOL, FAILS], "none", "failing"),
        ([FAILS, {}], "none", "ok"),
        ([{"text": []}], "none", "hollow"),
        ([USES_TOOL, {"text": []}], "announce", "hollow"),
        ([USES_TOOL, {"text": []}], "none", "ok"),
        ([{"text": "NO_REPLY"}], "announce", "ok"),
    ],
)
def test_a_run_recorded_as_ok_is_held_against_its_model_calls(home, replies, mode, state):
    began = time.time() - 600
    ran = {
        "lastRunAtMs": began * 1000,
        "lastDurationMs": 60_000,
        "nextRunAtMs": (began + HOUR) * 1000,
    }
    store(home, job("sync", ran, createdAtMs=(began - 1) * 1000, delivery={"mode": mode}))
    calls = [answer(590 - number, **reply) for number, reply in enumerate(replies)]
    OpenClawHome(home, "2026.4.15").chat(
        "cron:sync", said("[cron:sync sync] go", at=ago(599)), *calls
    )
    assert read(home, None)["sync"].state == state
