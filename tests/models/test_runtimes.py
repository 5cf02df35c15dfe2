"""The models that the agents' own configs, jobs and pins name."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from tests.models import replies
from tests.models.replies import declare, states
from tests.support.live import plan_for, running, until
from tests.support.live import row as live_row

SCHEMA_ERROR = "FailoverError: LLM request failed: provider rejected the request schema"


def provider(url, *names):
    models = [{"id": name, "contextWindow": 131072} for name in names]
    return {"baseUrl": f"{url}/v1", "api": "openai-completions", "models": models}


def openclaw(home, providers, **agents):
    listed = [
        {"id": name, "model": {"primary": m[0], "fallbacks": m[1:]}} for name, m in agents.items()
    ]
    config = {"models": {"providers": providers}, "agents": {"list": listed}}
    home.write(".openclaw/openclaw.json", config)


def job(name, agent="main", error=None, enabled=True, **payload):
    state = {"lastRunStatus": "error", "lastError": error, "lastRunAtMs": time.time() * 1000}
    return {
        "id": name,
        "agentId": agent,
        "enabled": enabled,
        "schedule": {"kind": "every", "everyMs": 60000},
        "payload": {"kind": "agentTurn", **payload},
        "state": state if error else {},
    }


def test_only_a_model_that_an_agent_job_or_pin_uses_raises_an_alarm(home, serve, dead_url):
    lan = provider(serve(replies.llama_cpp("new.gguf")).url, "new", "pinned", "spare", "paused")
    attic = provider(dead_url(), "one", "two", "three")
    openclaw(home, {"lan": lan, "attic": attic}, main=["lan/new"], cloud=["anthropic/claude"])
    jobs = [
        job("a", model="attic/one"),
        job("b", model="attic/two"),
        job("c", model="lan/paused", enabled=False),
    ]
    home.write(".openclaw/cron/jobs.json", {"version": 1, "jobs": jobs})
    pin = {"sessionId": "s", "providerOverride": "lan", "modelOverride": "pinned"}
    home.write(".openclaw/agents/main/sessions/sessions.json", {"agent:main:x": pin})

    checked = home.check("--only", "models")

    assert states(checked) == {
        "lan/new": "ok",
        "lan/pinned": "wrong-model",
        "attic/one": "unreachable",
        "attic/two": "unreachable",
        "anthropic/claude": "unprobed",
    } | dict.fromkeys(["lan/spare", "lan/paused", "attic/three"], "unused")
    assert checked.row(subject="lan/pinned")["facts"]["used_by"] == ["1 pinned session of main"]
    assert checked.row(subject="attic/one")["cause"] == checked.row(subject="attic/two")["id"]


def test_fallbacks_that_would_not_help(home, serve, dead_url):
    primaries = ("sound", "stranded", "shared", "unrescued", "retried", "napping")
    laptop = dead_url()
    providers = {
        "lan": provider(serve(replies.openai(*primaries, "twin")).url),
        "other": provider(serve(replies.openai("b")).url),
        "attic": provider(dead_url()),
        "laptop": provider(laptop),
    }
    openclaw(
        home,
        providers,
        sound=["lan/sound", "attic/b", "other/b"],
        stranded=["lan/stranded", "attic/b"],
        shared=["lan/shared", "lan/twin"],
        unrescued=["lan/unrescued", "other/b"],
        retried=["lan/retried", "other/b"],
        napping=["lan/napping", "laptop/b"],
    )
    jobs = [
        job("a", "unrescued", SCHEMA_ERROR),
        job("b", "retried", "All models failed (2): lan/retried: 400"),
        job("c", "sound", SCHEMA_ERROR, fallbacks=[]),
    ]
    home.write(".openclaw/cron/jobs.json", {"version": 1, "jobs": jobs})
    home.configure(declare(laptop.replace("127.0.0.1", "localhost"), "b", "may_sleep = true"))

    checked = home.check("--only", "models")

    assert {name: states(checked)[f"lan/{name}"] for name in primaries} == {
        "sound": "ok",
        "stranded": "no-fallback",
        "shared": "shared-fallback",
        "unrescued": "no-fallback",
        "retried": "ok",
        "napping": "ok",
    }
    assert checked.row(subject="lan/stranded")["cause"] == checked.row(subject="attic/b")["id"]
    assert states(checked)["laptop/b"] == "asleep"


def test_a_provider_cools_down_while_none_of_its_profiles_can_be_used(home):
    openclaw(
        home, {}, main=["broke/m", "spare/m", "past/m", "slow/m", "slow/other"], ops=["broke/x"]
    )
    later, earlier = (time.time() + 600) * 1000, (time.time() - 600) * 1000
    usage = {
        "inline-api-key:broke": {"disabledUntil": later, "disabledReason": "billing"},
        "spare:first": {"disabledUntil": later},
        "spare:second": {"lastUsed": earlier},
        "past:default": {"disabledUntil": earlier},
        "slow:default": {"cooldownUntil": later, "cooldownModel": "m"},
    }
    path = home.write(".openclaw/agents/main/agent/openclaw-agent.sqlite", "")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE auth_profile_state (state_key, state_json, updated_at)")
        db.execute(
            "INSERT INTO auth_profile_state VALUES ('primary', ?, 0)",
            [json.dumps({"usageStats": usage})],
        )
    home.write(
        ".claude-mem/observer-health.json",
        {"quotaCooldown": {"provider": "claude", "until": later}},
    )

    checked = home.check("--only", "models")

    assert {row["subject"] for row in checked.alarms()} == {"broke/m", "slow/m", "claude"}
    assert "lack of credit" in checked.row(subject="broke/m", state="cooling-down")["really"]


def test_a_damaged_store_is_unknown_and_hides_no_configured_model(home, serve):
    openclaw(home, {"lan": provider(serve(replies.openai("m")).url)}, main=["lan/m"])
    home.write(".openclaw/agents/main/sessions/sessions.json", "{")
    home.write(".openclaw/cron/jobs.json", "{")
    checked = home.check("--only", "models,sessions,jobs")
    assert checked.row(subject="lan/m")["state"] == "ok"
    for subject, pane in (("pins and cooldowns of main", "sessions"), ("models of jobs", "jobs")):
        row = checked.row(subject=subject, state="unknown")
        assert row["cause"] == checked.row(pane=pane)["id"]


def test_a_job_that_skips_for_a_dead_server_points_to_its_model(home, dead_url):
    openclaw(home, {"attic": provider(dead_url(), "old")}, main=["cloud/m"])
    state = {"lastRunStatus": "skipped", "lastError": "the local provider preflight failed"}
    home.write(".openclaw/cron/jobs.json", {"jobs": [job("a", model="old") | {"state": state}]})
    checked = home.check("--only", "models,jobs")
    assert checked.row(state="never-ran")["cause"] == checked.row(state="unreachable")["id"]


async def test_a_new_pin_shows_without_waiting_for_the_poll(home):
    openclaw(home, {}, main=["cloud/m"])
    index = home.write(".openclaw/agents/main/sessions/sessions.json", {})
    home.configure('[refresh]\npoll = "1h"')
    async with running(plan_for("--only", "models")) as box:
        home.write(index, {"agent:main:x": {"providerOverride": "cloud", "modelOverride": "big"}})
        assert await until(lambda: live_row(box, subject="cloud/big"))


def test_hermes_and_claude_mem_name_servers_too(home, serve, dead_url):
    lan = serve(replies.llama_cpp("ornith.gguf", 32768))
    gpu = serve(replies.openai("backup"))
    default = {
        "default": "ornith",
        "provider": "custom",
        "base_url": lan.url,
        "context_length": 65536,
    }
    config = {
        "model": default,
        "providers": {"gpu": {"api": f"{gpu.url}/v1", "key_env": "GPU_KEY"}},
        "fallback_providers": [{"provider": "custom:gpu", "model": "backup"}],
    }
    home.write(".hermes/config.yaml", config)
    home.write(".hermes/.env", "GPU_KEY=open-sesame")
    pin = {"model": "qwen", "provider": "custom", "base_url": f"{lan.url}/v1"}
    home.write(
        ".hermes/sessions/sessions.json", {"chat": {"session_id": "s", "model_override": pin}}
    )
    moved_on = {"default": "claude", "provider": "anthropic", "base_url": dead_url()}
    home.write(".hermes/profiles/cloud/config.yaml", {"model": moved_on})
    observer = {
        "PROVIDER": "openrouter",
        "OPENROUTER_MODEL": "tiny",
        "OPENROUTER_BASE_URL": gpu.url,
    }
    home.write(".claude-mem/settings.json", {f"CLAUDE_MEM_{k}": v for k, v in observer.items()})

    assert states(home.check("--only", "models")) == {
        "ornith": "small-window",
        "qwen": "wrong-model",
        "backup": "ok",
        "claude": "unprobed",
        "tiny": "wrong-model",
    }
    assert "Bearer open-sesame" in [
        request.headers.get("authorization") for request in gpu.requests
    ]


def test_the_loopback_of_another_home_does_not_read_as_dead(home, serve, dead_url, tmp_path):
    ours = serve(replies.openai("something-else"))
    for name, url in (("volume", dead_url()), ("boxed", ours.url)):
        openclaw(type(home)(tmp_path / name), {"lan": provider(url)}, main=["lan/m"])
    home.configure(f"""[[home]]
        path = "{tmp_path}/volume"
        [[home]]
        path = "{tmp_path}/boxed"
        command_prefix = ["env"]""")

    rows = home.check("--only", "models").rows()

    assert [row["state"] for row in rows] == ["unprobed", "unprobed"]
    assert not ours.requests


@pytest.mark.parametrize(
    ("name", "subject", "used_by"),
    [
        ("openclaw-2026.9.6", "attic/old-7b", ["job attic-check", "1 pinned session of ops"]),
        ("openclaw-2026.7.1", "spare/spare-3b", ["job notes-backup"]),
        ("openclaw-2026.4.15", "lan/old-14b", ["1 pinned session of main"]),
        ("hermes-0.19.0", "qwen3.6-27b", ["1 pinned session"]),
    ],
)
def test_saved_files_tell_who_uses_what_and_which_model_failed_its_turns(
    capture, name, subject, used_by
):
    checked = capture(name).check("--only", "models")
    assert checked.row(subject=subject, state="unprobed")["facts"]["used_by"] == used_by
    failing = {"lan/broken-7b": "erroring"} if name[-3:] in ("7.1", ".15") else {}
    assert {row["subject"]: row["state"] for row in checked.alarms()} == failing
