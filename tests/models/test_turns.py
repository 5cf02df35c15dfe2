"""Models judged from the turns that really ran."""

import json
import time
from datetime import datetime

import pytest

from tests.models.recording import (
    DAY,
    HOUR,
    claude_code_rows,
    hermes_rows,
    iso,
    ms,
    openclaw_rows,
    store_auth,
    turns,
)
from tests.support.in_process import states_of
from tests.support.openclaw_home import RELEASES, OpenClawHome


def claw_with(home, release="2026.9.6", fallbacks=(), logging=None, **defaults):
    model = {"primary": "a/big", "fallbacks": list(fallbacks)}
    agents = {"defaults": {"model": model, **defaults}}
    return OpenClawHome(home, release, agents=agents, logging=logging)


def chat(claw, *written, name="main", ago=HOUR):
    claw.chat(name, *turns(*written, ago=ago))


@pytest.mark.parametrize("release", RELEASES)
def test_a_refused_key_is_seen_in_every_generation(home, release):
    chat(claw_with(home, release), "a/big", "a/big:401")
    row = openclaw_rows(home)["a/big"]
    assert (row.state, row.quote) == ("refused", "401 Not today")
    assert (row.facts["agents"], row.facts["primary_for"]) == (["main"], ["main"])
    assert row.facts["last_success"].endswith("Z")


@pytest.mark.parametrize(
    ("written", "ago", "state"),
    [
        (["a/big:402"], HOUR, "refused"),
        (["a/big:403", "a/big:500"], 3 * DAY, "refused"),
        (["a/big a/big:401"], HOUR, "refused"),
        (["a/big:401", "a/big"], HOUR, "ok"),
        (["a/big:401"], 8 * DAY, "unprobed"),
        (["a/big:429", "a/big:500", "a/big:empty a/big:empty"], HOUR, "erroring"),
        (["a/big:500", "a/big:aborted", "a/big:500", "a/big:500"], HOUR, "erroring"),
        (["a/big:500"] * 3, 1.1 * DAY, "unprobed"),
        (["a/big", "a/big:500", "a/big:500"], HOUR, "unprobed"),
        (["a/big:429 a/big:429 a/big:429 a/big:429"], HOUR, "unprobed"),
        (["a/big:500 a/big"] * 3, HOUR, "ok"),
        (["a/big a/big:empty"] * 3, HOUR, "ok"),
        (["a/big"], 2 * DAY, "unprobed"),
    ],
)
def test_what_counts_as_failing_and_when_it_fades(home, written, ago, state):
    chat(claw_with(home, "2026.7.1"), *written, ago=ago)
    assert openclaw_rows(home)["a/big"].state == state


@pytest.mark.parametrize(
    ("written", "state", "also"),
    [
        (["a/big", "b/spare", "b/spare"], "falling-back", None),
        (["a/big", "b/spare"], "ok", None),
        (["a/big", "a/big", "a/big:401 b/spare"], "refused", ["falling-back"]),
        (["b/spare", "b/spare", "a/big:401 b/spare:500"], "refused", None),
        (["c/earlier", "c/earlier", "a/big"], "ok", None),
    ],
)
def test_a_fallback_that_has_taken_over(home, written, state, also):
    chat(claw_with(home, fallbacks=["b/spare"]), *written)
    row = openclaw_rows(home)["a/big"]
    assert (row.state, row.facts.get("also")) == (state, also)


def test_a_pin_or_a_change_of_first_choice_is_no_takeover(home):
    claw = claw_with(home, "2026.7.1", ["b/spare"])
    chat(claw, "b/spare", "b/spare", name="pinned")
    chat(claw, "a/big")
    index = json.loads((claw.sessions / "sessions.json").read_text())
    index["agent:main:pinned"] |= {"providerOverride": "b", "modelOverride": "spare"}
    home.write(claw.sessions / "sessions.json", index)
    assert openclaw_rows(home)["a/big"].state == "ok"
    claw_with(home, "2026.7.1", model={"primary": "b/spare", "fallbacks": ["a/big"]})
    assert openclaw_rows(home)["b/spare"].state == "ok"


def test_a_failure_that_only_the_log_or_the_auth_state_holds(home):
    said = {"decision": "candidate_failed", "candidateProvider": "a", "candidateModel": "big"}
    lines = [{"1": said | {"runId": n, "status": 500}, "time": iso(900 - n)} for n in (1, 1, 2, 3)]
    log = home.write("claw.log", "\n".join(map(json.dumps, lines)))
    claw = claw_with(home, logging={"file": str(log)}, heartbeat={"model": "c/beat"})
    chat(claw, "a/big")
    usage = {"cooldownUntil": ms(570), "cooldownReason": "auth", "lastFailureAt": ms(600)}
    earlier = usage | {"lastFailureAt": ms(2 * HOUR)}
    store_auth(claw, {}, usageStats={"inline-api-key:c": usage, "inline-api-key:a": earlier})
    rows = openclaw_rows(home)
    assert states_of(rows) == {"a/big": "erroring", "c/beat": "refused"}
    assert rows["a/big"].facts["failed_turns"] == 3


def test_models_behind_one_key_are_one_alarm_and_recover_together(home):
    claw = claw_with(home, "2026.7.1", heartbeat={"model": "a/small"}, subagents={"model": "b/x"})
    failures = "a/big:401", "a/small:401", "b/x:401"
    chat(claw, *failures)
    rows = openclaw_rows(home)
    assert [row.cause for row in rows.values()] == [None, rows["a/big"].id, None]
    chat(claw, "a/big", name="later", ago=60)
    assert states_of(openclaw_rows(home)) == {
        "a/big": "ok",
        "a/small": "unprobed",
        "b/x": "refused",
    }


def test_a_model_that_was_given_up_raises_nothing_and_side_models_have_rows(home):
    search = {"provider": "openai", "model": "embedder"}
    claw = claw_with(home, compaction={"model": "c/short"}, memorySearch=search)
    chat(claw, "old/one:401")
    rows = openclaw_rows(home)
    assert rows["old/one"].state == "unused"
    assert rows["openai/embedder"].facts["used_by"] == ["memory search of main"]
    assert rows["c/short"].facts["primary_for"] == []


def test_jobs_point_to_their_model_unless_the_fault_is_their_own(home):
    chat(claw_with(home, "2026.4.15"), "a/big", "a/big:401")
    errors = {"digest": "FailoverError: 401 Not today", "lost": "Channel is required"}
    times = {"lastRunAtMs": ms(60), "nextRunAtMs": ms(60 - DAY)}
    jobs = [
        {
            "id": name,
            "schedule": {"kind": "every", "everyMs": 86_400_000},
            "sessionTarget": "isolated",
            "payload": {"kind": "agentTurn", "message": "Go."},
            "state": times | {"lastRunStatus": "error", "lastError": error},
        }
        for name, error in errors.items()
    ]
    home.write(".openclaw/cron/jobs.json", {"version": 1, "jobs": jobs})

    checked = home.check("--only", "models,jobs,sessions")

    assert checked.row(subject="digest")["cause"] == checked.row(state="refused")["id"]
    assert checked.row(subject="lost")["cause"] is None
    blocks = checked.row(pane="sessions")["evidence"]["blocks"]
    recent = next(block["rows"] for block in blocks if block["title"] == "Recent turns")
    assert [row[-1] for row in recent] == ["answered", "HTTP 401"]


def test_hermes_side_models_have_rows_and_their_failures_count(home):
    auxiliary = {
        "compression": {"provider": "openrouter", "model": "squeeze"},
        "vision": {"provider": "auto", "model": ""},
        "title_generation": {"enabled": False, "model": "titler"},
    }
    settings = {"model": "big", "auxiliary": auxiliary, "delegation": {"model": "helper"}}
    home.write(".hermes/config.yaml", settings)
    at = f"{datetime.fromtimestamp(time.time() - 60).astimezone():%F %T},000"
    failure = "Summary model 'squeeze' failed (Error code: 401 - No such key)."
    home.write(".hermes/logs/errors.log", f"{at} WARNING agent.context_compressor: {failure}\n")
    expected = {"big": "unprobed", "squeeze": "refused", "helper": "unprobed"}
    assert states_of(hermes_rows(home)) == expected


def test_hermes_is_refused_only_until_its_next_success(capture):
    home = capture("traffic-hermes")
    assert not home.check("--only", "models").alarms()
    home.now = "2026-12-26T19:49:09.999Z"
    assert home.check("--only", "models").row(subject="large")["state"] == "refused"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ([("opus", 400, "billing_error")], {"opus": "refused"}),
        ([("opus", None, "authentication_failed")], {"opus": "refused"}),
        ([("opus", 429, "rate_limit")] * 3, {"opus": "erroring"}),
        ([("opus", 401, "authentication_failed"), ("opus", None, "")], {"opus": "ok"}),
        (
            [*[("opsu", 404, "model_not_found")] * 3, ("opus", None, "")],
            {"opsu": "unused", "opus": "ok"},
        ),
    ],
)
def test_claude_code(home, written, expected):
    for number, (model, status, error) in enumerate(written):
        message = {"id": number + 1, "model": "<synthetic>" if error else model}
        message["content"] = [{"type": "text", "text": "Something."}]
        row = {"type": "assistant", "timestamp": iso(HOUR - number), "message": message}
        row |= {"isApiErrorMessage": bool(error), "apiErrorStatus": status, "error": error}
        row["requestedModel"] = model
        home.write(f".claude/projects/-work/{number}.jsonl", json.dumps(row) + "\n")
    assert states_of(claude_code_rows(home)) == expected
