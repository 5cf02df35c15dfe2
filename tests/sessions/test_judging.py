import time

from notgreen.demo import sessions as demo
from notgreen.demo.stage import DAY, Stage

INDEX = ".openclaw/agents/main/sessions/sessions.json"


def entry(percent=10, idle=0, **fields):
    updated = (time.time() - idle) * 1000
    return {
        "sessionId": "s",
        "updatedAt": updated,
        "totalTokens": percent * 10,
        "contextTokens": 1000,
        **fields,
    }


def test_each_state_beside_its_quiet_twin(home):
    pin = {"providerOverride": "lan", "modelOverride": "old"}
    cases = {
        "light": (entry(39), "ok"),
        "heavy": (entry(74), "heavy"),
        "bloated": (entry(75), "bloated"),
        "dormant": (entry(90, idle=31 * DAY), "heavy"),
        "cron:job": (entry(90), "heavy"),
        "subagent:done": (entry(90, status="done"), "heavy"),
        "subagent:long-done": (entry(90, idle=2 * DAY, status="done"), "ok"),
        "subagent:busy": (entry(status="running", **pin), "ok"),
        "stale-count": (entry(90, totalTokensFresh=False), "unmeasured"),
        "no-window": (entry(contextTokens=None), "unmeasured"),
        "pinned": (entry(**pin), "pinned"),
        "child": (entry(parentSessionKey="agent:main:pinned"), "ok"),
        "archived": (entry(archivedAt=1, **pin), "ok"),
        "last-used": (entry(modelProvider="lan", model="old"), "ok"),
        "same": (entry(providerOverride="lan", modelOverride="new"), "pinned-default"),
        "both": (entry(90, **pin), "pinned"),
        "unsaved": (entry(compactionCount=2, memoryFlushCompactionCount=0), "unsaved"),
        "saved": (entry(compactionCount=2, memoryFlushCompactionCount=1), "ok"),
        "damaged": (entry(totalTokens="many"), "unknown"),
    }
    home.write(".openclaw/openclaw.json", {"agents": {"defaults": {"model": "lan/new"}}})
    home.write(INDEX, {f"agent:main:{name}": case[0] for name, case in cases.items()})

    checked = home.check("--only", "sessions")

    states = {row["subject"].removeprefix("agent:main:"): row["state"] for row in checked.rows()}
    assert states == {name: case[1] for name, case in cases.items()}
    assert checked.row(subject="agent:main:both")["facts"]["also"] == ["bloated"]


def test_the_fixed_part_is_never_more_than_the_last_prompt(home):
    report = {"systemPrompt": {"chars": 4000, "projectContextChars": 3000}}
    home.write(".openclaw/openclaw.json", {})
    summarised = entry(1, systemPromptReport=report, compactionCount=1)
    main = entry(79, systemPromptReport=report)
    home.write(INDEX, {"agent:main:main": main, "agent:main:summarised": summarised})
    checked = home.check("--only", "sessions")
    facts = checked.row(subject="agent:main:main")["facts"]
    assert facts["fixed_tokens"] == facts["tokens"] == 790
    assert "fixed_tokens" not in checked.row(subject="agent:main:summarised")["facts"]


def test_a_damaged_store_is_unknown_and_an_unused_agent_is_absent(home):
    entries = {"main": {}, "ops": {}, "new": {}}
    config = {"meta": {"lastTouchedVersion": "2026.9.6"}, "agents": {"entries": entries}}
    home.write(".openclaw/openclaw.json", config)
    home.write(INDEX, "[]")
    home.write(".openclaw/agents/ops/agent/openclaw-agent.sqlite", "not a database " * 20)
    home.write(".hermes/state.db", "")

    checked = home.check("--only", "sessions")

    assert [row["state"] for row in checked.rows()] == ["unknown"] * 3
    assert checked.source("openclaw/sessions-new")["state"] == "absent"
    assert not (home / ".openclaw/agents/new").exists()


def test_turn_times_tell_a_heavy_session_from_a_slow_model(home):
    stage = Stage(home.path, time.time())
    demo.plant(stage)
    stage.write_settings()

    checked = home.check("--only", "sessions")

    def conclusion(key):
        blocks = checked.row(subject=key)["evidence"]["blocks"]
        return dict(next(b for b in blocks if b["title"].startswith("Turn time"))["rows"])["so"]

    assert conclusion("agent:main:main") == "It is this session that is slow, not the model."
    assert "not much slower" in conclusion("agent:main:matrix:direct:sam")
