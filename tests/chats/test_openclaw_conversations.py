"""What became of the last message, in each generation of OpenClaw's stores."""

import json
import sqlite3
from contextlib import closing

import pytest

from notgreen.demo.chats import OPENCLAW_SCHEMA
from notgreen.engine import monitor
from notgreen.systems.openclaw.chats import thread
from tests.chats.reading import WORDS, ago, iso, openclaw_rows
from tests.support.in_process import states_of
from tests.support.live import plan_for, row, running, until

KEY = "agent:main:telegram:direct:42"
ROUTE = {"channel": "telegram", "to": "telegram:42", "accountId": "default"}
QUEUES = """
CREATE TABLE IF NOT EXISTS channel_ingress_events (channel_id, account_id, lane_key, status,
    received_at, completed_at, attempts, last_error, failed_reason);
CREATE TABLE IF NOT EXISTS delivery_queue_entries (queue_name, id, status, enqueued_at, channel,
    target, account_id, session_key, last_error)"""


def ms(seconds_ago):
    return int(ago(seconds_ago) * 1000)


def message(seconds_ago, role, text, **fields):
    content = [{"type": "text", "text": text}] if isinstance(text, str) else text
    body = {"role": role, "content": content, "timestamp": ms(seconds_ago), **fields}
    return {"type": "message", "timestamp": iso(ago(seconds_ago)), "message": body}


def asks(when, text=WORDS, **fields):
    return message(when, "user", text, **fields)


def replies(when, text="Noted.", **fields):
    fields = {"provider": "acme", "model": "large", "stopReason": "stop"} | fields
    return message(when, "assistant", text, **fields)


def fails(when, error="401 bad key"):
    return replies(when, [], stopReason="error", errorMessage=error)


def uses(when, tool):
    call = [{"type": "toolCall", "name": tool}]
    return [replies(when, call), message(when - 1, "toolResult", "ok", toolName=tool)]


def heartbeat(when):
    origin = {"kind": "internal_system", "sourceTool": "heartbeat"}
    return [asks(when, "poll", provenance=origin), replies(when - 1, "HEARTBEAT_OK")]


class Chats:
    def __init__(self, home, in_database):
        self.home, self.in_database, self.entries = home, in_database, {}
        release = "2026.9.6" if in_database else "2026.7.1"
        home.write(".openclaw/openclaw.json", {"meta": {"lastTouchedVersion": release}})

    def write(self, events, key=KEY, **fields):
        """Adds to the chat's transcript, and replaces its entry."""
        session = key.replace(":", "-")
        route = {"delivery": {"context": ROUTE}} if self.in_database else {"deliveryContext": ROUTE}
        entry = self.entries[key] = {"sessionId": session, "updatedAt": ms(0), **route, **fields}
        if not self.in_database:
            index = self.home.write(".openclaw/agents/main/sessions/sessions.json", self.entries)
            with index.with_name(f"{session}.jsonl").open("a") as transcript:
                transcript.writelines(json.dumps(event) + "\n" for event in events)
            return
        node = "REPLACE INTO session_nodes VALUES (?, ?, ?, 1, NULL)"
        add = """INSERT INTO transcript_events (session_id, seq, event_json)
            SELECT ?1, count(*), ?2 FROM transcript_events WHERE session_id = ?1"""
        path = "agents/main/agent/openclaw-agent.sqlite"
        self._run(path, OPENCLAW_SCHEMA, node, [(key, session, json.dumps(entry))])
        self._run(path, "", add, [(session, json.dumps(event)) for event in events])

    def fetched(self, when, status, lane="telegram:42", error=None, channel="telegram"):
        row = channel, "default", lane, status, ms(when), None, 0, error, None
        self._queue("channel_ingress_events", row)

    def unsent(self, when, status="failed", name="d1", to=None, session=None):
        named = ("telegram", to, "default", session, "bot was blocked") if to else (None,) * 5
        self._queue("delivery_queue_entries", ("outbound", name, status, ms(when), *named))

    def rows(self):
        return openclaw_rows(self.home)

    def _queue(self, table, row):
        add = f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})"
        self._run("state/openclaw.sqlite", QUEUES, add, [row])

    def _run(self, name, schema, sql, rows):
        path = self.home / ".openclaw" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as db, db:
            db.executescript(f"PRAGMA synchronous = OFF; {schema}")
            db.executemany(sql, rows)


@pytest.fixture(params=["files", "database"])
def chats(home, request):
    return Chats(home, request.param == "database")


@pytest.fixture
def recent(home):
    return Chats(home, in_database=True)


TURNS = {
    "an answer": ("answered", lambda: ([asks(60), replies(55)], {})),
    "an error": ("unanswered", lambda: ([asks(60), fails(55)], {"status": "failed"})),
    "an empty reply": ("unanswered", lambda: ([asks(60), replies(55, [])], {})),
    "silence": ("silent", lambda: ([asks(60), replies(55, "NO_REPLY")], {})),
    "silence where a reply is required": (
        "unanswered",
        lambda: ([asks(60), replies(55, "NO_REPLY"), replies(54, "NO_REPLY")], {}),
    ),
    "an error, and then a fallback": ("answered", lambda: ([asks(60), fails(58), replies(55)], {})),
    "an error that is being retried": (
        "waiting",
        lambda: ([asks(60), fails(55)], {"status": "running"}),
    ),
    "a turn under way": ("waiting", lambda: ([asks(500)], {"status": "running"})),
    "a turn that hangs": ("unanswered", lambda: ([asks(700)], {"status": "running"})),
    "a long turn that gets on": ("waiting", lambda: ([asks(3000), *uses(30, "exec")], {})),
    "a turn that timed out": (
        "unanswered",
        lambda: ([asks(60)], {"status": "timeout", "endedAt": ms(5)}),
    ),
    "a turn that was stopped": (
        "silent",
        lambda: ([asks(900)], {"status": "killed", "abortCutoffTimestamp": ms(890)}),
    ),
    "an answer through the message tool": (
        "answered",
        lambda: ([asks(60), *uses(58, "message"), replies(55, "NO_REPLY")], {}),
    ),
    "a command": (
        "answered",
        lambda: ([asks(900, "/model big"), replies(899, provider="openclaw")], {}),
    ),
    "an error behind heartbeats": (
        "unanswered",
        lambda: (
            [asks(9000), fails(8990), *(e for n in range(8000, 0, -20) for e in heartbeat(n))],
            {"status": "done", "endedAt": ms(19)},
        ),
    ),
    "a heartbeat that fails": (
        "answered",
        lambda: ([asks(60), replies(55), heartbeat(9)[0], fails(8)], {"status": "failed"}),
    ),
    "a job's announcement after an error": (
        "unanswered",
        lambda: ([asks(60), fails(55), replies(9, provider="openclaw")], {}),
    ),
    "yesterday's error": ("missed", lambda: ([asks(90_000), fails(89_990)], {})),
    "a first message that is not stored yet": (
        "unanswered",
        lambda: ([], {"status": "running", "lastInteractionAt": ms(700), "startedAt": ms(699)}),
    ),
    "a transcript that is gone": (
        "unproven",
        lambda: ([], {"status": "done", "lastInteractionAt": ms(700), "startedAt": ms(699)}),
    ),
}


@pytest.mark.parametrize("name", TURNS)
def test_the_outcome_of_the_last_message(chats, name):
    state, build = TURNS[name]
    events, entry = build()
    chats.write(events, **entry)
    assert states_of(chats.rows()) == states_of(chats.rows()) == {KEY: state}


def test_only_recent_chats_with_people_have_rows(chats):
    chats.write([asks(8 * 86400), fails(8 * 86400 - 1)])
    chats.write([heartbeat(9)[0], fails(8)], "agent:main:main")
    for name in ("cron:7", "subagent:7", "hook:7", "main:heartbeat"):
        chats.write([asks(9), fails(8)], f"agent:main:{name}")
    assert chats.rows() == {}


def test_a_history_that_the_provider_rejects_fails_every_turn(chats):
    refusals = [e for n in range(60, 0, -10) for e in (asks(n), fails(n - 1, "400 no tool call"))]
    chats.write([asks(600), replies(599), *refusals], status="failed")
    row = chats.rows()[KEY]
    assert row.really == "The last 6 messages got no answer: the request was rejected (400)."
    assert (row.facts["failed_turns"], row.facts["error"]) == (6, "400 no tool call")
    assert row.facts["last_out"] < row.facts["last_in"]
    assert "models/openclaw/acme/large" in row.suspects
    chats.write([asks(2), replies(1)], status="done")
    assert (chats.rows()[KEY].state, chats.rows()[KEY].facts["failed_turns"]) == ("answered", 0)


def test_an_error_that_repeats_the_message_is_cut(chats, home):
    chats.write([asks(9), fails(8, f"400 cannot accept {WORDS} as input")])
    row = chats.rows()[KEY]
    assert row.facts["error"].startswith("400 cannot accept")
    kept = "".join(path.read_text() for path in (home / ".local/state").rglob("*.json"))
    assert "cannot accept" in kept
    assert "flowerpot" not in repr(row) + kept


def test_a_second_look_reads_only_what_is_new(chats, monkeypatch):
    seen, parse = [], thread.event_in
    monkeypatch.setattr(thread, "event_in", lambda line: seen.append(line) or parse(line))
    chats.write([e for n in range(4000, 100, -2) for e in (asks(n), replies(n - 1))])
    chats.rows()
    assert 0 < len(seen) < 1000
    seen.clear()
    chats.write([asks(5)], status="running")
    assert (chats.rows()[KEY].state, len(seen)) == ("waiting", 1)


@pytest.mark.parametrize(
    ("when", "status", "state"),
    [
        (700, "pending", "unanswered"),
        (700, "claimed", "unanswered"),
        (5, "failed", "unanswered"),
        (5, "pending", "waiting"),
        (700, "completed", "answered"),
    ],
)
def test_a_message_that_was_fetched(recent, when, status, state):
    recent.write([asks(2000), replies(1990)])
    recent.fetched(when, status)
    recent.fetched(when, status, lane="telegram:43")
    first = {} if status == "completed" else {"telegram:43": state}
    assert states_of(recent.rows()) == {KEY: state, **first}


@pytest.mark.parametrize(
    ("channel", "to", "lane"),
    [
        ("discord", "channel:7", "channel:7"),
        ("whatsapp", "+15550100", "15550100@s.whatsapp.net"),
        ("slack", "channel:C7", "team:T1:conversation:C7"),
    ],
)
def test_other_services_name_the_chat_otherwise_in_the_queue(recent, channel, to, lane):
    route = {"context": {"channel": channel, "to": to}}
    recent.write([asks(2000), replies(1990)], delivery=route)
    recent.fetched(700, "pending", lane, channel=channel)
    assert states_of(recent.rows()) == {KEY: "unanswered"}


def test_a_message_behind_someone_elses_long_turn_is_waiting(recent):
    recent.write([asks(3000), *uses(30, "exec")], status="running")
    recent.fetched(700, "pending", lane="telegram:43")
    assert states_of(recent.rows()) == {KEY: "waiting", "telegram:43": "waiting"}


@pytest.mark.parametrize(
    ("when", "status", "state"),
    [(10, "failed", "undelivered"), (90, "pending", "undelivered"), (10, "pending", "waiting")],
)
def test_a_reply_in_the_queue_counts_on_its_chat(chats, when, status, state):
    chats.write([asks(when + 5), replies(when + 1)])
    chats.unsent(when, status, to="42")
    assert states_of(chats.rows()) == {KEY: state}
    assert chats.rows()[KEY].facts["last_out"] is None
    chats.write([asks(3), replies(2)])
    assert states_of(chats.rows()) == {KEY: "answered"}


def test_an_entry_that_names_nobody_is_one_alarm_and_none_once_the_chat_recovers(recent):
    pending = {"createdAt": ms(300), "deliveries": [{"id": "d1"}]}
    notice = {"createdAt": pending["createdAt"], "state": "owed"}
    recent.write(
        [asks(305), replies(301)], pendingFinalDelivery=pending, pendingDeliveryNotice=notice
    )
    recent.unsent(292)
    assert states_of(recent.rows()) == {KEY: "undelivered"}
    recent.write([asks(3), replies(2)], pendingDeliveryNotice=notice | {"state": "acknowledged"})
    assert states_of(recent.rows()) == {KEY: "answered"}


@pytest.mark.parametrize(
    ("age", "states"),
    [(600, ["undelivered"]), (2 * 86400, ["missed"]), (21 * 86400, [])],
)
def test_lost_replies_that_fit_no_chat_share_a_row(recent, age, states):
    for number in range(5):
        recent.unsent(age + number, name=f"m{number}", to="1000")
    recent.unsent(5, name="cron-direct-delivery:v1:cron:7")
    recent.unsent(5, status="completed")
    rows = recent.rows()
    assert [row.state for row in rows.values()] == states
    assert all(row.really.startswith("5 replies could not be sent on Tel") for row in rows.values())


def test_in_a_shared_session_one_persons_answer_does_not_hide_anothers_loss(chats):
    chats.fetched(300, "completed", lane="telegram:41")
    chats.unsent(295, to="41", session="agent:main:main")
    chats.write([asks(300), replies(296), asks(60), replies(59)], "agent:main:main")
    assert chats.rows()["telegram deliveries"].state == "undelivered"
    chats.fetched(5, "completed", lane="telegram:41")
    assert states_of(chats.rows()) == {"agent:main:main": "answered"}


def test_a_reply_that_needed_the_message_tool_is_no_answer(chats, home):
    settings = json.loads((home / ".openclaw/openclaw.json").read_text())
    settings["messages"] = {"groupChat": {"visibleReplies": "message_tool"}}
    home.write(".openclaw/openclaw.json", settings | {"logging": {"file": str(home / "log")}})
    chats.write([asks(60), replies(55)], chatType="direct")
    assert chats.rows()[KEY].state == "answered"
    chats.write([], chatType="group")
    assert (chats.rows()[KEY].state, chats.rows()[KEY].facts["last_out"]) == ("silent", None)
    line = {"time": iso(ago(54)), "1": {"sessionKey": KEY}, "2": "response kept private and not"}
    home.write("log", json.dumps(line) + "\n")
    assert chats.rows()[KEY].state == chats.rows()[KEY].state == "undelivered"
    chats.write([asks(9), *uses(8, "message"), replies(6)], chatType="group")
    assert chats.rows()[KEY].state == "answered"


def test_the_queues_of_a_release_with_no_database(home):
    chats = Chats(home, in_database=False)
    lost = {"id": "d1", "enqueuedAt": ms(60), "channel": "slack", "to": "C1", "lastError": "gone"}
    home.write(".openclaw/delivery-queue/failed/d1.json", lost)
    requests = [{"id": who, "code": "ZZ12CODE", "createdAt": iso(ago(who))} for who in (77, 7000)]
    home.write(".openclaw/credentials/telegram-pairing.json", {"requests": requests})
    assert states_of(chats.rows()) == {"slack deliveries": "undelivered", "telegram:77": "waiting"}
    assert "ZZ12CODE" not in repr(chats.rows())


@pytest.mark.slow
async def test_an_open_console_sees_a_turn_run_out_of_time_with_no_poll(home, recent, monkeypatch):
    monkeypatch.setattr(monitor, "CLOCK_SECONDS", 3600)
    home.configure('[refresh]\npoll = "1h"\n[chats]\nevery = "1h"\nanswer_within = "4s"')
    recent.write([asks(60), replies(55)], key=f"{KEY}3")
    recent.write([asks(60), replies(55)])
    async with running(plan_for("--only", "chats")) as box:
        await until(lambda: not box.report.reading)
        recent.write([asks(0)], status="running")
        hung = await until(lambda: row(box, state="unanswered"))
        assert hung.id.endswith(":42") and row(box, state="answered").id.endswith(":423")
        recent.write([replies(0)])
        await until(lambda: row(box, id=hung.id, state="answered"))
