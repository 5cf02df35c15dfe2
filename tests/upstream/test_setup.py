"""Setup, on the real programs: each fault reaches a webhook once, and clears when repaired."""

import json
import shutil
import sys
from contextlib import contextmanager

import psutil
import pytest

from notgreen.systems.claude_code.settings import KINDS
from tests.upstream.openclaw import TOKEN, OpenClaw
from tests.upstream.program import end, wait_for
from tests.upstream.watching import watching

MCP_SERVER = """import json, sys
tool = {"name": "now", "description": "The time.", "inputSchema": {"type": "object"}}
hello = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}},
         "serverInfo": {"name": "clock", "version": "1"}}
for ask in map(json.loads, sys.stdin):
    if "id" in ask:
        result = {"initialize": hello, "tools/list": {"tools": [tool]}}.get(ask["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": ask["id"], "result": result}), flush=True)
"""
BAD_IMPORT = 'import "no-such-module";\n'
PLUGIN = 'export default {id: "greeter", register() {}};'
HOOK = "export default async () => {};"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    return path


def broken_server(rig):
    return {"command": sys.executable, "args": [str(write(rig.home / "clock.py", "exit(1)"))]}


def facts(watch, sent):
    return watch.rows("setup")[sent["subject"]]["facts"]


def states(rig):
    report = rig.run("notgreen", "check", "--json", "--only", "setup", check=False).stdout
    return {row["subject"]: row["state"] for row in json.loads(report)["findings"]}


def each_is_sent(watch, causes):
    for ending, cause in causes.items():
        sent = watch.alerted(ending)
        assert cause in sent["really"] + sent["error"]


def fix(rig, row, name):
    done = rig.run("notgreen", "fix", row, name, "--yes", "--json", check=False)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["result"]


@contextmanager
def ending_what_a_fix_starts(rig, pid_of_gateway):
    try:
        yield
    finally:
        if (pid := pid_of_gateway()) and psutil.pid_exists(pid):
            process = psutil.Process(pid)
            if process.environ().get("HOME") == str(rig.home):
                end([process])


def openclaw_pid(rig):
    locks = rig.state_dir.glob("tmp/openclaw-*/gateway.state.lock")
    return next((json.loads(lock.read_text())["pid"] for lock in locks), None)


def add_broken_extensions(rig):
    plugin, hook = rig.state_dir / "extensions/greeter", rig.state_dir / "hooks/on-start"
    schema, entry = {"type": "object", "properties": {}}, {"extensions": ["./index.js"]}
    manifest = {"id": "greeter", "activation": {"onStartup": True}, "configSchema": schema}
    write(plugin / "openclaw.plugin.json", manifest)
    write(plugin / "package.json", {"name": "greeter", "type": "module", "openclaw": entry})
    write(plugin / "index.js", BAD_IMPORT + PLUGIN)
    events = json.dumps({"openclaw": {"events": ["gateway:startup"]}})
    write(hook / "HOOK.md", f"---\nname: on-start\ndescription: d\nmetadata: {events}\n---\n")
    write(hook / "handler.js", BAD_IMPORT + HOOK)
    needs = json.dumps({"openclaw": {"requires": {"bins": ["receipt-ocr"]}}})
    write(rig.workspace / "skills/scan/SKILL.md", f"---\ndescription: d\nmetadata: {needs}\n---\n")
    write(rig.workspace / "skills/recipes/SKILL.md", "---\nname: recipes\n---\n")

    def add(config):
        config["plugins"]["entries"]["greeter"] = {"enabled": True}
        config["hooks"] = {
            "internal": {"enabled": True, "entries": {"on-start": {"enabled": True}}}
        }
        config["mcp"] = {"servers": {"clock": broken_server(rig)}}

    rig.configure(add)


def mistype(config):
    config["agents"]["defaults"]["heartbeat"]["evry"] = "1m"


def invalid_edit_is_found_refused_and_reverted(rig, watch):
    wait_for(lambda: states(rig)["openclaw.json"] == "applied", "a first look")
    good, pid = rig.config_path.read_bytes(), openclaw_pid(rig)
    rig.configure(mistype)
    row = watch.alerted("/openclaw.json")
    assert (row["state"], facts(watch, row)["key"]) == ("invalid", "agents.defaults.heartbeat.evry")
    assert "An older config is still running" in row["really"]
    assert facts(watch, row)["release"] == rig.version

    refused = fix(rig, "units/openclaw/gateway", "restart")
    assert refused["effect"] == "refused" and "agents.defaults.heartbeat" in refused["summary"]
    assert rig.answers("/readyz") and openclaw_pid(rig) == pid

    reverted = fix(rig, row["id"], "revert")
    assert reverted["effect"] == "fixed", reverted
    assert rig.config_path.read_bytes() == good
    watch.recovered("/openclaw.json")
    kept = (rig.home / ".local/state/notgreen/configs").iterdir()
    assert [TOKEN in path.read_text() for path in kept] == [False]


def test_openclaw(tmp_path, model_server):
    with OpenClaw(tmp_path, model_server) as rig:
        add_broken_extensions(rig)
        rig.start().turn("hello")
        with (
            ending_what_a_fix_starts(rig, lambda: openclaw_pid(rig)),
            watching(rig, debounce=3) as watch,
        ):
            causes = {
                "/plugin:greeter": "no-such-module",
                "/hook:on-start": "no-such-module",
                "/skill:scan": "receipt-ocr",
                "/skill:recipes": "no description",
                "/mcp:clock": "failed to start",
            }
            each_is_sent(watch, causes)
            assert len(watch.sent()) == len(causes), watch.sent()

            invalid_edit_is_found_refused_and_reverted(rig, watch)

            rig.configure(lambda config: config["gateway"].update(reload={"mode": "off"}))
            rig.configure(
                lambda config: config["agents"]["defaults"].update(model={"primary": "mock/m2"})
            )
            row = wait_for(lambda: watch.sent("alert", "/openclaw.json")[1:], "a second alert")[0]
            assert (row["state"], facts(watch, row)["keys"]) == (
                "not-applied",
                ["agents.defaults.model.primary"],
            )

            write(rig.state_dir / "extensions/greeter/index.js", PLUGIN)
            write(rig.state_dir / "hooks/on-start/handler.js", HOOK)
            write(rig.workspace / "skills/recipes/SKILL.md", "---\ndescription: d\n---\n")
            write(rig.home / ".local/bin/receipt-ocr", "#!/bin/sh\n").chmod(0o755)
            write(rig.home / "clock.py", MCP_SERVER)
            restarted = fix(rig, row["id"], "restart")
            assert restarted["effect"] == "fixed", restarted
            rig.turn("hello", session="after")
            assert model_server.chats[-1]["model"] == "m2"
            wait_for(lambda: watch.sent("recovery", "/openclaw.json")[1:], "a second recovery")
            for ending in causes:
                watch.recovered(ending)
            assert len(watch.sent("alert", "/openclaw.json")) == 2
            loaded = dict.fromkeys(["greeter", "on-start", "scan", "recipes", "clock"], "loaded")
            assert states(rig) == loaded | {"openclaw.json": "applied", "ollama": "off"}


def test_a_stock_openclaw_that_records_no_edits(tmp_path, model_server):
    with (
        OpenClaw(tmp_path, model_server, "2026.7.1") as rig,
        watching(rig.start(), debounce=3) as watch,
    ):
        rig.turn("hello")
        assert states(rig) == {"openclaw.json": "applied", "ollama": "off"}
        invalid_edit_is_found_refused_and_reverted(rig, watch)
        assert len(watch.sent()) == 1, watch.sent()


def test_hermes(hermes):
    home, pid_file = hermes.state_dir, hermes.state_dir / "gateway.pid"
    write(home / "plugins/tickets/plugin.yaml", "name: tickets\n")
    write(home / "plugins/tickets/__init__.py", "import ticket_client\n")
    needs = "required_environment_variables:\n  - name: CRM_API_KEY\n"
    write(home / "skills/crm/SKILL.md", f"---\nname: crm\ndescription: d\n{needs}---\n")
    hook = write(hermes.home / "note.sh", "#!/bin/sh\nexit 3\n")
    hook.chmod(0o755)
    added = {
        "plugins": {"enabled": ["tickets"]},
        "mcp_servers": {"clock": broken_server(hermes)},
        "hooks": {"pre_llm_call": [{"command": str(hook)}]},
        "hooks_auto_accept": True,
    }
    hermes.configure(lambda config: config.update(added))
    hermes.start().chat("hello")

    def pid():
        return json.loads(pid_file.read_text())["pid"] if pid_file.exists() else None

    with ending_what_a_fix_starts(hermes, pid), watching(hermes, debounce=3) as watch:
        causes = {
            "/plugin:tickets": "ticket_client",
            "/skill:crm": "CRM_API_KEY",
            "/mcp:clock": "failed to start",
            "/hook:pre_llm_call note.sh": "exited with status 3",
        }
        each_is_sent(watch, causes)

        good, first = hermes.config_path.read_text(), pid()
        hermes.config_path.write_text(good + "timezone: [UTC\n")
        row = watch.alerted("/config.yaml")
        assert (row["state"], facts(watch, row)["line"]) == ("invalid", good.count("\n") + 1)
        assert facts(watch, row)["release"] == "0.19.0"
        refused = fix(hermes, "units/hermes/default/gateway", "restart")
        assert (refused["effect"], pid()) == ("refused", first)
        assert fix(hermes, row["id"], "revert")["effect"] == "fixed"
        assert hermes.config_path.read_text() == good
        watch.recovered("/config.yaml")
        assert len(watch.sent()) == len(causes) + 1, watch.sent()
        assert len(watch.sent("recovery")) == 1, watch.sent("recovery")

        write(hermes.home / "clock.py", MCP_SERVER)
        hermes.configure(lambda c: c["mcp_servers"].update(second=c["mcp_servers"]["clock"]))
        row = wait_for(lambda: watch.sent("alert", "/config.yaml")[1:], "a second alert")[0]
        assert (row["state"], facts(watch, row)["keys"]) == ("not-applied", ["mcp_servers.second"])

        write(home / "plugins/tickets/__init__.py", "def register(context): pass\n")
        write(home / ".env", "CRM_API_KEY=made-up-key\n")
        hook.write_text("#!/bin/sh\n")
        restarted = fix(hermes, row["id"], "restart")
        assert restarted["effect"] == "fixed", restarted
        for ending in causes:
            watch.recovered(ending)
        wait_for(lambda: watch.sent("recovery", "/config.yaml")[1:], "a second recovery")
        assert set(states(hermes).values()) == {"applied", "loaded"}


def test_a_stock_hermes_is_quiet_until_a_server_is_added_behind_our_back(hermes):
    (hermes.state_dir / ".no-bundled-skills").unlink()
    hermes.start().chat("hello")
    hermes.python("from tools.skills_sync import sync_skills; sync_skills(quiet=True)")
    assert states(hermes) == {"config.yaml": "applied"}
    shutil.rmtree(hermes.home / ".local/state/notgreen")
    hermes.configure(lambda config: config.update(mcp_servers={"clock": broken_server(hermes)}))
    assert states(hermes) == {"config.yaml": "not-applied", "clock": "unproven"}


def test_claude_code(claude_code):
    rig, hook = claude_code, claude_code.home / "greet.sh"
    settings = {
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": str(hook)}]}]},
        "enabledPlugins": {"helper@nowhere": True},
    }
    write(rig.config_path, settings)
    write(rig.home / ".claude.json", {"mcpServers": {"clock": broken_server(rig)}})
    write(rig.state_dir / "skills/recipes/SKILL.md", "No front matter, which does no harm.")
    rig.ask("hello")
    with watching(rig, debounce=3) as watch:
        causes = {
            "/hook:SessionStart greet.sh": "not found",
            "/mcp:clock": "failed to start",
            "/plugin:helper": "not installed",
        }
        each_is_sent(watch, causes)
        write(hook, "#!/bin/sh\n").chmod(0o755)
        write(rig.home / "clock.py", MCP_SERVER)
        write(rig.config_path, settings | {"enabledPlugins": {"helper@nowhere": False}})
        rig.ask("hello")
        for ending in causes:
            watch.recovered(ending)
        assert set(states(rig).values()) == {"applied", "loaded", "off"}

        watch.forget()
        write(rig.config_path, settings | {"cleanupPeriodDays": "90"})
        assert "did not load" in rig.ask("hello").stderr
        row = watch.alerted("/settings.json")
        assert (facts(watch, row)["key"], facts(watch, row)["release"]) == (
            "cleanupPeriodDays",
            "2.1.358",
        )
        assert fix(rig, row["id"], "revert")["effect"] == "fixed"
        assert "did not load" not in rig.ask("hello").stderr
        watch.recovered("/settings.json")
        assert len(watch.sent()) == 1, watch.sent()


def test_claude_codes_other_kinds_of_hook_and_of_session(claude_code):
    rig = claude_code
    rig.ask("hello")
    assert states(rig) == {}
    hooks = [
        {"type": "http", "url": rig.url},  # nothing listens there
        {"type": "command", "command": "cat", "args": ["/no/such/file"]},
        {"type": "command", "command": "false", "async": True},
        {"type": "command", "command": "true"},
    ]
    write(rig.config_path, {"hooks": {"UserPromptSubmit": [{"hooks": hooks}]}})
    expected = {"http": "not-loaded", "cat": "not-loaded", "false": "unproven", "true": "loaded"}
    expected = {f"UserPromptSubmit {name}": state for name, state in expected.items()}
    rig.ask("hello")
    assert states(rig) == expected | {"settings.json": "applied"}
    rig.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-ts"
    rig.ask("hello", "--setting-sources", "")
    assert states(rig) == expected | {"settings.json": "applied"}


@pytest.mark.parametrize(("event", "state"), [("PreToolUse", "invalid"), ("Stop", "applied")])
def test_a_mistyped_hook_voids_claude_codes_file_only_if_it_guards_tools(claude_code, event, state):
    hooks = {
        "SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}],
        event: [{"hooks": [{"type": "comand", "command": "true"}]}],
    }
    write(claude_code.config_path, {"hooks": hooks})
    claude_code.ask("hello")
    assert (claude_code.project / "ran").exists() == (state == "applied")
    assert states(claude_code)["settings.json"] == state


def test_claude_code_rejects_every_value_that_we_say_it_does(claude_code):
    keys = [key for _, listed in KINDS.values() for key in listed.split()]
    plain, nested = ([key for key in keys if ("." in key) == dotted] for dotted in (False, True))
    for batch in [each[n : n + 8] for each in (plain, nested) for n in range(0, len(each), 8)]:
        settings = {}
        for *parent, last in (key.split(".") for key in batch):
            (settings.setdefault(parent[0], {}) if parent else settings)[last] = -1.5
        write(claude_code.config_path, settings)
        said = claude_code.ask("hello").stderr
        assert "did not load" in said
        assert [key for key in batch if f"({key})" not in said] == []
