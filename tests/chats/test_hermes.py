"""Hermes's platforms and conversations."""

import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from notgreen.demo.chats import HERMES_SCHEMA
from tests.chats.reading import WORDS, ago, hermes_rows, iso
from tests.support.in_process import states_of

KEY = "agent:main:telegram:dm:42"
ADAPTER = "hermes_plugins.telegram_platform.adapter: [Telegram]"
REVOKED = "ERROR telegram.ext: Network Retry Loop (Polling Updates): Invalid token. Aborting retry"
CLASH = f"WARNING {ADAPTER} Telegram polling conflict (1/5). Waiting 20s for it. Error: Conflict"
STALL = f"WARNING {ADAPTER} Telegram polling heartbeat: 1 update(s) queued but not consumed"
ARRIVED = f"INFO gateway.run: inbound message: platform=telegram chat=42 msg='{WORDS}'"
DELIVERIES = """CREATE TABLE IF NOT EXISTS delivery_obligations
    (session_key, content, state, created_at, updated_at, last_error)"""


def offline(attempt):
    return f"WARNING {ADAPTER} Telegram network error (attempt {attempt}/10), reconnecting in 60s."


class Hermes:
    def __init__(self, home, folder=".hermes"):
        self.home, self.folder = home, folder
        self.write("config.yaml", "model: large")
        self.write(".env", "TELEGRAM_BOT_TOKEN=401:bot-token-of-the-test")
        self.write("logs/agent.log", "")
        self.write("state/gateway.heartbeat", {"updated_at": iso(time.time())})
        self.says("connected", 9000)

    def write(self, name, content):
        return self.home.write(f"{self.folder}/{name}", content)

    def says(self, state, when, name="telegram", **fields):
        platforms = {name: {"state": state, "updated_at": iso(ago(when)), **fields}}
        self.write("gateway_state.json", {"gateway_state": "running", "platforms": platforms})

    def logs(self, *lines, name="agent"):
        with (self.home / self.folder / f"logs/{name}.log").open("a") as log:
            for when, line in lines:
                print(time.strftime("%F %T,000", time.localtime(ago(when))), line, file=log)

    def chat(self, messages, deliveries=(), key=KEY):
        entry = json.dumps({"session_id": "s1", "updated_at": iso(ago(messages[-1][0]))})
        with closing(sqlite3.connect(self.home / self.folder / "state.db")) as db, db:
            db.executescript(f"PRAGMA synchronous = OFF; {HERMES_SCHEMA} {DELIVERIES}")
            db.execute("REPLACE INTO gateway_routing VALUES ('', ?, ?, 1)", (key, entry))
            for when, role, content in messages:
                add = "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?,?,?,?)"
                db.execute(add, ("s1", role, content, ago(when)))
            for when, content, state in deliveries:
                row = key, content, state, ago(when), ago(when), "Forbidden"
                db.execute("INSERT INTO delivery_obligations VALUES (?, ?, ?, ?, ?, ?)", row)

    def row(self, subject="telegram"):
        return hermes_rows(self.home)[subject]


@pytest.fixture
def hermes(home):
    """This process stands for its gateway."""
    started = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    for folder in (".hermes", ".hermes/profiles/ada"):
        home.write(f"{folder}/gateway.pid", {"pid": os.getpid(), "start_time": started})
    return Hermes(home)


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        ([], "listening"),
        ([(60, REVOKED)], "logged-out"),
        ([(9500, REVOKED)], "listening"),
        ([(10, CLASH)], "listening"),
        ([(70, CLASH), (50, ARRIVED), (40, CLASH), (10, CLASH)], "contested"),
        ([(470, CLASH), (440, CLASH), (410, CLASH)], "listening"),
        ([(60, STALL)], "unproven"),
        ([(610, STALL), *((when, offline(2)) for when in range(500, 0, -120))], "deaf"),
        ([(700, STALL), (550, STALL), (400, STALL), (250, STALL), (9, ARRIVED)], "listening"),
        ([(900, STALL)], "listening"),
        ([(370 - 60 * n, offline(n)) for n in range(1, 7)], "disconnected"),
        ([(370 - 60 * n, offline(1)) for n in range(1, 7)], "unproven"),
        ([(60, "WARNING gateway.run: No adapter available for telegram")], "disconnected"),
    ],
)
def test_the_log_corrects_a_claim_to_be_connected(hermes, lines, state):
    hermes.logs(*lines)
    assert hermes.row().state == hermes.row().state == state
    assert WORDS not in repr(hermes.row())


@pytest.mark.parametrize(
    ("claim", "when", "error", "state"),
    [
        ("fatal", 4 * 3600, "gave up reconnecting", "disconnected"),
        ("fatal", 5, "telegram_polling_conflict", "contested"),
        ("retrying", 5, "The token `555:an-older-secret` was rejected", "logged-out"),
        ("fatal", 5, "bind: address already in use", "disconnected"),
        ("fatal", 5, "WhatsApp enabled but not paired", "logged-out"),
        ("retrying", 5, "timed out", "unproven"),
        ("retrying", 310, "timed out", "disconnected"),
        ("paused", 5, "paused via /platform pause", "off"),
    ],
)
def test_what_the_state_file_admits(hermes, claim, when, error, state):
    hermes.says(claim, when, error_message=error)
    assert hermes.row().state == state
    assert "an-older-secret" not in repr(hermes.row())


def adapter(name, words, level="WARNING"):
    return f"{level} hermes_plugins.{name}_platform.adapter: {words}"


NO_DAEMON = "WARNING gateway.platforms.signal: Signal SSE: HTTP error: no (reconnecting in 60s)"
DAEMON_BACK = "INFO gateway.platforms.signal: Signal SSE: connected"
SOCKET = adapter("slack", "[Slack] Socket Mode unhealthy (transport disconnected); reconnecting")
MAILBOX = adapter("email", "[Email] IMAP fetch error: [AUTHENTICATIONFAILED] Invalid credentials")
SPELL = range(400, 0, -60)


@pytest.mark.parametrize(
    ("name", "lines", "state"),
    [
        ("signal", [(when, NO_DAEMON) for when in SPELL], "disconnected"),
        ("signal", [*((when, NO_DAEMON) for when in SPELL), (5, DAEMON_BACK)], "listening"),
        ("slack", [(when, SOCKET) for when in SPELL], "disconnected"),
        ("slack", [(2000, SOCKET), (1000, SOCKET), (300, SOCKET)], "listening"),
        ("slack", [(9, adapter("slack", "[Slack] Unauthorized approval click"))], "listening"),
        ("email", [(when, MAILBOX) for when in SPELL], "disconnected"),
        ("email", [(900, MAILBOX)], "listening"),
        ("matrix", [(900, adapter("matrix", "permanent auth error: — stopping"))], "logged-out"),
        ("irc", [(900, "WARNING gateway.run: No adapter for 'irc' — is it")], "disconnected"),
    ],
)
def test_other_platforms_stay_connected_while_their_adapter_fails(hermes, name, lines, state):
    hermes.says("connected", 9000, name)
    hermes.logs(*lines)
    assert hermes.row(name).state == state


def test_a_refusal_that_only_the_adapter_logs_names_the_cause(hermes):
    refusal = adapter("discord", "[Discord] Failed to connect to Discord: Improper token", "ERROR")
    hermes.logs((9, refusal), (8, "WARNING gateway.run: ✗ discord failed to connect"))
    hermes.says("retrying", 5, "discord", error_message="failed to connect")
    assert hermes.row("discord").state == "logged-out"


def test_retrying_is_timed_from_the_first_failure_and_not_the_last(hermes):
    hermes.logs((900, "WARNING gateway.run: ✗ telegram failed to connect"))
    hermes.says("retrying", 5, error_message="timed out")
    assert hermes.row().state == "disconnected"


def test_a_refusal_outlasts_its_log_line_until_a_start_succeeds(hermes):
    hermes.logs((60, REVOKED))
    assert hermes.row().state == "logged-out"
    hermes.write("logs/agent.log", "")
    assert hermes.row().state == "logged-out"
    hermes.says("connected", 1)
    assert hermes.row().state == "listening"


def test_with_no_log_the_claim_proves_nothing(hermes):
    (hermes.home / ".hermes/logs/agent.log").unlink()
    assert hermes.row().state == "unproven"


def test_a_platform_that_is_disabled_or_has_left_the_config_raises_nothing(hermes):
    hermes.write("config.yaml", "platforms: {telegram: {enabled: false}}")
    hermes.write("gateway-starts.log", f"{ago(100)}\n")
    hermes.says("fatal", 5000, name="irc")
    assert states_of(hermes_rows(hermes.home)) == {"telegram": "off"}


ASKS, ANSWERS = (60, "user", WORDS), (55, "assistant", "Noted.")
WARNED = (54, "⚠️ The model provider failed", "delivered")


@pytest.mark.parametrize(
    ("messages", "deliveries", "state"),
    [
        ([ASKS, ANSWERS, (54, "session_meta", None)], [(54, "Noted.", "delivered")], "answered"),
        ([ASKS, ANSWERS], [], "answered"),
        ([ASKS, (55, "assistant", "⚠️ Disk full")], [(54, "⚠️ Disk", "delivered")], "answered"),
        ([ASKS, ANSWERS], [(54, "Noted.", "failed")], "undelivered"),
        ([ASKS, ANSWERS], [(54, "Noted.", "attempting")], "waiting"),
        ([ASKS, ANSWERS], [(500, "Earlier.", "failed")], "answered"),
        ([ASKS], [WARNED], "unanswered"),
        ([ASKS, (9, "assistant", "A job's result")], [WARNED], "unanswered"),
        ([(900, *ASKS[1:]), (899, *ANSWERS[1:])], [(898, "No", "delivered"), WARNED], "unanswered"),
        ([ASKS, (55, "assistant", "(empty)")], [WARNED], "unanswered"),
        ([ASKS, (55, "assistant", "NO_REPLY")], [], "silent"),
        ([ASKS], [], "waiting"),
        ([(700, *ASKS[1:])], [], "unanswered"),
        ([(700, *ASKS[1:]), (30, "tool", "ok")], [], "waiting"),
        ([(90_000, *ASKS[1:])], [], "missed"),
    ],
)
def test_the_outcome_of_the_last_message(hermes, messages, deliveries, state):
    hermes.chat(messages, deliveries)
    assert hermes.row(KEY).state == state
    assert WORDS not in repr(hermes.row(KEY))


def test_a_turn_that_was_stopped_is_no_failure(hermes):
    hermes.chat([(700, *ASKS[1:])])
    hermes.logs((690, f"INFO gateway.run: STOP for session {KEY} — interrupted"), name="gateway")
    assert hermes.row(KEY).state == "silent"


def test_a_reply_lost_to_a_dead_channel_points_to_it(hermes):
    hermes.chat([ASKS, ANSWERS], [(54, "Noted.", "failed")])
    hermes.logs((58, REVOKED))
    assert hermes.row(KEY).suspects == [hermes.row().id]


def test_a_clone_that_never_ran_has_no_channel_for_its_copy_of_the_token(hermes):
    ada = Hermes(hermes.home, ".hermes/profiles/ada")
    (hermes.home / ada.folder / "gateway_state.json").unlink()
    assert hermes_rows(hermes.home, profile="ada") == {}
    ada.write(".env", "TELEGRAM_BOT_TOKEN=402:a-bot-of-its-own")
    assert list(hermes_rows(hermes.home, profile="ada")) == ["telegram"]


def test_a_chat_of_a_profile_that_the_default_gateway_serves_is_that_profiles(hermes):
    hermes.chat([ASKS], [WARNED], key := "agent:ada:telegram:dm:42")
    assert (hermes.row(key).state, hermes.row(key).owner) == ("unanswered", "ada")


def test_each_profile_has_rows_of_its_own(hermes):
    ada = Hermes(hermes.home, ".hermes/profiles/ada")
    ada.logs((60, REVOKED))
    ada.chat([ASKS, ANSWERS])
    rows = hermes_rows(hermes.home, profile="ada")
    assert states_of(rows) == {"telegram": "logged-out", KEY: "answered"}
    assert (rows["telegram"].facts["agents"], rows[KEY].owner) == (["ada"], "ada")
    assert states_of(hermes_rows(hermes.home)) == {"telegram": "listening"}
