"""Real turns are counted as the mock model served them, each once."""

import json

import pytest

from tests.support import Checked
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import wait_for

PROMPT, OUTPUT = 10_000, 8


def spend(rig):
    checked = rig.run("notgreen", "check", "--json", "--only", "spend", check=False)
    return Checked(json.loads(checked.stdout)).row(pane="spend")


@pytest.mark.parametrize("release", ["2026.9.6", "2026.7.1"])
def test_openclaw_chats_a_reset_and_a_job_that_delivers_nothing(tmp_path, model_server, release):
    def set_prices(config):
        prices = {"input": 100, "output": 500, "cacheRead": 0, "cacheWrite": 0}
        config["models"]["providers"]["mock"]["models"][0]["cost"] = prices

    model_server.prompt_tokens = PROMPT
    tokens, cost = PROMPT + OUTPUT, (100 * PROMPT + 500 * OUTPUT) / 1e6
    with OpenClaw(tmp_path, model_server, release) as rig:
        rig.configure(set_prices)
        rig.start()
        model_server.call_tool("read", {"path": "MEMORY.md"})
        rig.turn("hello")
        row = spend(rig)
        assert len(model_server.chats) == 2
        assert (row["state"], row["facts"]["tokens"]) == ("ok", 2 * tokens)

        rig.call("sessions.reset", key="agent:main:main")
        job = rig.call(
            "cron.add",
            name="sweep",
            schedule={"kind": "every", "everyMs": 3_600_000},
            sessionTarget="isolated",
            wakeMode="now",
            payload={"kind": "agentTurn", "message": "Sweep the inbox."},
            delivery={"mode": "none"},
        )
        rig.call("cron.run", id=job["id"], mode="force")
        wait_for(lambda: len(model_server.chats) > 2, "the job's call")
        wait_for(lambda: spend(rig)["facts"]["by_kind"]["job"], "the job's transcript")

    remembered = spend(rig)
    rig.env["XDG_STATE_HOME"] = str(tmp_path / "first-look")
    for row in (remembered, spend(rig)):
        facts = row["facts"]
        assert (facts["calls"], facts["tokens"]) == (len(model_server.chats), 3 * tokens)
        assert facts["cost"] == pytest.approx(3 * cost)
        assert (row["state"], facts["by_kind"]["job"]) == ("idle-burn", tokens)
        assert "the job sweep" in row["really"]


def test_hermes_turns_tools_and_a_resumed_session(hermes, model_server):
    model_server.prompt_tokens = PROMPT
    model_server.call_tool("memory", {"action": "add", "target": "memory", "content": "a heron"})
    for options in ((), ("--continue",)):
        hermes.cli("chat", "-Q", "-q", "remember this", *options)
        facts, calls = spend(hermes)["facts"], len(model_server.chats)
        assert (facts["calls"], facts["tokens"]) == (calls, calls * (PROMPT + OUTPUT))
        assert (facts["cost"], facts["unpriced"]) == (None, ["m1"])
    assert calls >= 3


def test_claude_code_sub_agents_compaction_and_a_fork(claude_code):
    api = claude_code.api
    api.usage |= {"cache_read_input_tokens": 5000, "cache_creation_input_tokens": 300}
    api.call_tool("Agent", {"description": "a", "prompt": "b", "subagent_type": "general-purpose"})
    claude_code.ask("hello")
    resume = "--resume", claude_code.transcripts()[-1].stem

    for arguments in (["/compact"], ["again"], ["a fork", "--fork-session"]):
        claude_code.ask(*arguments, *resume)
        recorded = [row for row in claude_code.rows() if row["type"] == "cost-state"][-1]
        facts = spend(claude_code)["facts"]
        assert facts["tokens"] == len(api.requests) * sum(api.usage.values())
        assert facts["cost"] == pytest.approx(recorded["totalCostUSD"])


def test_claude_code_on_a_subscription_shows_tokens(claude_code):
    del claude_code.env["ANTHROPIC_API_KEY"]
    claude_code.env["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up"
    claude_code.ask("hello")

    facts = spend(claude_code)["facts"]
    assert (facts["tokens"], facts["cost"], facts["unpriced"]) == (1208, None, [])
