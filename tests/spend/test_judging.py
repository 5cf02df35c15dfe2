"""Each state, beside a healthy agent that looks like it."""

import sys
from importlib.util import find_spec

import pytest

from notgreen.config.loading import parse_config
from tests.support import need
from tests.support.model_calls import DAY, HOUR, answer, look, turn
from tests.support.openclaw_home import OpenClawHome

HEARTBEAT = {"kind": "internal_system", "sourceTool": "heartbeat"}
SONNET = "anthropic/claude-sonnet-4-6"


def judge(home, *events, chat="main", config="", **settings):
    OpenClawHome(home, "2026.7.1", **settings).chat(chat, *events)
    return look(home, config=config)[0]


def days(*costs):
    """One turn on each day, the last today. None is a day with no turn."""
    ages = reversed(range(len(costs)))
    dated = [(age, cost) for age, cost in zip(ages, costs, strict=True) if cost is not None]
    return [event for age, cost in dated for event in turn(age * DAY + 3 * HOUR, cost)]


@pytest.mark.parametrize(
    ("costs", "state"),
    [
        ([0.5] * 7 + [1.5], "runaway"),
        ([0.5] * 7 + [1.4], "ok"),
        ([0.5] * 6 + [40, 2], "runaway"),
        ([0.01] * 7 + [0.9], "ok"),
        ([30] * 8, "ok"),
        ([30], "ok"),
        ([0.1, 30], "ok"),
        ([6, None, None, None, 5, None, None, 7], "ok"),
        ([6, None, None, None, 5, None, None, 70], "runaway"),
        ([0] * 7 + [5], "ok"),  # their price was unknown, not zero
        ([0.5] * 7 + [None], "unused"),
    ],
)
def test_a_day_is_measured_against_the_week_before(home, costs, state):
    assert judge(home, *days(*costs)).state == state


@pytest.mark.parametrize(
    ("limits", "state", "gauge"),
    [
        ("", "ok", None),
        ("daily_limit = 4", "over-budget", (5, 4)),
        ("daily_limit = 5", "ok", (5, 5)),
        ("daily_limit = 4\nagent_limits = { main = 6 }", "ok", (5, 6)),
        ("daily_limit = 9\ndaily_tokens = 999", "over-budget", (1000, 999)),
    ],
)
def test_limits(home, limits, state, gauge):
    row = judge(home, *days(80, 5), config=f"[spend]\n{limits}")

    assert (row.state, row.gauge, row.measures) == (state, gauge, {"cost": 5, "tokens": 1000})
    chart = next(block for block in row.evidence.blocks if block.title == "The last 14 days")
    assert [len(day[-1]) for day in chart.rows] == [0] * 12 + [24, 2]


@pytest.mark.parametrize("line", ["daily_limit = -1", 'daily_limit = "$5"', "daily_limit = nan"])
def test_a_bad_limit_is_refused_by_name(line):
    with pytest.raises(Exception, match="daily_limit"):
        parse_config(f"[spend]\n{line}")


def tool(name, **arguments):
    return [{"type": "toolCall", "name": name, "arguments": arguments}]


@pytest.mark.parametrize(
    ("replies", "state"),
    [
        (["HEARTBEAT_OK"], "idle-burn"),
        (["All quiet. HEARTBEAT_OK"], "idle-burn"),
        ([tool("read"), "NO_REPLY"], "idle-burn"),
        ([tool("heartbeat_respond", notify=False), "Noted."], "idle-burn"),
        ([tool("heartbeat_respond", notify=True), "NO_REPLY"], "ok"),
        ([tool("message", action="send"), "NO_REPLY"], "ok"),
        (["The disk is nearly full."], "ok"),
    ],
)
def test_heartbeats_burn_only_if_they_deliver_nothing(home, replies, state):
    first, *later = replies
    events = turn(HOUR, 1.2, first, provenance=HEARTBEAT)
    row = judge(home, *events, *(answer(HOUR - 5, 0.1, reply) for reply in later))

    assert (row.state, row.facts["by_kind"]["heartbeat"]) == (state, 1000 * len(replies))


@pytest.mark.parametrize(
    ("mode", "cost", "state"),
    [("none", 2, "idle-burn"), ("none", 0.9, "ok"), ("announce", 2, "ok")],
)
def test_a_job_burns_if_it_delivers_nowhere(home, mode, cost, state):
    job = {"id": "j1", "name": "sweep", "schedule": {"kind": "cron", "expr": "0 */6 * * *"}}
    job |= {"payload": {"kind": "agentTurn"}, "delivery": {"mode": mode}}
    home.write(".openclaw/cron/jobs.json", {"version": 1, "jobs": [job]})
    row = judge(home, *turn(HOUR, cost), chat="cron:j1")

    assert row.state == state
    assert "the job sweep" in row.really
    assert ("$8.00 a day" in row.really) == (state == "idle-burn")


@pytest.mark.parametrize(("chat", "state"), [("cron:j1", "unknown"), ("main", "ok")])
def test_what_a_job_cost_is_not_green_while_the_jobs_cannot_be_read(home, chat, state):
    home.write(".openclaw/cron/jobs.json", "{")

    assert judge(home, *turn(HOUR, 2), chat=chat).state == state


def test_a_row_names_no_person(home):
    row = judge(home, *turn(HOUR, 3), chat="sms:direct:5550100", config="[spend]\ndaily_limit = 1")
    assert "100% went to one chat" in row.really
    assert row.facts["top"][0]["name"] == "agent:main:sms:direct:5550100"


def test_a_silent_chat_is_not_idle_burn(home):
    assert judge(home, *turn(HOUR, 3, "NO_REPLY")).state == "ok"


def test_a_recorded_cost_comes_before_the_list_price_and_an_unknown_one_is_named(home):
    need(find_spec("genai_prices"), "needs the extra `prices`")
    cached = {"output": 1000, "cacheRead": 10_000, "cacheWrite": 2000}
    row = judge(
        home,
        answer(60, 0.5, model=SONNET),
        answer(50, model=SONNET, usage=cached),
        answer(40, model="acme/large"),
        answer(30, model="ollama/gpt-oss-20b"),
    )

    assert row.facts["cost"] == pytest.approx(0.5 + 0.003 + 0.015 + 0.003 + 0.0075)
    assert row.facts["unpriced"] == ["acme/large", "ollama/gpt-oss-20b"]
    assert row.facts["estimated"] and "at least $0.53" in row.really


def test_without_the_price_table_the_row_says_how_to_get_it(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "genai_prices", None)
    row = judge(home, answer(50, model=SONNET))

    assert (row.state, row.facts["cost"], row.facts["unpriced"]) == ("ok", None, [SONNET])
    assert "notgreen[prices]" in row.evidence.remedy


@pytest.mark.parametrize(
    ("model", "modes", "cost"),
    [
        ("openai-codex/gpt-5.4", [], None),
        (SONNET, ["token"], None),
        (SONNET, ["token", "api_key"], 50),
    ],
)
def test_a_subscription_shows_as_tokens(home, model, modes, cost):
    profiles = {mode: {"provider": "anthropic", "mode": mode} for mode in modes}
    limit = "[spend]\ndaily_limit = 5"
    row = judge(home, answer(50, 50, model=model), config=limit, auth={"profiles": profiles})

    assert (row.facts["cost"], row.facts["tokens"], row.facts["unpriced"]) == (cost, 1000, [])
    assert row.state == ("over-budget" if cost else "ok")


def test_an_agent_whose_provider_counts_nothing_is_not_unused(home):
    row = judge(home, answer(50, tokens=0))
    assert (row.state, row.facts["cost"]) == ("ok", None)
    assert "reports no tokens" in row.really


def test_a_transcript_that_cannot_be_read_is_not_green_and_hides_no_alarm(home):
    home.write(".openclaw/agents/main/sessions/odd.jsonl", "not\nJSON\n")
    row = judge(home, *turn(HOUR, 3))
    assert (row.state, row.facts) == ("unknown", {})
    assert "odd.jsonl" in row.quote

    row, _ = look(home, config="[spend]\ndaily_limit = 1")
    assert row.state == "over-budget" and "at least $3.00" in row.really
