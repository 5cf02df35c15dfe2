"""The known answers of homes that the real programs wrote."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from tests.chats.reading import ago, iso


def states(checked):
    return {row["subject"]: row["state"] for row in checked.rows(pane="chats")}


def test_openclaw_with_a_revoked_token_and_a_lost_reply(capture):
    checked = capture("traffic-openclaw").check("--only", "units,chats,models")
    assert states(checked) == {
        "telegram": "unproven",
        "telegram:shop": "logged-out",
        "telegram:quiet": "unproven",
        "telegram:retired": "off",
        "telegram:77": "waiting",
        "agent:main:telegram:direct:42": "answered",
        "agent:main:telegram:direct:43": "undelivered",
        "agent:main:telegram:group:-100": "silent",
        "agent:main:menu-ideas": "answered",
        "agent:shop:telegram:direct:44": "answered",
    }
    shop = checked.row(subject="telegram:shop")["facts"]
    assert (shop["agents"], shop["failing_since"]) == (["shop"], "2026-12-26T19:44:08Z")
    lost = checked.row(pane="chats", state="undelivered")
    assert "403" in lost["facts"]["error"]
    assert (lost["cause"], lost["facts"]["last_out"]) == (None, None)
    way = checked.row(pane="chats", subject="agent:main:telegram:direct:42")["evidence"]["blocks"]
    assert [(step, at[-5:]) for step, at in way[0]["rows"]] == [
        ("received", "44:19"),
        ("fetched", "44:19"),
        ("handed over", "44:20"),
        ("model called", "44:20"),
        ("reply written", "44:20"),
        ("reply sent", "44:21"),
    ]
    agents = {agent["name"]: agent["state"] for agent in checked["agents"]}
    assert agents == {"main": "partly-answering", "shop": "not-answering"}
    assert not [word for word in ("PNR4A5AJ", "parcel", "number 52") if word in json.dumps(checked)]


def test_hermes_with_a_second_poller_a_refused_key_and_a_lost_reply(capture):
    checked = capture("traffic-hermes").check("--only", "chats")
    assert states(checked) == {
        "telegram": "contested",
        "agent:main:telegram:dm:42": "answered",
        "agent:main:telegram:dm:43": "silent",
        "agent:main:telegram:dm:44": "unanswered",
        "agent:main:telegram:dm:45": "undelivered",
    }
    assert checked.row(subject="telegram")["facts"]["failing_since"] == "2026-12-26T19:50:00Z"
    assert "401" in checked.row(state="unanswered")["facts"]["error"]
    assert "blocked by the user" in checked.row(state="undelivered")["facts"]["error"]
    assert not any(row["cause"] for row in checked.rows()), "they failed before the channel did"
    assert "ref-" not in json.dumps(checked)


@pytest.mark.parametrize(
    "name", ["openclaw-2026.4.15", "openclaw-2026.7.1", "openclaw-2026.9.6", "hermes-0.19.0"]
)
def test_homes_whose_chats_were_all_answered_are_quiet(capture, name):
    checked = capture(name).check("--only", "chats")
    assert {row["state"] for row in checked.rows() if "last_in" in row["facts"]} == {"answered"}
    assert not checked.alarms()


def test_a_damaged_history_that_the_provider_rejects_six_times(capture):
    home, key = capture("openclaw-2026.7.1"), "agent:main:clean"
    index = home / ".openclaw/agents/main/sessions/sessions.json"
    entries, at = json.loads(index.read_text()), datetime.fromisoformat(home.now).timestamp() - 70
    refusal = {"role": "assistant", "content": [], "stopReason": "error", "errorMessage": "400 no"}
    with index.with_name(entries[key]["sessionFile"].rpartition("/")[2]).open("a") as transcript:
        for step, message in enumerate([{"role": "user", "content": "Hello?"}, refusal] * 6):
            event = {"type": "message", "timestamp": iso(at + step), "message": message}
            print(json.dumps(event), file=transcript)
    entries[key]["status"] = "failed"
    index.write_text(json.dumps(entries))
    (row,) = home.check("--only", "chats").alarms()
    assert (row["subject"], row["state"], row["facts"]["failed_turns"]) == (key, "unanswered", 6)


@pytest.mark.parametrize(("age", "alarms"), [(600, ["telegram deliveries"]), (21 * 86400, [])])
def test_replies_that_piled_up_in_the_queue(capture, age, alarms):
    home = capture("openclaw-2026.7.1")
    at = int(datetime.fromisoformat(home.now).timestamp() - age) * 1000
    add = """INSERT INTO delivery_queue_entries (queue_name, id, status, channel, target,
        last_error, entry_json, enqueued_at, updated_at)
        VALUES ('outbound', ?1, 'failed', 'telegram', '1000', 'bot token rejected', '{}', ?2, ?2)"""
    with closing(sqlite3.connect(home / ".openclaw/state/openclaw.sqlite")) as db, db:
        db.executemany(add, [(f"m{number}", at - number) for number in range(5)])
    found = home.check("--only", "chats").alarms()
    assert [row["subject"] for row in found] == alarms
    assert all(row["facts"]["error"] == "bot token rejected" for row in found)


def test_hermes_lives_on_after_its_only_platform_gave_up(capture):
    home = capture("hermes-0.19.0")
    state = json.loads((home / ".hermes/gateway_state.json").read_text())
    gave_up = {"state": "fatal", "error_message": "gave up", "updated_at": iso(ago(4 * 3600))}
    home.write(".hermes/gateway_state.json", state | {"platforms": {"irc": gave_up}})
    (row,) = home.check("--only", "chats").alarms()
    assert (row["subject"], row["state"]) == ("irc", "disconnected")
    assert "stopped trying" in row["really"]
