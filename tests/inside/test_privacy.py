"""Stored text is on the pages that a person opens, with secrets masked, and nowhere else."""

import asyncio
import subprocess
import time
from contextlib import closing

import msgspec
import pytest

from notgreen.demo.building import build_demo
from notgreen.engine.local_box import LocalBox
from notgreen.model.pages import READ, SEARCH, offering, walk
from notgreen.ui.kiosk import KioskApp
from tests.support import NOTGREEN, eventually
from tests.support.openclaw_home import OpenClawHome, said
from tests.support.stand_ins import http_server
from tests.ui.fake_box import FakeBox, agent, shown

WORDS, TOKEN = "the otter sleeps upstairs", "plain-words-of-a-gateway-token"
KEY = "sk-ant-api03-" + "Zx9" * 12


@pytest.fixture
def chatted(home):
    openclaw = OpenClawHome(home, gateway={"auth": {"token": TOKEN}})
    text = f"{WORDS}, {TOKEN} and {KEY}"
    openclaw.note("SOUL.md", text)
    reply = said("pong", "assistant", provider="lan", model="m1", usage={"input": 9900})
    across_the_cut = said(f"{'x' * 85} {TOKEN}")
    heavy = {"totalTokens": 9900, "totalTokensFresh": True, "totalTokensVersion": 1}
    heavy |= {"contextTokens": 10_000, "updatedAt": 1000 * time.time()}
    openclaw.chat("main", said(text), across_the_cut, reply, **heavy)
    return home


@pytest.mark.parametrize("how", ["--text", "--json"])
def test_a_page_has_the_words_and_no_secret(chatted, how):
    printed = chatted.run("inside", "main", how).stdout
    assert printed.count(WORDS) >= 2 and TOKEN[:10] not in printed and KEY[-12:] not in printed


def test_a_secret_that_a_files_cut_runs_through_is_masked(chatted):
    chatted.write(".openclaw/workspace/MEMORY.md", f"{TOKEN} " * 900)
    printed = chatted.run("inside", "main", "--text").stdout
    assert "What it did not get" in printed
    assert "plain-w" not in printed and "y-token" not in printed


@pytest.mark.slow
def test_no_other_output_has_them_even_after_a_page_was_opened(chatted):
    assert WORDS in chatted.run("inside", "main", "--text").stdout
    assert chatted.check().alarms(pane="sessions", pages=["read"])
    commands = [("check", "--json"), ("check", "--format", "prometheus"), ("events", "--json")]
    for command in [*commands, ("report",), ("inside", "main")]:
        printed = chatted.run(*command).stdout
        assert printed and "otter" not in printed, command
    ours = [path for path in (chatted / ".local").rglob("*") if path.is_file()]
    assert "history.sqlite" in [path.name for path in ours]
    assert not [path for path in ours if b"otter" in path.read_bytes()]


@pytest.mark.slow
def test_an_alert_about_the_session_does_not_have_them(chatted):
    with http_server({"/hook": "ok"}) as server:
        chatted.configure(f'[watch]\ndebounce = 0\n[[alert]]\nwebhook = "{server.url}/hook"')
        with subprocess.Popen([*NOTGREEN, "watch"], stdout=subprocess.DEVNULL) as watch:
            try:
                assert WORDS in chatted.run("inside", "main", "--text").stdout
                eventually(lambda: any("agent:main:main" in str(r.json()) for r in server.requests))
            finally:
                watch.kill()
    assert not [request for request in server.requests if "otter" in str(request.json())]


async def test_the_kiosk_opens_no_page():
    box = FakeBox([], False, [agent("main", pages=["read", "write", "search"])])
    async with shown(box, kind=KioskApp) as ui:
        await ui.press("enter", "R", "K")
        assert "main" in ui.text and not box.asked


@pytest.mark.slow
async def test_every_agent_and_session_of_the_demo_has_a_page(home, tmp_path):
    with closing(LocalBox(build_demo(tmp_path / "throwaway", time.time()))) as box:
        report = await box.monitor.read_once()
        holders = [*report.agents, *(row for row in report.findings if row.pane == "sessions")]
        pages = await asyncio.gather(*(box.page(holder, READ) for holder in holders))
        searchers = {each.name: offering(report, each, SEARCH) for each in report.agents}
        hits = await box.page(searchers["main"], SEARCH, "spare key")
        remembered = await box.page(searchers["claude-code"], SEARCH, "importer")
        after = msgspec.json.encode(box.monitor.report).decode()
    assert all(any(part.name == "History" for part in page.parts) for page in pages)
    statuses = {part.status for page in pages for *_, part in walk(page.parts)}
    assert {"whole", "cut", "dropped"} <= statuses and "older copy" not in statuses
    assert "neighbour" in hits.parts[0].text and remembered.parts
    assert "landlord" in str(pages) and "landlord" not in after and str(tmp_path) not in str(pages)
