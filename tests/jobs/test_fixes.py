"""Run and repair, on stand-ins that reply as the real programs did."""

import json
import shutil
import socket
import time
from datetime import UTC, datetime

import pytest

from tests.support.stand_ins import program

pytestmark = pytest.mark.slow

OPENCLAW = """
    import time
    path = Path(os.environ["OPENCLAW_STATE_DIR"], "cron/jobs.json")
    store = json.loads(path.read_text())
    job, outcome = store["jobs"][0], Path.home().joinpath("outcome").read_text()
    if args[:2] == ["cron", "edit"] and outcome != "ignored":
        job["sessionTarget"] = args[args.index("--session") + 1]
    elif outcome == "already-running":
        print(json.dumps({"ok": True, "ran": False, "reason": outcome}))
        sys.exit(1)
    elif "cron.run" in args:
        job["state"] |= {"lastRunAtMs": time.time() * 1000, "lastRunStatus": outcome}
        print(json.dumps({"ok": True, "enqueued": True, "runId": "manual:1"}))
    path.write_text(json.dumps(store))
"""
HERMES = """
    import datetime
    path = Path(os.environ["HERMES_HOME"], "profiles", args[1], "cron/jobs.json")
    store, outcome = json.loads(path.read_text()), Path.home().joinpath("outcome").read_text()
    if outcome != "ignored":
        now = datetime.datetime.now(datetime.UTC).isoformat()
        store["jobs"][0] |= {"last_run_at": now, "last_status": outcome}
        path.write_text(json.dumps(store))
    print("Ran now: succeeded." if outcome == "ok" else "Ran now: failed.")
"""


def fix(home, finding, outcome, *arguments):
    home.write("outcome", outcome)
    return home.run("fix", finding, *arguments, "--yes").returncode


@pytest.fixture
def openclaw(home):
    """With one job, skipped for its payload."""
    now = time.time() * 1000
    skip = 'main job requires payload.kind="systemEvent"'
    job = {
        "id": "sync",
        "schedule": {"kind": "every", "everyMs": 86_400_000},
        "sessionTarget": "main",
        "payload": {"kind": "agentTurn", "message": "sync"},
        "state": {
            "nextRunAtMs": now + 8e7,
            "lastRunAtMs": now - 1e4,
            "lastRunStatus": "skipped",
            "lastError": skip,
        },
    }
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        home.write(".openclaw/openclaw.json", {"gateway": {"port": unused.getsockname()[1]}})
        home.write(".openclaw/cron/jobs.json", {"version": 1, "jobs": [job]})
        yield program(home, "openclaw", OPENCLAW)


def test_a_repair_asks_for_the_delivery_and_a_run_is_judged_by_its_record(home, openclaw):
    sync = "jobs/openclaw/main/sync"
    assert fix(home, sync, "ok", "run") == 3
    assert fix(home, sync, "ok", "repair") == 3
    assert not openclaw.calls
    assert fix(home, sync, "ignored", "repair", "--no-deliver") == 2
    assert fix(home, sync, "ok", "repair", "--channel", "telegram", "--to=-100") == 0
    route = ["--announce", "--channel=telegram", "--to=-100"]
    assert openclaw.calls[-1] == ["cron", "edit", "sync", "--session", "isolated", *route]
    assert [fix(home, sync, end, "run") for end in ("already-running", "error", "ok")] == [2, 2, 0]


def test_a_repair_on_a_copy_runs_nothing(home, openclaw, tmp_path):
    shutil.copytree(home / ".openclaw", tmp_path / "copy/.openclaw")
    flags = ("--no-deliver", "--home", tmp_path / "copy")
    assert fix(home, "jobs/openclaw/main/sync", "ok", "repair", *flags) == 3
    assert not openclaw.calls


def test_hermes_exits_0_whatever_happened_so_its_store_decides(home, tmp_path):
    job = {
        "id": "ab12",
        "schedule": {"kind": "interval", "minutes": 60},
        "next_run_at": datetime.fromtimestamp(time.time() + 900, UTC).isoformat(),
    }
    home.write(".hermes/profiles/work/cron/jobs.json", json.dumps({"jobs": [job]}))
    hermes, finding = program(home, "hermes", HERMES), "jobs/hermes/work/ab12"
    assert [fix(home, finding, end, "run") for end in ("ignored", "error", "ok")] == [2, 2, 0]

    shutil.copytree(home / ".hermes", tmp_path / "copy/.hermes")
    assert fix(home, finding, "ok", "run", "--home", tmp_path / "copy") == 3
    assert hermes.calls == [["-p", "work", "cron", "run", "ab12"]] * 3
