"""What the agents themselves write and search."""

import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

from notgreen.demo.building import build_demo
from notgreen.engine.monitor import Monitor
from tests.support import CAPTURED_AT
from tests.support.openclaw_home import RELEASES, OpenClawHome, called, said

NOW = "2026-10-18T12:00Z"
MINUTE = 60_000
NOW_MS = datetime.fromisoformat(NOW).timestamp() * 1000


def prompts(*days, each=8):
    return [said("Hi.", at=f"2026-10-{day:02}T09:00:00Z") for day in days for _ in range(each)]


@pytest.fixture(params=RELEASES)
def claw(request, home):
    planted = OpenClawHome(home, request.param)
    for day in (1, 2, 3):
        planted.note(f"memory/2026-10-0{day}.md", "A note.", indexed=True)
    return planted


@pytest.fixture
def rows(recall_of):
    return lambda: {row.id.rpartition("/")[2]: row for row in recall_of("openclaw", NOW)}


def test_only_days_in_use_make_an_agents_notes_stale(claw, rows):
    claw.chat("cron:nightly", *prompts(*range(4, 18)))
    heartbeat = said("Read HEARTBEAT.md if it exists.", at="2026-10-09T09:00:00Z")
    claw.chat("main", *prompts(1, 2, 3, 18), *[heartbeat] * 20)
    assert rows()["notes"].state == "ok"
    claw.chat("second", *prompts(10, 12))
    claw.note("memory/dreaming/light/2026-10-18.md", "Written by the nightly job.")
    stale = rows()["notes"]
    assert (stale.state, stale.facts["gap_days"]) == ("stale", 3)
    assert [day.day for day in stale.evidence.blocks[0].missing] == [10, 12, 18]
    claw.note("memory/2026-10-18-boiler.md", "A note.")
    assert rows()["notes"].state == "ok"


def test_an_index_that_no_transcript_searches(claw, rows):
    claw.chat("main", *prompts(1))
    assert rows()["searches"].verdict == "idle"
    claw.chat("second", *prompts(2, 3), said("Why not use memory_search?"))
    unused = rows()["searches"]
    assert (unused.state, unused.facts["has_rule"]) == ("never-searched", False)
    assert "memory_search" in unused.evidence.snippet
    claw.note("AGENTS.md", "Search memory before you answer.")
    assert (rows()["searches"].state, rows()["searches"].facts["has_rule"]) == (unused.state, True)
    claw.chat("third", called("memory_search", query="boiler"))
    assert rows()["searches"].state == "ok"


def test_with_no_rule_only_a_habit_of_searching_is_quiet(claw, rows):
    claw.chat("main", *prompts(1, 2))
    assert rows()["searches"].state == "never-searched"
    claw.chat("second", called("memory_search", query="boiler"))
    assert rows()["searches"].state == "ok"
    claw.chat("third", *prompts(3))
    assert rows()["searches"].state == "never-searched"


@pytest.mark.parametrize(
    ("prompts_since", "minutes_apart", "manual_save", "failures", "state"),
    [
        (12, 30, False, 0, "not-capturing"),
        (12, 30, True, 0, "not-capturing"),
        (12, 1, False, 0, "ok"),
        (3, 300, False, 0, "ok"),
        (0, 0, False, 3, "not-capturing"),
        (0, 0, False, 1, "ok"),
    ],
)
def test_prompts_that_arrive_while_observations_do_not(
    home, recall_of, prompts_since, minutes_apart, manual_save, failures, state
):
    with closing(sqlite3.connect(home.write(".claude-mem/claude-mem.db", ""))) as db, db:
        db.executescript(
            """CREATE TABLE observations (memory_session_id, created_at_epoch);
            CREATE TABLE session_summaries (created_at_epoch);
            CREATE TABLE sdk_sessions AS SELECT 1 AS id, 'atlas' AS project;
            CREATE TABLE user_prompts (session_db_id, created_at_epoch)"""
        )
        saved = [("s", NOW_MS - 5000 * MINUTE), *[("manual-atlas", NOW_MS)] * manual_save]
        db.executemany("INSERT INTO observations VALUES (?, ?)", saved)
        times = [[NOW_MS - n * minutes_apart * MINUTE] for n in range(prompts_since)]
        db.executemany("INSERT INTO user_prompts VALUES (1, ?)", times)
    health = {"consecutiveFailures": failures, "lastErrorAt": NOW_MS, "lastErrorMessage": "quota"}
    home.write(".claude-mem/observer-health.json", health)
    home.write(".claude-mem/CAPTURE_BROKEN", "  timestamp: 2026-10-01T09:00:00.000Z\n")
    (row,) = recall_of("claude_mem", NOW)
    assert row.state == state
    home.write(".claude-mem/CAPTURE_BROKEN", "  timestamp: 2026-10-18T12:00:01.000Z\n")
    assert [row.state for row in recall_of("claude_mem", NOW)] == ["not-capturing"]


WITH_MEMORY = [name for name in CAPTURED_AT if name.startswith(("openclaw", "claude-mem"))]


@pytest.mark.parametrize("name", WITH_MEMORY)
def test_the_captures_raise_no_alarm(capture, name):
    checked = capture(name).check("--only", "recall")
    assert checked.rows(state="ok")
    assert not checked.alarms()


async def test_the_demo_shows_faults_beside_healthy_rows(home):
    plan = build_demo(home.path, time.time())
    plan.panes = ("recall", "index")
    with closing(Monitor(plan, None)) as monitor:
        findings = (await monitor.read_once()).findings
    states = {row.state for row in findings if row.pane == "recall"}
    assert states >= {"stale", "mismatch", "broken-trace", "unanswered", "ok"}
    assert "unknown" not in states
    assert [row.state for row in findings if row.owner == "qdrant"] == ["write-only"]
