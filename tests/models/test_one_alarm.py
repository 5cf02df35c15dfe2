"""A dead login is one alert, which names it and the chats and jobs that it took down."""

import json
import sqlite3
import time
from contextlib import closing

import msgspec
import pytest

from notgreen.config.watch import Watch
from notgreen.demo.chats import HERMES_SCHEMA
from notgreen.model.findings import Report
from notgreen.watch.alarms import Situation
from notgreen.watch.items import alarm_item
from notgreen.watch.messages import compose
from tests.models.recording import DAY, HOUR, iso, ms, store_auth
from tests.support.openclaw_home import OpenClawHome, said

CHATS, JOBS = range(10), range(4)
TOKEN = {"type": "token", "provider": "a", "token": "made-up-token", "expires": ms(HOUR)}
KEY = {"type": "api_key", "provider": "a", "key": "made-up-key"}


def the_alert(home):
    checked = home.check("--only", "models,chats,jobs,sessions")
    report, now = msgspec.convert(checked, Report), time.time()
    standing = Situation(report, {}, Watch(debounce=0), now).standing
    assert len(standing) == 1, list(standing)
    (alarm,) = standing.values()
    return compose("alert", [alarm_item(alarm, report)], "box", now).text


@pytest.mark.parametrize("release", ["2026.7.1", "2026.9.6"])
@pytest.mark.parametrize(
    ("profile", "error"),
    [(TOKEN, 'No API key found for provider "a".'), (KEY, "401 Not today")],
    ids=["expired", "revoked"],
)
def test_openclaw(home, release, profile, error):
    defaults = {"model": "a/big", "heartbeat": {"model": "a/small"}}
    claw = OpenClawHome(home, release, agents={"defaults": defaults})
    failure = {"provider": "a", "model": "big", "stopReason": "error", "errorMessage": error}
    for number in CHATS:
        asked, failed = said("Hello.", at=iso(600)), said("", "assistant", at=iso(599), **failure)
        claw.chat(f"telegram:direct:{number}", asked, failed, updatedAt=ms(599))
    state = {"lastRunAtMs": ms(60), "nextRunAtMs": ms(60 - DAY), "lastRunStatus": "error"}
    jobs = [
        {
            "id": f"job-{number}",
            "schedule": {"kind": "every", "everyMs": DAY * 1000},
            "sessionTarget": "isolated",
            "payload": {"kind": "agentTurn", "message": "Go."},
            "state": state | {"lastError": error},
        }
        for number in JOBS
    ]
    home.write(".openclaw/cron/jobs.json", {"version": 1, "jobs": jobs})
    store_auth(claw, {"a:me": profile})

    alert = the_alert(home)

    assert "a:me" in alert and "10 chats" in alert and "4 jobs" in alert


def test_hermes(home):
    home.write(".hermes/config.yaml", {"model": {"default": "big", "provider": "nous"}})
    refresh = {"last_auth_error": {"relogin_required": True, "at": iso(HOUR)}}
    home.write(".hermes/auth.json", {"providers": {"nous": refresh}})
    job = {
        "schedule": {"kind": "interval", "minutes": 1440},
        "next_run_at": iso(60 - DAY),
        "last_run_at": iso(60),
        "last_status": "error",
        "last_error": "RuntimeError: Error code: 401 - Not today",
    }
    home.write(".hermes/cron/jobs.json", [job | {"id": f"j{n}", "name": f"j{n}"} for n in JOBS])
    with closing(sqlite3.connect(home / ".hermes/state.db")) as db, db:
        db.executescript(HERMES_SCHEMA)
        for number in CHATS:
            entry = json.dumps({"session_id": f"s{number}", "updated_at": iso(900)})
            key = f"agent:main:telegram:dm:{number}"
            db.execute("INSERT INTO gateway_routing VALUES ('', ?, ?, 1)", (key, entry))
            add = "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)"
            db.execute(add, (f"s{number}", "user", "Hello.", time.time() - 900))

    alert = the_alert(home)

    assert "login nous" in alert and "10 chats" in alert and "4 jobs" in alert
