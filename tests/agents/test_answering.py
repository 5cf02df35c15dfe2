"""The verdict on an agent, from the rows of its gateway, channels, chats and model."""

import pytest

from notgreen.model.findings import Finding
from notgreen.readings.agents import DeclaredAgent
from notgreen.rules.agents import judge_agents

GATEWAY = "units/toy/gateway"
EARLIER, LATER = "2026-12-26T10:00:00Z", "2026-12-26T11:00:00Z"
VERDICTS = {
    "fail": "down logged-out unanswered undelivered refused",
    "unknown": "unknown",
    "note": "unproven missed waiting",
    "idle": "stopped off silent unwatched",
    "ok": "running listening answered ok",
}


def row(pane, subject, state, owner="", cause=None, source="", **facts):
    return Finding(
        id=f"{pane}/toy/{subject}",
        pane=pane,
        system="toy",
        owner=owner,
        subject=subject,
        state=state,
        verdict=next(verdict for verdict, names in VERDICTS.items() if state in names.split()),
        says="",
        really=f"{subject} is {state}",
        cause=cause,
        source=source,
        facts=facts,
    )


def gateway(state="running"):
    return row("units", "gateway", state)


def channel(state="listening", name="telegram", serves="main"):
    return row("chats", name, state, agents=[serves])


def chat(state="answered", at=EARLIER, owner="main", cause=None):
    last_out = at if state == "answered" else None
    return row("chats", f"{owner}:{at}", state, owner, cause, last_in=at, last_out=last_out)


def model(state, **facts):
    return row("models", "big", state, agents=["main"], primary_for=["main"], **facts)


def agents(rows, reading=False):
    declared = [
        DeclaredAgent(system="toy", owner="", subject=name, runs_on="Toy", gateway_id=GATEWAY)
        for name in ("main", "shop")
    ]
    return {agent.name: agent for agent in judge_agents(declared, rows, reading)}


@pytest.mark.parametrize(
    ("rows", "state"),
    [
        ([gateway(), channel(), chat()], "answering"),
        ([gateway(), chat()], "answering"),
        ([gateway(), channel(), chat(), chat("waiting", LATER)], "answering"),
        ([gateway(), channel(), chat(), chat("silent", LATER)], "answering"),
        ([gateway(), channel(), chat("missed"), chat(at=LATER)], "answering"),
        ([gateway(), channel(), channel("off", "irc"), chat()], "answering"),
        ([gateway(), channel(), chat(), model("refused", also=["falling-back"])], "answering"),
        ([gateway(), channel()], "listening"),
        ([gateway()], "idle"),
        ([gateway("stopped"), chat()], "stopped"),
        ([gateway("down"), channel(), chat()], "not-answering"),
        ([gateway(), channel("logged-out"), chat()], "not-answering"),
        ([gateway(), channel(), chat(), model("refused")], "not-answering"),
        ([gateway(), channel(), chat(), chat("unanswered", LATER)], "not-answering"),
        ([gateway(), channel(), chat("undelivered"), chat(at=LATER)], "partly-answering"),
        ([gateway(), channel(), channel("logged-out", "irc"), chat()], "partly-answering"),
        ([gateway(), channel("unproven"), chat()], "unproven"),
        ([gateway(), channel(), chat(), chat("missed", LATER)], "unproven"),
        ([gateway("unwatched"), chat()], "unproven"),
        ([gateway(), channel(), chat(), row("chats", "store", "unknown")], "unknown"),
    ],
)
def test_the_state_follows_the_way_of_a_message(rows, state):
    assert agents(rows)["main"].state == state


def test_one_agents_trouble_is_not_its_neighbours():
    unreadable = row("chats", "x", "unknown", source="toy/chats-shop", source_state="unreadable")
    rows = [gateway(), channel(), chat(), channel("logged-out", "irc", "shop"), unreadable]
    judged = agents(rows)
    assert (judged["main"].state, judged["shop"].state) == ("answering", "not-answering")
    assert [each.name for each in judged["shop"].channels] == ["irc"]


def test_it_names_the_first_cause_and_not_its_consequence():
    login = row("models", "login", "refused")
    main = agents([gateway(), channel(), login, chat("unanswered", cause=login.id)])["main"]
    assert (main.cause, main.really) == (login.id, "login is refused")


def test_it_is_not_green_while_rows_are_still_to_come():
    assert agents([gateway(), channel(), chat()], reading=True)["main"].verdict == "unknown"


def test_it_carries_the_last_reply_and_the_days_spend():
    spend = row("spend", "main", "ok", "main", tokens=1200, cost=0.5)
    judged = agents([gateway(), chat(), chat(at=LATER), spend])
    main, shop = judged["main"], judged["shop"]
    assert (main.last_reply.hour, main.tokens, main.cost) == (11, 1200, 0.5)
    assert (shop.last_reply, shop.tokens, shop.cost) == (None, None, None)
