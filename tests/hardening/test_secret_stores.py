"""Secrets are learnt from wherever the watched programs keep them, and from nowhere else."""

import json
import os
import re
import sqlite3
import time
from contextlib import closing
from datetime import datetime

import pytest

from notgreen.access import tracking
from notgreen.systems import claude_code, claude_mem, hermes, openclaw
from notgreen.text.redaction import Redactor, keys_among
from notgreen.toolkit.systemd.journal import log_lines
from notgreen.toolkit.systemd.manager import find_manager
from tests.support import ROOT, eventually
from tests.support.in_process import scope_of
from tests.support.systemd import Manager

SECRET = "Zq7Lm2Kp9Rt4"
ENV = f"BOT_TOKEN={SECRET}\nMODEL=small-9b\n"
LOGIN = {"profiles": {"a": {"provider": "small-9b", "refresh": SECRET}}}
SERVERS = {"mcpServers": {"small-9b": {"command": "run", "args": ["--token", SECRET]}}}


@pytest.fixture
def learnt(home, monkeypatch):
    """What is left of a line with the secret and a model's name, once a system has been found."""
    monkeypatch.setattr(tracking, "secrets", set())
    settings = {"channels": {"telegram": {"tokenFile": str(home / "bot")}}}
    home.write(".openclaw/openclaw.json", settings)
    home.write(".hermes/config.yaml", "{}")
    home.write(".claude-mem/settings.json", {})
    home.write(".claude/settings.json", {})
    home.write(".claude.json", {"projects": {str(home / "work"): {}}})

    def find(system):
        system.discover(scope_of(home))
        return Redactor(tracking.secrets).text(f"small-9b refused {SECRET}")

    return find


@pytest.mark.parametrize(
    ("system", "name", "content"),
    [
        (openclaw, ".openclaw/.env.local", ENV),
        (openclaw, ".openclaw/gateway.systemd.env", ENV),
        (openclaw, ".openclaw/workspace/.env", ENV),
        (openclaw, ".config/openclaw/gateway.env", ENV),
        (openclaw, ".openclaw/agents/main/agent/auth-profiles.json", LOGIN),
        (openclaw, ".openclaw/credentials/oauth.json", LOGIN),
        (openclaw, "bot", f"{SECRET}\n"),
        (
            openclaw,
            ".config/systemd/user/openclaw-gateway.service.d/keys.conf",
            f'[Service]\nEnvironment="A=small-9b" "API_KEY={SECRET}"\n',
        ),
        (hermes, ".hermes/auth.json", {"credential_pool": {"a": [{"access_token": SECRET}]}}),
        (hermes, ".hermes/mcp-tokens/jira.json", {"refresh_token": SECRET}),
        (hermes, ".hermes/.op.env", ENV),
        (claude_code, ".claude/.credentials.json", {"claudeAiOauth": {"accessToken": SECRET}}),
        (claude_code, ".claude.json", SERVERS),
        (claude_code, "work/.mcp.json", SERVERS),
        (claude_code, "work/.claude/settings.local.json", {"env": {"DB_PASS": SECRET}}),
        (claude_code, "work/.env.production", ENV),
        (claude_mem, ".claude-mem/.env.local", ENV),
    ],
)
def test_a_secret_in_a_file_is_masked(home, learnt, system, name, content):
    home.write(name, content)
    assert learnt(system) == "small-9b refused [redacted]"


def test_a_secret_in_an_agents_database_is_masked(home, learnt):
    path = home.write(".openclaw/agents/main/agent/openclaw-agent.sqlite", b"")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE auth_profile_store (store_json)")
        db.execute("INSERT INTO auth_profile_store VALUES (?)", [json.dumps(LOGIN)])
    assert learnt(openclaw) == "small-9b refused [redacted]"


def test_samples_and_damaged_stores_are_passed_over(home, learnt):
    home.write(".openclaw/.env.example", "API_KEY=small-9b")
    home.write(".openclaw/credentials/oauth.json", '{"cut')
    home.write(".openclaw/agents/main/agent/openclaw-agent.sqlite", "no database" * 20)
    (home / ".openclaw/folder.env").mkdir()
    assert learnt(openclaw) == f"small-9b refused {SECRET}"


def test_the_keys_of_our_own_alert_command_are_known():
    script = f"page --to sam {SECRET}{SECRET} 'https://nas/x/topic' http://nas:80"
    masked = Redactor(keys_among(["-c", script])).text(script)
    assert masked == "page --to sam [redacted] '[redacted]' http://nas:80"


def test_a_password_on_a_crontab_line_stays_in(home, monkeypatch):
    monkeypatch.setenv("NOTGREEN_WITHOUT", "systemd,containers")
    home.write("etc/cron.d/x", f"0 1 * * * root /gone/mysqldump -p{SECRET} db\n").chmod(0o644)
    home.configure(f'[jobs]\ncron_folder = "{home / "etc"}"')
    printed = home.run("check", "--json", "--only", "jobs").stdout
    assert "mysqldump -p[redacted] db" in printed and SECRET not in printed


@pytest.mark.rig("with-systemd")
def test_what_a_unit_was_given_is_masked_in_its_row_and_its_log(home, monkeypatch):
    manager = Manager(home)
    given = manager.folder / "given"
    given.write_text(f"BOT_TOKEN={SECRET}1\n")
    script = manager.folder / "run.sh"
    script.write_text('echo "error: $API_KEY, $BOT_TOKEN and $2 refused"; sleep 0.3; exit 1')
    manager.start(
        leaky=f'Environment="A=b c" API_KEY={SECRET}2; EnvironmentFile={given}'
        f"; ExecStart=/bin/sh {script} --key {SECRET}3"
    )
    manager.wait("leaky", "ActiveState", lambda state: state == "failed")
    masked = "error: [redacted], [redacted] and [redacted] refused"
    eventually(lambda: home.check("--only", "units").rows(quote=masked))
    monkeypatch.setattr(tracking, "secrets", set())
    lines = log_lines(scope_of(home), find_manager(scope_of(home), "user"), "leaky.service")
    assert masked in Redactor(tracking.secrets).text("\n".join(lines))


def test_stored_history_is_masked_and_keeps_its_records(home):
    now = int(time.time())
    old, new = (f"budgets/budget/{name}.md" for name in (SECRET, "[redacted]"))
    path = home.write(".local/state/notgreen/history.sqlite", b"")
    with closing(sqlite3.connect(path)) as db:
        saved = (ROOT / "tests/engine/history-format-1.sql").read_text()
        # Moved to now, or it would be pruned; the alarm is acknowledged and has been fixed once.
        saved = re.sub(r"1798\d{6}", lambda at: str(int(at[0]) - 1798000100 + now), saved)
        db.executescript(saved.replace("index/s/o/a", old).replace('"gap"', '"truncated"'))
    home.write(f"{SECRET}.md", "far too long")
    home.write(".openclaw/openclaw.json", {"gateway": {"auth": {"token": SECRET}}})
    home.configure(f'[[budget]]\npath = "~/{SECRET}.md"\nmax_chars = 2')
    row = home.check("--only", "budgets").row(id=new)
    assert datetime.fromisoformat(row["since"]).timestamp() == now - 40
    assert row["acknowledged"]["reason"] == "known"
    assert SECRET.encode() not in b"".join(each.read_bytes() for each in path.parent.glob("hist*"))
    with closing(sqlite3.connect(path)) as db:
        (record,) = db.execute("SELECT body FROM records WHERE key = ?", [new]).fetchone()
        (attempt,) = db.execute("SELECT body FROM attempts").fetchone()
    assert [state for _, state in json.loads(record)["changes"]] == ["ok", "truncated"]
    assert json.loads(attempt)["attempt"]["finding"] == new


@pytest.mark.rig("dead-mount")
def test_a_workspace_on_a_hung_mount_is_not_searched_for_secrets(home, learnt):
    (home / ".openclaw/workspace").symlink_to(f"{os.environ['MOUNTS']}/hung")
    home.write(".openclaw/.env.local", ENV)
    assert learnt(openclaw) == "small-9b refused [redacted]"
