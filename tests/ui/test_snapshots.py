"""Whole screens, as text and in colour. After a change that is meant: pytest --snapshot-update."""

from datetime import date, timedelta

import pytest

from notgreen.model.events import Events
from notgreen.model.evidence import Attempts, Calendar, Evidence, Lines, Pairs, Table
from notgreen.ui.console import ConsoleApp
from notgreen.ui.kiosk import KioskApp
from tests.ui.fake_box import NOW, FakeBox, agent, event, row, shown

DAYS = [date(2026, 12, day) for day in range(7, 26)]
EVIDENCE = Evidence(
    says_from="the manager",
    really_from="its restart count",
    remedy="Put the script back, or disable the unit.",
    snippet="systemctl --user disable --now schema-fixer",
    command="systemctl --user show -p NRestarts schema-fixer",
    blocks=[
        Pairs("Unit", [("Runs", "node schema-fixer.js"), ("Exit", "status 1")]),
        Attempts("Recent attempts", ["ran", "ran", "skipped", "failed", "running"]),
        Calendar("Days", DAYS[0], DAYS[-1], DAYS[:8], DAYS[10:]),
        Table("Turns", ["when", "took", "model"], [["09:00", "94s", "small-9b"]]),
        Lines("Cut", ["The garage code is in the drawer."], 412),
    ],
)
ROWS = [
    row(
        "schema-fixer.service",
        "ghost",
        says="activating",
        really="38,590 restarts, 720/h: schema-fixer.js is missing",
        fixes=["restart", "disable"],
        has_logs=True,
        evidence=EVIDENCE,
        since=NOW - timedelta(days=3),
        measures={"restarts": 38_590},
        trend=[1, 9_000, 20_000, 38_590],
        was="running",
    ),
    row("backup.service", "restarted", evidence=Evidence(remedy="Its journal says why.")),
    row("bridge.service", "failed", ignored="retired"),
    row("sshd.service"),
    row("jira-sync", "overdue", "jobs", says="ok", cause="units/toy/schema-fixer.service"),
    row("/mnt/nas", "unknown", "mounts", says="mounted", as_of=NOW - timedelta(minutes=5)),
    row("MEMORY.md", "full", "budgets", says="exists", really="2,200 / 2,200", gauge=(2200, 2200)),
    row("agent:main:irc:dm:sam", "ok", "sessions", says="small-9b", gauge=(30, 100)),
]
AGENTS = [
    agent("main", "not-answering", cause="units/toy/schema-fixer.service", cost=0.42),
    agent("shop", tokens=310_000, last_reply=NOW - timedelta(minutes=2)),
]
HAPPENED = Events(
    events=[event("gateway", minutes=90, seconds=75), event("backup", minutes=3000)],
    last_visit=NOW - timedelta(hours=4),
)
WAYS = {
    "overview": [],
    "pane": ["1"],
    "timeline": ["e"],
    "evidence": ["1", "enter"],
    "preview": ["1", "r"],
    "help": ["?", "/", *"unit", "enter"],
}


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["80x24", "160x45"])
@pytest.mark.parametrize("screen", [*WAYS, "kiosk"])
async def test_screen(screen, size, snapshot):
    kind, mode = (KioskApp, "saved") if screen == "kiosk" else (ConsoleApp, "live")
    box = FakeBox(ROWS, agents=AGENTS)
    box.happened = HAPPENED
    async with shown(box, size, kind=kind, mode=mode) as ui:
        await ui.press(*WAYS.get(screen, []))
        if screen == "preview":
            await ui.sees("Stop it")
        await ui.press()
        assert ui.text == snapshot
        assert ui.colours == snapshot(name="colours")
