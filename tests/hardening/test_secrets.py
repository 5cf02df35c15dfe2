"""A secret that is also all over the watched data must come out nowhere."""

import json
import subprocess
import time

import pytest
from msgspec.structs import replace

from notgreen.config.loading import parse_config
from notgreen.demo.building import build_demo
from notgreen.demo.stage import OLD_MODEL
from notgreen.ui.kiosk import KioskApp
from tests.support import NOTGREEN, eventually
from tests.support.live import running, until
from tests.support.stand_ins import http_server
from tests.ui.fake_box import shown

pytestmark = pytest.mark.slow

KEY = "plum-quartz-4417-heron"
SECRETS = (KEY, OLD_MODEL)
"""The second is in the demo's pins, errors and job records, and is made a secret here."""
PANES = "jobs,budgets,index,sessions,upkeep"


@pytest.fixture
def plan(home, tmp_path):
    plan = build_demo(tmp_path, time.time())
    home.write(".openclaw/.env", f"GATEWAY_TOKEN={KEY}\nOTHER_API_KEY={OLD_MODEL}\n")
    memory = home / ".openclaw/workspace/MEMORY.md"
    memory.write_text(memory.read_text().replace("\n", f" \x1b[2J{KEY}\n"))
    return plan


def assert_clean(text):
    assert not [secret for secret in (*SECRETS, "\x1b") if secret in text]


def test_no_command_prints_or_stores_it(home, plan):
    printed = [
        home.run("check", "--only", PANES, *flags).stdout
        for flags in (["--all"], ["--json"], ["--format", "prometheus"])
    ]
    printed.append(home.run("why", "plum quartz").stdout)
    preview = ["fix", "budgets/openclaw/main/MEMORY.md", "compact", "--dry-run", "--json"]
    printed.append(home.run(*preview).stdout)
    assert "[redacted]" in printed[1] and "[*1*" in json.loads(printed[-1])["editor"]["text"]
    assert_clean("".join(printed))
    stored = b"".join(path.read_bytes() for path in (home / ".local/state").rglob("history*"))
    assert stored and not [secret for secret in SECRETS if secret.encode() in stored]


async def test_no_screen_shows_it(plan):
    async with running(plan, start=False) as box, shown(box, (200, 60)) as ui:
        await until(lambda: not box.report.reading)
        await ui.press("S")
        assert_clean(ui.text + str(box.report))
        for row in box.report.findings:
            if row.has_logs and row.alarming:
                assert_clean("\n".join(await box.logs(row)))
    async with running(plan, start=False) as box, shown(box, (200, 60), kind=KioskApp) as ui:
        await ui.sees("[redacted]")
        assert_clean(ui.text)


def test_no_alert_or_log_holds_it(home):
    home.write(".openclaw/openclaw.json", {"gateway": {"auth": {"token": KEY}, "port": 1}})
    home.write(f"{KEY}.md", "far too long")
    with http_server({"/hook": "ok"}) as server:
        home.configure(
            f'[watch]\ndebounce = 0\n[[budget]]\npath = "~/{KEY}.md"\nmax_chars = 2\n'
            f'[[alert]]\nwebhook = "{server.url}/hook"'
        )
        with subprocess.Popen([*NOTGREEN, "watch"], stdout=subprocess.PIPE, text=True) as watch:
            try:
                sent = eventually(lambda: server.requests)[0].body.decode()
            finally:
                watch.terminate()
            assert "[redacted].md" in sent
            assert_clean(sent + watch.stdout.read())


async def test_our_own_configs_secrets_are_masked_too(plan):
    config = parse_config(f'[[alert]]\napprise = "{OLD_MODEL}"')
    (plan.scope.home / ".openclaw/.env").unlink()
    async with running(replace(plan, scope=replace(plan.scope, config=config))) as box:
        assert OLD_MODEL not in str(box.report)
