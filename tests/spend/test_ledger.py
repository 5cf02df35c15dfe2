"""Each call counts once, and a later look reads only what is new."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from notgreen.demo.chats import HERMES_SCHEMA
from notgreen.model.errors import Unreadable
from tests.support.model_calls import DAY, HOUR, ago, answer, look, turn
from tests.support.openclaw_home import OpenClawHome


def append(path, *events):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(f"{json.dumps(event)}\n" for event in events)


def tokens_and_lines(home, system="openclaw"):
    row, lines = look(home, system)
    return row.facts["tokens"], lines


@pytest.mark.parametrize("release", ["2026.7.1", "2026.9.6"])
def test_a_second_look_reads_only_what_is_new(home, release):
    openclaw = OpenClawHome(home, release)
    old = [answer(40 * DAY - number) for number in range(3000)]
    openclaw.chat("main", *old, *(answer(HOUR - number) for number in range(100)))
    path = openclaw.sessions / "main.jsonl"
    if release == "2026.7.1":
        home.write(path, path.read_text() + "\n")

    tokens, lines = tokens_and_lines(home)
    assert tokens == 100_000 and 100 <= lines < 600
    assert tokens_and_lines(home) == (100_000, 0)

    if release == "2026.7.1":
        append(path, answer(5))
    else:
        with closing(sqlite3.connect(openclaw.database)) as db, db:
            row = "INSERT INTO transcript_events VALUES ('main', 3100, ?, 1, NULL, 0)"
            db.execute(row, [json.dumps(answer(5))])
    assert tokens_and_lines(home) == (101_000, 1)


def test_forks_resets_trims_and_torn_lines_change_no_count(home):
    openclaw = OpenClawHome(home, "2026.7.1")
    openclaw.chat("other", *turn(9 * DAY))
    events = [*turn(5 * DAY), *turn(HOUR), *turn(60)]
    path = openclaw.sessions / "chat.jsonl"
    append(path, *events)

    def counted():
        row, _ = look(home)
        chart = next(block for block in row.evidence.blocks if "14 days" in block.title)
        return row.facts["tokens"], chart.rows[-6][1]

    assert counted() == (2000, "1.0k")
    append(openclaw.sessions / "fork.jsonl", *events)
    assert counted() == (2000, "1.0k")
    path.rename(path.with_name("chat.jsonl.reset.2026-12-26T10-00-00.000Z"))
    home.write(openclaw.sessions / "fork.jsonl", json.dumps(events[-1]) + "\n")
    assert counted() == (2000, "1.0k")

    line = json.dumps(answer(5)) + "\n"
    home.write(path, line[:40])
    assert counted() == (2000, "1.0k")
    home.write(path, line)
    assert counted() == (3000, "1.0k")


def test_the_ledger_keeps_no_chat_text_and_may_be_damaged(home):
    error = """400 {"error": {"message": "Rejected: 'the heron nests' with key hunter2hunter2"}}"""
    OpenClawHome(home, "2026.7.1", gateway={"auth": {"token": "hunter2hunter2"}}).chat(
        "main",
        *turn(60, text="The heron nests.", prompt="Where is the heron?"),
        answer(30, tokens=0, stopReason="error", errorMessage=error),
    )
    row, _ = look(home)
    (kept,) = (home / ".local/state/notgreen/calls").iterdir()
    everything = kept.read_text() + repr(row)
    assert "Rejected" in everything
    assert "heron" not in everything and "hunter2" not in everything

    kept.write_text(kept.read_text()[:50])
    assert tokens_and_lines(home) == (1000, 3)


def test_counts_under_unknown_names_are_not_zero(home):
    event = answer(60)
    event["message"]["usage"] = {"prompt": 1000}
    OpenClawHome(home).chat("main", event)
    for _ in range(2):
        row, _ = look(home)
        assert row.state == "unknown" and "unknown format" in row.quote


class HermesHome:
    def __init__(self, home):
        home.write(".hermes/config.yaml", "{}")
        self.path = home / ".hermes/state.db"

    def call(self, age, tokens, cost=0, session="s1", reply="Done.", status=None):
        at = time.time() - age
        with closing(sqlite3.connect(self.path)) as db, db:
            db.executescript(f"PRAGMA synchronous = OFF; {HERMES_SCHEMA}")
            db.executemany(
                "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)",
                [(session, "user", "Hi", at - 1), (session, "assistant", reply, at + 0.01)],
            )
            db.execute(
                "INSERT INTO session_model_usage (session_id, model, cost_status, first_seen)"
                " SELECT ?1, 'large', ?2, ?3"
                " WHERE ?1 NOT IN (SELECT session_id FROM session_model_usage)",
                (session, status, at),
            )
            db.execute(
                "UPDATE session_model_usage SET api_call_count = api_call_count + 1,"
                " input_tokens = input_tokens + ?, estimated_cost_usd = estimated_cost_usd + ?,"
                " last_seen = ? WHERE session_id = ?",
                (tokens, cost, at, session),
            )


def test_a_long_hermes_session_is_an_estimate_at_first_sight(home):
    hermes = HermesHome(home)
    for age in (20 * DAY, 9 * DAY, 4 * DAY, HOUR):
        hermes.call(age, 1000, 0.5)
    row, _ = look(home, "hermes")

    assert (row.facts["tokens"], row.facts["cost"], row.facts["estimated"]) == (1000, 0.5, True)
    assert "about $0.50" in row.really


def test_a_hermes_table_that_lacks_a_column_is_an_unknown_format(home):
    hermes = HermesHome(home)
    hermes.call(HOUR, 1000)
    with closing(sqlite3.connect(hermes.path)) as db, db:
        db.execute("ALTER TABLE session_model_usage RENAME cost_status TO other")

    with pytest.raises(Unreadable, match=r"state\.db: unknown format"):
        look(home, "hermes")


def test_what_a_hermes_total_grew_by_between_looks_is_exact(home):
    hermes = HermesHome(home)
    hermes.call(3 * DAY, 90_000, 9)
    assert look(home, "hermes")[0].state == "unused"

    hermes.call(60, 1000, 0.25)
    for _ in range(2):
        facts = look(home, "hermes")[0].facts
        assert (facts["tokens"], facts["cost"], facts["estimated"]) == (1000, 0.25, False)


@pytest.mark.parametrize(
    ("reply", "status", "state"),
    [("[SILENT]", None, "idle-burn"), ("News.", None, "ok"), ("[SILENT]", "included", "ok")],
)
def test_a_hermes_job_that_stays_silent_burns(home, reply, status, state):
    HermesHome(home).call(60, 1000, 2, "cron_ab12_20261226_101500", reply, status)
    row, _ = look(home, "hermes")
    assert (row.state, row.facts["by_kind"]["job"]) == (state, 1000)


def reply(name, age, tokens=1000):
    message = {"id": name, "model": "claude-next", "content": [{}]}
    message["usage"] = {"input_tokens": tokens}
    return {"type": "assistant", "timestamp": ago(age), "message": message}


def totals(tokens, cost, began, model="claude-next[1m]"):
    used = {model: {"inputTokens": tokens, "costUSD": cost}}
    return {"type": "cost-state", "startTime": began * 1000, "modelUsage": used}


def test_claude_code_counts_repeated_rows_sub_agents_compaction_and_forks_once(home):
    project, request, began = (
        home / ".claude/projects/-x",
        {"type": "api-request"},
        time.time() - 99,
    )
    first = reply("a", 90)
    append(project / "s.jsonl", request, first, first)
    append(project / "s/subagents/agent-1.jsonl", request, reply("b", 80))
    row, lines = look(home, "claude_code")
    assert (row.subject, row.facts["tokens"], row.facts["cost"]) == ("claude-code", 2000, None)

    append(project / "s.jsonl", totals(2500, 0.25, began))
    row, lines = look(home, "claude_code")
    assert (row.facts["tokens"], row.facts["cost"], lines) == (2500, 0.25, 1)

    append(project / "fork.jsonl", first, request, reply("c", 10))
    facts = look(home, "claude_code")[0].facts
    assert (facts["tokens"], facts["cost"], facts["estimated"]) == (3500, 0.35, True)

    append(project / "fork.jsonl", totals(3500, 0.35, began))
    facts = look(home, "claude_code")[0].facts
    assert (facts["tokens"], facts["cost"], facts["estimated"]) == (3500, 0.35, False)


def test_claude_code_totals_under_another_name_are_not_counted_again(home):
    rows = {"type": "api-request"}, reply("a", 90), totals(1000, 1, time.time() - 99, "alias")
    append(home / ".claude/projects/-x/s.jsonl", *rows)
    assert look(home, "claude_code")[0].facts["tokens"] == 1000
