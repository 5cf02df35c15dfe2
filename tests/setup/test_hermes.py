"""Hermes's config and extensions."""

import os
import time
from pathlib import Path

import psutil
import pytest

from tests.setup.conftest import setup_rows, skill
from tests.support.in_process import states_of


def log(home, *lines):
    """Each line is how many seconds ago, and the message."""
    stamped = (
        f"{time.strftime('%F %T', time.localtime(time.time() - ago))},000 WARNING x: {text}\n"
        for ago, text in lines
    )
    home.write(".hermes/logs/agent.log", "".join(stamped))


@pytest.fixture
def running(home):
    """This very process stands as the gateway."""
    ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    home.write(".hermes/gateway.pid", {"pid": os.getpid(), "start_time": ticks})
    return home


def test_only_keys_that_are_read_at_a_start_wait_for_a_restart(running):
    def after(text):
        running.write(".hermes/config.yaml", text)
        row = setup_rows(running, "hermes")["config.yaml"]
        return row.state, row.facts["keys"]

    first = "mcp_servers: {a: {command: x, args: []}}\n"
    assert after(first) == ("applied", [])
    rewritten = "mcp_servers: {a: {args: [], command: x}}\nonboarding: {seen: true}\nmodel: m2\n"
    assert after(rewritten) == ("applied", [])
    assert after("plugins: {enabled: [p]}") == ("not-applied", ["mcp_servers.a", "plugins.enabled"])
    assert after(first) == ("applied", [])
    assert after("mcp_servers: {a: {command: y}}") == ("not-applied", ["mcp_servers.a"])
    log(running, (-2, "MCP server 'a' (stdio): registered 1 tool(s)"))
    assert setup_rows(running, "hermes")["config.yaml"].state == "applied"


def test_broken_yaml_says_what_runs_and_what_the_next_start_would_do(running):
    running.write(".hermes/config.yaml", "model: m\nmemory:\n\tlimit: 5\n")
    assert setup_rows(running, "hermes")["config.yaml"].really == (
        "config.yaml is not valid YAML near line 3. An older config is still running, and the "
        "next start will ignore every setting in the file."
    )


def test_plugins_and_servers_are_judged_by_the_last_time_they_were_tried(home):
    servers = "{up: {}, down: {}, quiet: {}, parked: {enabled: 'no'}}"
    text = f"plugins: {{enabled: [bad, mended]}}\nmcp_servers: {servers}"
    os.utime(config := home.write(".hermes/config.yaml", text), (1, 1))
    for name in ("bad", "mended", "unlisted"):
        os.utime(home.write(f".hermes/plugins/{name}/plugin.yaml", f"name: {name}"), (1, 1))
    log(
        home,
        (901, "Failed to load plugin 'mended': boom"),
        (900, "Plugin discovery complete: 3 found"),
        (899, "Failed to connect to MCP server 'up' (command=x): Connection closed"),
        (898, "MCP server 'down' (stdio): registered 1 tool(s)"),
        (301, "Failed to load plugin 'bad': boom"),
        (300, "Plugin discovery complete: 3 found"),
        (299, "MCP server 'up' (stdio): registered 1 tool(s)"),
        (298, "Failed to connect to MCP server 'down' (command=x): Connection closed"),
    )
    assert states_of(setup_rows(home, "hermes")) == {
        "config.yaml": "applied",
        **dict.fromkeys(["bad", "down"], "not-loaded"),
        **dict.fromkeys(["mended", "up"], "loaded"),
        **dict.fromkeys(["unlisted", "parked"], "off"),
        "quiet": "unproven",
    }
    config.touch()  # the plugin may have been enabled only now
    assert setup_rows(home, "hermes")["mended"].state == "unproven"


def test_a_manifest_that_is_no_file_does_not_make_its_plugin_vanish(home):
    home.write(".hermes/config.yaml", "plugins: {enabled: [bad]}")
    home.write(".hermes/plugins/notes.txt", "no plugin")
    manifest = home.write(".hermes/plugins/bad/plugin.yaml", "")
    manifest.unlink()
    os.mkfifo(manifest)

    (row,) = home.check("--only", "setup").alarms()
    assert row["really"].endswith("plugin.yaml: not a regular file")


def install_hermes(home, *packages):
    for name in ("hermes_agent-0.19.0.dist-info", *packages):
        home.write(f".hermes/hermes-agent/venv/lib/python3.11/site-packages/{name}/file", "")


@pytest.mark.parametrize(
    ("logged", "packages", "states"),
    [
        ("Starting Hermes Gateway...", ["mcp"], ("not-applied", "unproven")),
        ("Starting Hermes Gateway...", [], ("applied", "not-loaded")),
        ("Failed to connect to MCP server 'other': closed", ["mcp"], ("applied", "unproven")),
    ],
    ids=["added since the start", "no mcp package", "the start has left the log"],
)
def test_a_server_that_this_gateway_has_not_logged(running, logged, packages, states):
    install_hermes(running, *packages)
    running.write(".hermes/config.yaml", "mcp_servers: {clock: {command: sh}}")
    before_the_start = time.time() - psutil.Process().create_time() + 60
    log(running, (before_the_start, "MCP server 'clock' (stdio): registered 1"), (-1, logged))
    rows = setup_rows(running, "hermes")
    assert (rows["config.yaml"].state, rows["clock"].state) == states


@pytest.mark.parametrize(("ago", "state"), [(400, "not-loaded"), (4000, "unproven")])
def test_a_lost_server_is_an_alarm_while_its_retries_fail(home, ago, state):
    home.write(".hermes/config.yaml", "mcp_servers: {clock: {}}")
    log(home, (ago, "MCP server 'clock' failed after 5 reconnection attempts, parking: closed"))
    assert setup_rows(home, "hermes")["clock"].state == state


@pytest.mark.parametrize(
    ("event", "ago", "line", "state"),
    [
        ("pre_llm_call", 60, "shell hook exited 1 (event={} command=sh x); stderr=", "not-loaded"),
        ("pre_llm_call", 90_000, "shell hook exited 1 (event={} command=sh x); stderr=", "loaded"),
        ("pre_tool_call", 60, "shell hook exited 2 (event={} command=sh x); stderr=", "loaded"),
        (
            "pre_tool_call",
            60,
            "shell hook timed out after 2.00s (event={} command=sh x)",
            "not-loaded",
        ),
        ("pre_llm_call", 60, "shell hook for {} (sh x) not allowlisted — skipped.", "not-loaded"),
    ],
)
def test_a_shell_hook(home, event, ago, line, state):
    home.write(".hermes/config.yaml", f"hooks: {{{event}: [{{command: sh x}}]}}")
    log(
        home,
        (99_000, f"shell hook registered: {event} -> sh x (matcher=None)"),
        (ago, line.format(event)),
    )
    assert setup_rows(home, "hermes")[f"{event} x"].state == state


def test_bundled_skills_and_optional_variables_raise_nothing(home):
    needs = "required_environment_variables:\n  - name: KEY\n"
    home.write(".hermes/config.yaml", "skills: {disabled: [parked]}")
    home.write(".hermes/skills/.bundled_manifest", "stock:abc\n")
    for name, more in {
        "stock": "",
        "mine": "",
        "parked": "",
        "easy": "    optional: true\n",
    }.items():
        home.write(f".hermes/skills/tools/{name}/SKILL.md", skill(more=needs + more))
    expected = {"config.yaml": "applied", "parked": "off", "easy": "unproven"}
    assert states_of(setup_rows(home, "hermes")) == expected | {"mine": "not-loaded"}
    home.write(".hermes/.env", "KEY=1")
    assert states_of(setup_rows(home, "hermes")) == expected | {"mine": "unproven"}
