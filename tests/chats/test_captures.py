"""The known answers of homes that the real programs wrote."""

import json

import pytest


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
