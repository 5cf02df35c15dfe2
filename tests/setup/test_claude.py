"""The settings of Claude Code and claude-mem, and Claude Code's extensions."""

import json
import os
import time
from datetime import UTC, datetime

import pytest

from tests.setup.conftest import setup_rows
from tests.support.in_process import states_of


def session(home, ago, *attachments, entrypoint="cli"):
    at = datetime.fromtimestamp(time.time() - ago, UTC).isoformat()
    shared = {"timestamp": at, "cwd": str(home / "shop"), "version": "2.1.358"}
    shared["entrypoint"] = entrypoint
    rows = [{"type": "attachment", "attachment": each} for each in attachments]
    lines = (json.dumps(row | shared) for row in [*rows, {"type": "assistant"}])
    home.write(f".claude/projects/-shop/{ago}.jsonl", "\n".join(lines))


def hooks(event, command):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def failed(event, command, status=1, said="what a person wrote"):
    about = {"hookEvent": event, "command": command, "exitCode": status}
    return {
        "type": "hook_non_blocking_error",
        "stderr": f"Failed with non-blocking status code: {said}",
    } | about


@pytest.mark.parametrize(
    ("text", "key", "line"),
    [
        ('{\n"cleanupPeriodDays": "90"}', "cleanupPeriodDays", 2),
        ('{"cleanupPeriodDays": 0}', "cleanupPeriodDays", 1),
        ('{"model": null}', "model", 1),
        ('{"permissions": {\n\n"allow": "Bash"}}', "permissions.allow", 3),
        ('{"hooks": {"PreToolUse": [{"command": "x"}]}}', "hooks.PreToolUse", 1),
        ('{\n// note\n"model": "opus"}', None, 2),
        ('{\n"other": NaN}', None, 2),
        ("[]", None, None),
    ],
)
def test_one_bad_value_voids_the_file(home, text, key, line):
    home.write(".claude/settings.json", text)
    row = setup_rows(home, "claude_code")["settings.json"]
    assert (row.state, row.facts["key"], row.facts["line"]) == ("invalid", key, line)


@pytest.mark.parametrize(
    "text", ["", "\ufeff{}", '{"newKey": 1, "env": {"A": 1}, "cleanupPeriodDays": 30.0}']
)
def test_what_claude_code_accepts_is_quiet(home, text):
    home.write(".claude/settings.json", text)
    assert states_of(setup_rows(home, "claude_code")) == {"settings.json": "applied"}


def test_a_hook_that_failed_is_cleared_by_a_session_that_passed_its_event(home):
    settings = {
        "hooks": hooks("SessionStart", "greet --token abc")["hooks"]
        | hooks("PreCompact", "save")["hooks"]
    }
    os.utime(home.write(".claude/settings.json", settings), (1, 1))
    session(home, 900, failed("SessionStart", "greet --token abc"), failed("PreCompact", "save"))
    rows = setup_rows(home, "claude_code")
    assert rows["SessionStart greet"].really.startswith(
        "The hook SessionStart greet exited with status 1"
    )
    assert "person" not in repr(rows) and "abc" not in repr(rows["SessionStart greet"])
    session(home, 600)
    rows = setup_rows(home, "claude_code")
    assert (rows["SessionStart greet"].state, rows["PreCompact save"].state) == (
        "loaded",
        "not-loaded",
    )


def test_a_hook_that_is_skipped_does_not_void_the_file(home):
    home.write(
        ".claude/settings.json", {"hooks": hooks("SesionStart", "a")["hooks"] | {"Stop": [{}]}}
    )
    expected = {"settings.json": "applied", "SesionStart a": "not-loaded", "Stop": "not-loaded"}
    assert states_of(setup_rows(home, "claude_code")) == expected


def test_a_project_that_only_a_session_names_has_its_servers_and_settings_judged(home):
    home.write("shop/.mcp.json", {"mcpServers": {"up": {}, "down": {}, "parked": {}}})
    home.write("shop/.claude/settings.local.json", {"disabledMcpjsonServers": ["parked"]})
    home.write("shop/.claude/settings.json", hooks("Stop", "lint") | {"verbose": "yes"})
    failures = [{"name": "down", "error": "Connection closed"}]
    delta = {
        "type": "deferred_tools_delta",
        "addedNames": ["mcp__up__now"],
        "failedMcpServers": failures,
    }
    session(home, 60, delta)
    rows = setup_rows(home, "claude_code")
    assert states_of(rows) == {
        **dict.fromkeys([".mcp.json", "settings.local.json"], "applied"),
        **dict.fromkeys(["down", "Stop lint"], "not-loaded"),
        "settings.json": "invalid",
        "up": "loaded",
        "parked": "off",
    }
    assert rows["Stop lint"].cause == rows["settings.json"].id


def test_a_plugin_answers_for_its_own_hooks(home):
    command = "${CLAUDE_PLUGIN_ROOT}/run"
    folder = home.write(".claude/plugins/cache/p/hooks/hooks.json", hooks("Stop", command)).parents[
        1
    ]
    home.write(
        ".claude/plugins/installed_plugins.json",
        {"plugins": {"p@m": [{"installPath": str(folder)}]}},
    )
    home.write(".claude/settings.json", {"enabledPlugins": {"p@m": True, "gone@m": True}})
    expected = {"settings.json": "applied", "gone": "not-loaded"}
    assert states_of(setup_rows(home, "claude_code")) == expected | {"p": "unproven"}
    session(home, 60, failed("Stop", command, 127, "bun: not found"))
    assert setup_rows(home, "claude_code")["p"].quote == "bun: not found"


@pytest.mark.parametrize(("host", "state"), [("0.0.0.0", "exposed"), ("127.0.0.1", "applied")])
def test_claude_mems_worker_has_no_login(home, host, state):
    home.write(".claude-mem/settings.json", {"CLAUDE_MEM_WORKER_HOST": host})
    assert setup_rows(home, "claude_mem", now=time.time() + 1)["settings.json"].state == state


@pytest.mark.parametrize(
    ("hook", "recorded", "state"),
    [
        ({"type": "http", "url": "http://127.0.0.1:9"}, None, "loaded"),
        ({"type": "http", "url": "http://127.0.0.1:9"}, "", "not-loaded"),
        ({"type": "command", "command": "sh", "args": ["run", "x"]}, "sh run x", "not-loaded"),
        ({"type": "command", "command": "run"}, "", "loaded"),
        ({"type": "command", "command": "run", "async": True}, None, "unproven"),
        ({"type": "command", "command": "run", "if": "Bash(git *)"}, None, "unproven"),
        ({"type": "command", "command": "/no/such/script", "async": True}, None, "not-loaded"),
        ({"type": "comand", "command": "run"}, None, "not-loaded"),
        ({"type": "prompt", "prompt": "Is it done?"}, None, "unproven"),
    ],
)
def test_silence_clears_only_a_hook_whose_failure_would_show(home, hook, recorded, state):
    settings = {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}
    os.utime(home.write(".claude/settings.json", settings), (1, 1))
    session(home, 60, *([] if recorded is None else [failed("UserPromptSubmit", recorded)]))
    rows = setup_rows(home, "claude_code").values()
    assert [row.state for row in rows if row.facts["kind"] == "hook"] == [state]


def test_a_session_that_another_program_began_clears_nothing(home):
    os.utime(home.write(".claude/settings.json", hooks("SessionStart", "greet")), (1, 1))
    home.write(".claude.json", {"mcpServers": {"down": {}}})
    delta = {"type": "deferred_tools_delta", "addedNames": ["WebFetch"]}
    failures = {"failedMcpServers": [{"name": "down", "error": "Connection closed"}]}
    session(home, 900, failed("SessionStart", "greet"), delta | failures)
    for entrypoint, alarms in (("sdk-ts", 2), ("sdk-cli", 0)):
        session(home, 60, delta, entrypoint=entrypoint)
        states = list(states_of(setup_rows(home, "claude_code")).values())
        assert states.count("not-loaded") == alarms


def test_the_users_switch_turns_off_a_projects_hooks_unless_the_project_says_otherwise(home):
    home.write(".claude/settings.json", {"disableAllHooks": True})
    os.utime(home.write("shop/.claude/settings.json", hooks("SessionStart", "greet")), (1, 1))
    session(home, 60)
    assert setup_rows(home, "claude_code")["SessionStart greet"].state == "off"
    home.write("shop/.claude/settings.local.json", {"disableAllHooks": False})
    assert setup_rows(home, "claude_code")["SessionStart greet"].state == "loaded"


def test_one_unreadable_project_hides_no_other_and_an_empty_server_file_is_no_fault(home):
    home.write(".claude/CLAUDE.md", "")
    home.write(".claude.json", {"projects": {str(home / name): {} for name in "abc"}})
    (home / "a/.mcp.json").mkdir(parents=True)
    home.write("b/.mcp.json", "")
    home.write("c/.claude/settings.json", "{,}")
    expected = {"settings": "unknown", "settings.json": "invalid"}
    assert states_of(setup_rows(home, "claude_code")) == expected


@pytest.mark.parametrize(
    ("command", "state"),
    [
        ('python3 "$CLAUDE_PROJECT_DIR"/gone.py', "not-loaded"),
        ("python3 ~/shop/gone.py --strict", "not-loaded"),
        ("python3 ${CLAUDE_PROJECT_DIR}/guard.py /no/such/output", "loaded"),
        ("$HOME/shop/gone.py || true", "loaded"),
    ],
)
def test_a_hook_whose_script_is_gone_though_no_failure_is_recorded(home, command, state):
    home.write(".claude/CLAUDE.md", "")
    home.write("shop/guard.py", "")
    os.utime(home.write("shop/.claude/settings.json", hooks("SessionStart", command)), (1, 1))
    session(home, 60)
    rows = setup_rows(home, "claude_code").values()
    assert [row.state for row in rows if row.facts["kind"] == "hook"] == [state]
