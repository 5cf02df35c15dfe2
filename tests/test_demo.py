"""The demo: what it shows, that its fixes run, and that it stays inside its folder."""

import os
import time
from contextlib import closing

import msgspec
import pytest

from notgreen.demo.building import build_demo
from notgreen.engine.local_box import LocalBox
from notgreen.model.answers import memory_row
from notgreen.model.fixes import Options
from notgreen.model.panes import ALARMS, PANES
from tests.support import NOTGREEN, eventually
from tests.support.terminal import are_gone, terminal

DEAF = "chats/openclaw/telegram"
FIRST_PROBLEMS = {
    DEAF: "restart",
    "units/systemd/user/voice-notes.service": "restart",
    "jobs/openclaw/main/ebee15fa": "repair",
    "index/claude-mem/billing/observations": "rebootstrap",
    "sessions/openclaw/main/agent:main:main": "compact",
    "budgets/hermes/default/MEMORY.md": "compact",
}
MORE_FIXES = [
    ("units/systemd/user/matrix-bridge.service", "restart", "no effect"),
    ("units/systemd/user/schema-fixer.service", "disable", "fixed"),
    ("units/docker/qdrant", "restart", "fixed"),
    ("setup/openclaw/openclaw.json", "restart", "fixed"),
    ("index/claude-mem/billing/observations", "restart", "no effect"),
    ("index/claude-mem/atlas/observations", "restart", "fixed"),
    ("index/openclaw/research/memory", "reindex", "fixed"),
    ("sessions/openclaw/main/agent:main:matrix:direct:sam", "unpin", "fixed"),
    ("sessions/openclaw/main/agent:main:main", "fresh", "fixed"),
    ("upkeep/claude-mem/leftovers", "tidy", "fixed"),
]


def demo(folder, everything):
    return closing(LocalBox(build_demo(folder, time.time(), everything)))


def as_json(*values):
    return msgspec.json.encode(values).decode()


async def fixed(box, row, fix):
    options = Options()
    preview = await box.preview(row, fix, options)
    if preview.editor:
        options = Options(content="The router is in the hall.")
        preview = await box.preview(row, fix, options)
    return [attempt async for attempt in box.fix(row, fix, options, preview)][-1]


async def test_it_opens_on_six_problems_led_by_an_agent_that_does_not_answer(home, tmp_path):
    with demo(tmp_path / "throwaway", everything=False) as box:
        report = await box.monitor.read_once()
        night = await box.events(time.time() - 12 * 3600)
    alarms = [row for row in report.findings if row.verdict in ALARMS]
    assert {row.id: row.fixes[0] for row in alarms} == FIRST_PROBLEMS
    assert alarms[0].id == DEAF
    silent = [(each.name, each.cause) for each in report.agents if each.state != "answering"]
    assert silent == [("main", DEAF)]
    assert all(agent.model and agent.last_reply and agent.tokens for agent in report.agents)
    running = [row for row in report.findings if row.state == "running"]
    assert running and all(row.facts["memory_bytes"] and row.facts["started_at"] for row in running)
    since_the_visit = {event.kind for event in night.events if event.at > night.last_visit}
    assert since_the_visit == {"began", "ended", "upgraded"}


async def test_all_has_a_problem_in_every_pane_offers_only_what_runs_and_hides_its_folder(
    home, tmp_path
):
    with demo(tmp_path / "throwaway", everything=True) as box:
        report = await box.monitor.read_once()
        offered = {(row.pane, row.system, f): row for row in report.findings for f in row.fixes}
        previews = [await box.preview(row, key[2], Options()) for key, row in offered.items()]
        logs = [await box.logs(row) for row in report.findings if row.has_logs]
        answers = [reply async for reply in box.why("spare key")]
    assert {row.pane for row in report.findings if row.verdict in ALARMS} == set(PANES)
    assert not [row.id for row in report.findings if row.verdict == "unknown"]
    for (pane, _, _), preview in zip(offered, previews, strict=True):
        assert ("stand-in" in preview.target) == (pane not in ("budgets", "upkeep"))
    shown = as_json(report, previews, logs, answers)
    assert "/home/demo/.openclaw" in shown and "throwaway" not in shown


@pytest.mark.slow
@pytest.mark.timeout(180)
async def test_each_first_problem_ends_in_fixed(home, tmp_path):
    with demo(tmp_path / "throwaway", everything=False) as box:
        rows = {row.id: row for row in (await box.monitor.read_once()).findings}
        attempts = [await fixed(box, rows[key], fix) for key, fix in FIRST_PROBLEMS.items()]
        after = await box.monitor.read_once()
        events = (await box.events(time.time() - 600)).events
    assert [attempt.result.effect for attempt in attempts] == ["fixed"] * 6, attempts
    assert not [row.id for row in after.findings if row.verdict in ALARMS]
    assert {agent.state for agent in after.agents} == {"answering"}
    assert {event.finding for event in events if event.kind == "fix"} == set(FIRST_PROBLEMS)
    assert "throwaway" not in as_json(attempts, after, events)
    assert not list(home.path.rglob("*"))


@pytest.mark.slow
@pytest.mark.timeout(180)
async def test_the_other_fixes_are_judged_by_reading_again(home, tmp_path):
    with demo(tmp_path / "throwaway", everything=True) as box:
        rows = {row.id: row for row in (await box.monitor.read_once()).findings}
        attempts = [await fixed(box, rows[key], fix) for key, fix, _ in MORE_FIXES]
    assert [(each.finding, each.fix, each.result.effect) for each in attempts] == MORE_FIXES
    assert "throwaway" not in as_json(attempts)
    assert not list(home.path.rglob("*"))


@pytest.mark.slow
async def test_a_fact_that_why_found_only_in_a_chat_can_be_saved(home, tmp_path):
    with demo(tmp_path / "throwaway", everything=False) as box:
        answer = [reply async for reply in box.why("delete any email")][-1].answers[0]
        row, options = memory_row(answer.save_to), Options(fact=answer.fact)
        preview = await box.preview(row, "save", options)
        attempt = [each async for each in box.fix(row, "save", options, preview)][-1]
    assert attempt.result.effect == "fixed"
    assert "throwaway" not in as_json(preview, attempt)


@pytest.mark.slow
def test_quitting_in_the_middle_of_a_fix_leaves_nothing_behind(home, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    with terminal([*NOTGREEN, "demo"], TMPDIR=temporary) as window:
        window.wait_for("NOT ANSWERING", "4 fail", "2 warn")
        window.press("r")
        window.wait_for("stand-in")
        window.press("y")
        window.wait_for("RUNNING")
        processes = window.processes
        window.press("C-c")
        window.wait_for("EXIT 0")
    eventually(lambda: are_gone(processes))
    assert not os.listdir(temporary) and not list(home.path.rglob("*"))
