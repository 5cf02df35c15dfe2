"""The context that claude-mem adds when a session starts."""

import json
from datetime import UTC, datetime

import pytest

from notgreen.systems.claude_mem.budgets import read_start_ups
from notgreen.systems.claude_mem.install import load_install
from tests.support.in_process import judged, scope_of

NOW = datetime(2026, 10, 18, 12, tzinfo=UTC).timestamp()
USAGE = {"input_tokens": 10, "cache_read_input_tokens": 15_990, "cache_creation_input_tokens": 4000}


def context(chars, project="shop"):
    return f"# [{project}] recent context, 2026-10-18\n".ljust(chars, "x")


def session(home, hours_ago, *added, usages=({"input_tokens": 0}, USAGE)):
    hook = {"type": "hook_additional_context", "hookEvent": "SessionStart", "content": added}
    at = datetime.fromtimestamp(NOW - 3600 * hours_ago, UTC).isoformat()
    rows = [{"type": "attachment", "timestamp": at, "attachment": hook}]
    rows += [{"type": "assistant", "message": {"usage": usage}} for usage in usages]
    home.write(f".claude/projects/-shop/{hours_ago}.jsonl", "\n".join(map(json.dumps, rows)))


def rows(home, config="", **settings):
    home.write(".claude-mem/settings.json", settings)
    scope = scope_of(home, now=NOW)
    found = read_start_ups(scope, load_install(scope)).readings
    return {one.owner: judged("budgets", [one], NOW, config)[one.subject] for one in found}


@pytest.mark.parametrize(
    ("added", "state", "percent"),
    [
        ([context(6000)], "ok", 7),
        (["Another hook's words. " * 2000, context(6000)], "ok", 7),
        ([context(24_000)], "over", 30),
        ([f"<persisted-output>\nPreview (first 2KB):\n{context(2000)}"], "truncated", 2),
    ],
)
def test_its_share_of_the_first_prompt(home, added, state, percent):
    session(home, 1, *added)
    row = rows(home)["shop"]
    assert (row.state, row.facts["percent"], row.facts["prompt_tokens"]) == (state, percent, 20_000)
    assert row.evidence.snippet == '"CLAUDE_MEM_CONTEXT_OBSERVATIONS": "25"' * (state != "ok")
    assert "xxx" not in repr(row)


def test_the_advice_follows_the_settings_and_the_limit_follows_the_config(home):
    session(home, 1, context(24_000))
    row = rows(home, CLAUDE_MEM_CONTEXT_OBSERVATIONS="30", CLAUDE_MEM_CONTEXT_FULL_COUNT="5")[
        "shop"
    ]
    assert list(json.loads(f"{{{row.evidence.snippet}}}").values()) == ["15", "0"]
    assert rows(home, "[budgets]\nstart_up_percent = 40")["shop"].state == "ok"


def test_each_project_is_judged_by_its_latest_answered_session_of_the_week(home):
    session(home, 1, context(24_000), usages=())
    session(home, 2, context(4000))
    session(home, 3, context(24_000))
    session(home, 4, context(24_000, "atlas"))
    session(home, 5, "Only another hook.")
    session(home, 200, context(24_000, "old"))
    assert {name: row.state for name, row in rows(home).items()} == {"shop": "ok", "atlas": "over"}
