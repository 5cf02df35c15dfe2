"""Scope, routing, index size and versions."""

import os
import sqlite3
import time
from contextlib import closing

from tests.support import Home
from tests.support.stand_ins import http_server, program

PLUGIN = "claude-mem@thedotmack"


def claude_mem(home, claude=None, records=(), model="claude-sonnet-4-5", calls=(), **settings):
    settings["MODEL"] = model
    home.write(".claude-mem/settings.json", {f"CLAUDE_MEM_{k}": v for k, v in settings.items()})
    home.write(
        ".claude/settings.json", {"enabledPlugins": {PLUGIN: True}} if claude is None else claude
    )
    home.write(
        ".claude/plugins/installed_plugins.json", {"version": 2, "plugins": {PLUGIN: records}}
    )
    with closing(sqlite3.connect(home / ".claude-mem/claude-mem.db")) as db, db:
        db.execute("CREATE TABLE observations (project, generated_by_model, created_at_epoch)")
        rows = [(name, time.time() * 1000) for name in calls]
        db.executemany("INSERT INTO observations VALUES ('atlas', ?, ?)", rows)
    return home


def index_of(home, size):
    os.truncate(home.write(".claude-mem/chroma/vectors/data_level0.bin", ""), size)


def test_each_fault_beside_its_quiet_twin(home, tmp_path):
    def other(name, **how):
        return claude_mem(Home(tmp_path / "homes" / name), **how)

    dear = ["claude-sonnet-4-5"] * 40
    other("one-repo", claude={}, records=[{"scope": "project", "projectPath": "/srv/atlas"}])
    other("no-hooks", claude={})
    other("switched-off", claude={"enabledPlugins": {PLUGIN: False}})
    other("hooks-off", claude={"enabledPlugins": {PLUGIN: True}, "disableAllHooks": True})
    other("bad-settings", claude="{")
    other("unrouted", calls=[*dear, "haiku"])
    other("routed", calls=[*dear, *["claude-haiku-4-5-20251001"] * 5])
    other("little-used", calls=dear[:19])
    other("already-cheap", model="$TIER:fast", calls=dear)
    other("other-provider", PROVIDER="gemini", calls=dear)
    index_of(other("oversized"), 30_000_000)
    index_of(other("new-index"), 1_000_000)
    homes = (tmp_path / "homes").iterdir()
    home.configure("".join(f'[[home]]\npath = "{path}"\n' for path in homes))

    checked = home.check("--only", "upkeep")

    narrow = dict.fromkeys(["one-repo", "no-hooks", "switched-off", "hooks-off"], "narrow-scope")
    assert {row["place"]: row["state"] for row in checked.alarms()} == narrow | {
        "bad-settings": "unknown",
        "unrouted": "unrouted",
        "oversized": "oversized",
    }
    scope = checked.row(place="one-repo", state="narrow-scope")
    assert (
        scope["facts"]["repositories"] == ["/srv/atlas"] and PLUGIN in scope["evidence"]["snippet"]
    )


def test_a_version_is_behind_the_installed_one_and_only_when_deep_the_latest(home, monkeypatch):
    npm = program(home, "npm", "print('13.25.3' if 'claude-mem' in args else '2026.9.6')")
    package = home.write("lib/openclaw/package.json", {"name": "openclaw", "version": "2026.9.6"})
    home.write("lib/openclaw/openclaw.mjs", "").chmod(0o755)
    (home / ".local/bin/openclaw").symlink_to(package.with_name("openclaw.mjs"))
    monkeypatch.setenv("PATH", str(home / ".local/bin"))
    routes = {"/api/health": {"version": "13.9.3"}, "/startupz": {"version": "2026.9.6"}}

    def versions(*flags):
        rows = home.check("--only", "upkeep", *flags).rows(subject="version")
        return {row["system"]: (row["state"], row["facts"]["latest"]) for row in rows}

    with http_server(routes) as server:
        claude_mem(home, records=[{"version": "13.15.0"}], WORKER_PORT=str(server.port))
        home.write(".openclaw/openclaw.json", {"gateway": {"port": server.port}})
        assert versions() == {"claude-mem": ("behind", None), "openclaw": ("ok", None)}
        assert not npm.calls
        routes["/api/health"] = {"version": "13.15.0"}
        deep = versions("--deep")
    assert deep == {"claude-mem": ("behind", "13.25.3"), "openclaw": ("ok", "2026.9.6")}


def test_a_registry_out_of_reach_is_no_alarm(home, monkeypatch):
    program(home, "npm", "sys.exit('npm error code ENOTFOUND')")
    monkeypatch.setenv("PATH", str(home / ".local/bin"))
    home.write(".openclaw/openclaw.json", {"meta": {"lastTouchedVersion": "2026.9.6"}})
    checked = home.check("--only", "upkeep", "--deep")
    assert not checked.alarms()
    assert any("latest release of openclaw" in gap for gap in checked["not_watched"])
