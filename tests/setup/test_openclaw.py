"""OpenClaw's config and extensions, from the records that its releases keep."""

import hashlib
import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.setup.conftest import setup_rows, skill
from tests.support.in_process import states_of

NOW = time.time()
REJECTED = 'config reload skipped (invalid config): tools: Unrecognized key: "denny"'
OFF = {"gateway": {"reload": {"mode": "off"}}}


def iso(ago):
    return datetime.fromtimestamp(NOW - ago, UTC).isoformat()


class Volume:
    """The folder of a gateway that started 5,000 seconds ago, and runs out of our sight."""

    def __init__(self, home):
        self.home = home
        self.log = home.write(".openclaw/gateway.log", "")
        self.database = home.write(".openclaw/state/openclaw.sqlite", b"")
        self.sql("CREATE TABLE diagnostic_events (scope, payload_json, created_at)")
        self.sql(
            "CREATE TABLE gateway_boot_lifecycle"
            " (started_at_ms, pid, completed_at_ms, outcome, reason)"
        )
        self.digest = ""
        self.edit({}, ago=6000)
        self.sql(
            "INSERT INTO gateway_boot_lifecycle VALUES (?, 7, NULL, NULL, NULL)",
            (NOW - 5000) * 1000,
        )
        self.logs(4990, "http server listening (2 plugins: greeter, telegram; 8.6s)")

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.database)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute(statement, values)

    def edit(self, settings, ago, **recorded):
        text = json.dumps({"logging": {"file": str(self.log)}, **settings}, indent=2)
        self.path = self.home.write(".openclaw/openclaw.json", text)
        os.utime(self.path, (NOW - ago,) * 2)
        before, self.digest = self.digest, hashlib.sha256(text.encode()).hexdigest()
        if recorded:
            event = {"ts": iso(ago - 1), "previousHash": before, "nextHash": self.digest} | recorded
            row = json.dumps(event), (NOW - ago + 1) * 1000
            self.sql("INSERT INTO diagnostic_events VALUES ('config-audit', ?, ?)", *row)

    def logs(self, ago, *messages, name="gateway"):
        with self.log.open("a") as log:
            for order, message in enumerate(messages):
                line = {"time": iso(ago - order / 10), "message": message, "_meta": {"name": name}}
                print(json.dumps(line), file=log)

    def rows(self):
        return setup_rows(self.home, "openclaw", foreign=True)

    @property
    def config(self):
        return self.rows()["openclaw.json"]


@pytest.fixture
def volume(home):
    return Volume(home)


def changed(*keys):
    return f"config change detected; evaluating reload ({', '.join(keys)})"


def test_a_rejection_outlasts_the_log_and_other_edits_and_ends_with_the_key(volume):
    assert volume.config.state == "applied"
    volume.edit({"tools": {"denny": []}}, ago=900)
    assert volume.config.state == "unproven"
    volume.logs(899, REJECTED)
    assert volume.config.really == (
        "OpenClaw rejects openclaw.json because of tools.denny (line 6). "
        "An older config is still running, and the next start will fail."
    )
    volume.log.write_text("")
    volume.edit({"tools": {"denny": []}, "ui": {}}, ago=600)
    assert volume.config.state == "invalid"
    volume.edit({}, ago=300)
    assert volume.config.state == "applied"


def test_an_old_error_that_the_command_line_copied_into_the_log_is_no_rejection(volume):
    volume.logs(100, REJECTED, name="openclaw")
    assert volume.config.state == "applied"


def test_a_start_that_fails_on_the_config_names_the_key_also_while_the_next_is_under_way(volume):
    volume.edit({"tools": {"denny": []}}, ago=900)
    reason = (
        'Invalid config at /x:\nopenclaw.json:6 — tools: Unrecognized key: "denny"\nRun "doctor"'
    )
    insert = "INSERT INTO gateway_boot_lifecycle VALUES (?, 8, ?, ?, ?)"
    volume.sql(insert, (NOW - 60) * 1000, (NOW - 58) * 1000, "startup_failed", reason)
    for _ in range(2):
        assert volume.config.facts["key"] == "tools.denny"
        assert volume.config.really.endswith("OpenClaw cannot start until that is fixed.")
        volume.sql(insert, NOW * 1000, None, None, None)


@pytest.mark.parametrize("kept_in", ["database", "log"])
def test_edits_while_reloading_is_off_are_named_until_they_are_undone(volume, kept_in):
    def edit(settings, ago, key):
        if kept_in == "database":
            volume.edit(settings, ago, valid=True, changedPaths=[key])
        else:
            volume.edit(settings, ago)
            volume.logs(ago - 1, changed(key), "config reload disabled (gateway.reload.mode=off)")

    edit(OFF, 900, "gateway.reload")
    assert volume.config.state == "applied"
    edit(OFF | {"tools": {}}, 600, "tools")
    assert (volume.config.state, volume.config.facts["keys"]) == ("not-applied", ["tools"])
    assert volume.config.fixes == ["restart", "revert"]
    edit(OFF, 300, "tools")
    assert volume.config.state == "applied"


@pytest.mark.parametrize(
    ("outcome", "ago", "state"),
    [
        ("config hot reload applied (tools)", 900, "applied"),
        ("config reload failed: Error: no", 900, "not-applied"),
        ("config reload requires gateway restart; hot mode ignoring (tools)", 900, "not-applied"),
        ("config change requires gateway restart (tools) — deferring until", 900, "not-applied"),
        ("config change requires gateway restart (tools) — deferring until", 60, "unproven"),
    ],
)
def test_what_came_of_a_valid_edit(volume, outcome, ago, state):
    volume.edit({"tools": {}}, ago)
    volume.logs(ago - 1, changed("tools"), outcome)
    assert volume.config.state == state


@pytest.mark.parametrize(
    ("gateway", "state"),
    [
        ({"bind": "lan", "auth": {"mode": "none"}}, "exposed"),
        ({"bind": "custom", "customBindHost": "0.0.0.0", "auth": {"mode": "none"}}, "exposed"),
        ({"bind": "custom", "customBindHost": "127.0.0.1", "auth": {"mode": "none"}}, "applied"),
        ({"bind": "lan", "auth": {"mode": "token"}}, "applied"),
        ({"bind": "lan"}, "applied"),
        ({"auth": {"mode": "none"}}, "applied"),
    ],
)
def test_exposed_needs_both_an_open_address_and_no_login(volume, gateway, state):
    volume.edit({"gateway": gateway}, ago=6000)
    assert volume.config.state == state


def test_a_mistake_in_an_included_file_is_traced_to_that_file(volume):
    part = volume.home.write(".openclaw/tools.json5", "{\n  a: 1\n  b: 2,\n}")
    volume.edit({"tools": {"$include": "./tools.json5"}}, ago=6000)
    assert volume.config.really.startswith(
        f"{part}, which openclaw.json includes, is not valid JSON5 near line 3."
    )


def test_a_plugin_that_failed_stays_failed_until_a_start_loads_it(volume):
    entries = {name: {"enabled": True} for name in ("greeter", "sync", "lazy")}
    volume.edit({"plugins": {"entries": entries}}, ago=6000)
    volume.logs(4995, "[plugins] sync failed to load from /x/index.js: Error: no module")
    expected = {"openclaw.json": "applied", "greeter": "loaded", "lazy": "unproven"}
    assert states_of(volume.rows()) == expected | {"sync": "not-loaded"}
    volume.log.write_text("")
    assert volume.rows()["sync"].quote == "Error: no module"
    volume.logs(10, "http server listening (2 plugins: greeter, sync; 1s)")
    assert states_of(volume.rows()) == expected | {"sync": "loaded"}


def test_a_server_failure_ends_with_a_later_turn_and_its_arguments_are_not_kept(volume):
    volume.edit({"mcp": {"servers": {"cal": {"command": "cal"}}}}, ago=6000)
    volume.logs(900, 'failed to start server "cal" (cal hunter2): Connection closed')
    turns = (905, "main", "not-loaded"), (600, "cron:1", "unproven"), (600, "main", "loaded")
    for began, chat, state in turns:
        times = {
            "startedAt": (NOW - began) * 1000,
            "systemPromptReport": {"generatedAt": (NOW - 590) * 1000},
        }
        volume.home.write(
            ".openclaw/agents/main/sessions/sessions.json", {f"agent:main:{chat}": times}
        )
        assert volume.rows()["cal"].state == state
    kept = list((volume.home / ".local/state").rglob("*.json"))
    assert kept and not any("hunter2" in path.read_text() for path in kept)


def gated(**gates):
    return skill(more=f"metadata:\n  {{\n    openclaw: {json.dumps(gates)},\n  }}\n")


def test_skills(home):
    entries = {"keyed": {"apiKey": "x"}, "parked": {"enabled": False}}
    home.write(".openclaw/openclaw.json", {"skills": {"entries": entries}})
    home.write(".openclaw/.env", "SET=1")
    texts = {
        "listed": (skill("Use when: it rains"), "loaded"),
        "group/windows": ("\ufeff" + skill().replace("\n", "\r\n"), "loaded"),
        "new": (skill(), "unproven"),
        "late-start": ("\n" + skill(), "not-loaded"),
        "no-program": (gated(requires={"bins": ["sh", "no-such-program"]}), "not-loaded"),
        "either": (
            gated(requires={"anyBins": ["sh", "no-such-program"], "env": ["SET"]}),
            "unproven",
        ),
        "no-variable": (gated(requires={"env": ["UNSET"]}), "not-loaded"),
        "keyed": (gated(requires={"env": ["UNSET"]}, primaryEnv="UNSET"), "unproven"),
        "elsewhere": (gated(os=["win32"], requires={"bins": ["no-such-program"]}), "off"),
        "parked": ("no front matter", "off"),
    }
    for name, (text, _) in texts.items():
        home.write(f".openclaw/workspace/skills/{name}/SKILL.md", text)
    (home / ".openclaw/workspace/skills/gone").symlink_to("nowhere")
    entry = {"skillsSnapshot": {"skills": [{"name": "listed"}, {"name": "windows"}], "version": 1}}
    home.write(".openclaw/agents/main/sessions/sessions.json", {"agent:main:main": entry})
    expected = {name.rpartition("/")[2]: state for name, (_, state) in texts.items()}
    rows = setup_rows(home, "openclaw")
    assert states_of(rows) == expected | {"gone": "not-loaded", "openclaw.json": "unproven"}
    assert rows["no-program"].facts == {
        "kind": "skill",
        "reason": "needs the program no-such-program, which is missing",
    }


@pytest.mark.parametrize(
    ("snapshot", "state"),
    [
        ({}, "not-loaded"),
        ({"skillFilter": ["mine"]}, "not-loaded"),
        ({"skillFilter": ["other"]}, "unproven"),
        ({"skillOverrides": {"mine": False}}, "unproven"),
        ({"version": (NOW - 60) * 1000}, "unproven"),
    ],
)
def test_a_skill_is_left_out_only_of_a_list_that_it_could_have_been_on(home, snapshot, state):
    """The last list is older than the skill's folder, though not than its file."""
    home.write(".openclaw/openclaw.json", {})
    os.utime(home.write(".openclaw/workspace/skills/mine/SKILL.md", skill()), (1, 1))
    entry = {"skillsSnapshot": {"skills": [], "version": (time.time() + 60) * 1000} | snapshot}
    home.write(".openclaw/agents/main/sessions/sessions.json", {"agent:main:main": entry})
    assert setup_rows(home, "openclaw")["mine"].state == state
