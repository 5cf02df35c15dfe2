"""The Write views of the agents that notgreen knows."""

import json
import os
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from notgreen.demo.building import build_demo
from notgreen.demo.chats import HERMES_SCHEMA
from notgreen.demo.index_stores import CLAUDE_MEM_SCHEMA
from notgreen.demo.writes import TOOL_USES
from notgreen.engine.local_box import LocalBox
from notgreen.model.errors import Absent
from notgreen.model.pages import WRITE, offering
from notgreen.systems import claude_mem, hermes, openclaw
from tests.support.in_process import scope_of
from tests.support.openclaw_home import RELEASES, OpenClawHome, called, said
from tests.support.writes import fates, write_view

NOON = datetime(2026, 10, 18, 12, tzinfo=UTC).timestamp()


def page_of(home, system):
    scope = scope_of(home, now=NOON + 3600)
    found = system.discover(scope)
    captures = [probe.read(scope) for probe in found.probes if probe.name == "capture"]
    readings = [each for outcome in (found, *captures) for each in outcome.readings]
    return next(each for each in readings if WRITE in each.pages).pages[WRITE](scope)


def execute(path, query, *values):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        return db.execute(query, values).lastrowid if values else db.executescript(query)


class Observed:
    """One session, as Claude Code and claude-mem each write it down."""

    def __init__(self, home, **settings):
        self.home, self.at, self.prompt, self.rows, self.lines = home, NOON, 0, [], []
        self.db = home.write(".claude-mem/settings.json", settings).with_name("claude-mem.db")
        execute(
            self.db,
            f"""{CLAUDE_MEM_SCHEMA}; {TOOL_USES};
            CREATE TABLE schema_versions AS SELECT '2026-10-18T11:00:00Z' AS applied_at;
            INSERT INTO sdk_sessions VALUES (1, 's', 'm', 'shop', 'claude', 0)""",
        )

    def types(self, text, arrives=True, folder="/work/shop"):
        self.at, self.prompt, self.folder = self.at + 10, self.prompt + 1, folder
        self._row("user", text)
        if arrives:
            values = self.prompt, text if arrives is True else arrives, self.at * 1000
            execute(self.db, "INSERT INTO user_prompts VALUES (NULL, 1, 's', ?, ?, ?)", *values)
        return self

    def calls(self, tool, *logged, became=None, arrives=True, failed=False, **arguments):
        self.at += 3
        call = f"call-{self.at}"
        self._row("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}])
        self._row("user", [{"type": "tool_result", "tool_use_id": call, "is_error": failed}])
        if became is not None:
            query = "INSERT INTO observations (project, title, created_at_epoch) VALUES ('', ?, 1)"
            became = execute(self.db, query, became)
        if arrives:
            values = call, self.prompt, tool, json.dumps(arguments), became, self.at * 1000
            execute(self.db, "INSERT INTO tool_uses VALUES (NULL, ?, 's', ?, ?, ?, ?, ?)", *values)
            # The worker's clock is five and three quarter hours ahead.
            stamp = datetime.fromtimestamp(self.at + 20_700, UTC).strftime("%F %T.000")
            for line in (f"ENQUEUED | type=observation | tool={tool}(a) | depth=1", *logged):
                level = "ERROR" if "failed" in line else "INFO "
                self.lines.append(f"[{stamp}] [{level}] [SDK   ] [session-1] {line}\n")
        return self

    def _row(self, kind, content):
        when = datetime.fromtimestamp(self.at, UTC).isoformat()
        row = {"type": kind, "timestamp": when, "cwd": self.folder, "message": {"content": content}}
        self.rows.append(json.dumps(row) + "\n")

    def saved(self):
        self.home.write(".claude/projects/-work-shop/s.jsonl", "".join(self.rows) + '{"user": "to')
        log = self.home.write(".claude-mem/logs/claude-mem-2026-10-18.log", "".join(self.lines))
        os.utime(log, (self.at, self.at))
        return self.home

    def page(self):
        return page_of(self.saved(), claude_mem)


def test_each_call_stands_beside_its_observation_or_the_reason_for_none(home):
    session = Observed(home, CLAUDE_MEM_SKIP_TOOLS="Skill, TodoWrite").types("name the boat")
    session.calls("Read", became="The boat is Wren", file_path="boat.txt")
    session.calls("TodoWrite", arrives=False).calls("Bash", arrives=False, failed=True)
    session.calls("Grep", "STORED | obsIds=[] | summaryId=none")
    assert fates(session.page().parts) == ["kept"]
    session.calls("Edit", "Observer failed {status=401}").calls("Edit", arrives=False)
    session.calls("Edit", "SDK returned non-XML prose {preview=Hello there}")
    session.calls("Read", became="").calls("Glob").calls("Read")
    (prompt,) = session.page().parts
    assert (prompt.status, prompt.verdict) == ("partly kept", "warn")
    assert prompt.note.startswith('"The boat is Wren." Its tool calls: 1 kept, 1 skipped tool')
    assert [call.status for call in prompt.parts] == [
        *("kept", "skipped tool", "call failed", "passed over", "observer failed"),
        *("never arrived", "unusable answer", "empty", "reason not known", "no answer yet"),
    ]
    kept = prompt.parts[0]
    assert kept.name == "Read boat.txt" and kept.text.startswith("The boat is Wren")
    assert "status=401" in prompt.parts[4].note and '"Hello there"' in prompt.parts[6].note


def test_a_prompt_that_claude_mem_does_not_have(home):
    session = Observed(home, CLAUDE_MEM_EXCLUDED_PROJECTS="~/clients/**")
    session.at -= 7200
    session.types("from before it was installed", arrives=False).at = NOON
    session.types("only a chat").types("seconds later", arrives=False)
    session.types("a <x>tag</x>", arrives="a")
    session.at += 120
    session.types("<private>my diagnosis</private>", arrives=False)
    session.types("for a client", arrives=False, folder=str(home / "clients/acme"))
    page = session.page()
    lost = ["never arrived", "no tool call", "private", "excluded project"]
    assert fates(page.parts) == ["no tool call", *lost]
    assert "diagnosis" not in repr(page)


def test_a_release_that_lists_no_calls_loses_none(home):
    session = Observed(home).types("name the boat").calls("Read", arrives=False)
    execute(
        session.db,
        """DROP TABLE tool_uses; INSERT INTO observations (memory_session_id, prompt_number,
        project, title, created_at_epoch) VALUES ('m', 1, 'shop', 'The boat is Wren', 1)""",
    )
    (prompt,) = session.page().parts
    assert [each.status for each in (prompt, *prompt.parts)] == ["kept", "not recorded", "kept"]


@pytest.mark.slow
def test_claude_code_offers_its_plugins_view_with_secrets_masked(home):
    session = Observed(home, CLAUDE_MEM_GEMINI_API_KEY="heron-4471-weir").types(
        "try heron-4471-weir"
    )
    key = "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEow4471IBAAKCAQEA\n" * 200
    session.calls("Login", password="plum4471jam", content=f"{key}-----END RSA PRIVATE KEY-----")
    home.write(".claude/settings.json", {})
    shown = repr(write_view(session.saved().path, "claude-code"))
    assert "try [redacted]" in shown and "Login" in shown
    assert not [secret for secret in ("heron", "plum", "MIIE") if secret in shown]


def test_hermes_writes_are_set_against_its_files(home):
    home.write(".hermes/config.yaml", "{}")
    with pytest.raises(Absent, match="no chat yet"):
        page_of(home, hermes)
    home.write(".hermes/memories/MEMORY.md", "The boat is Wren.\n§\nThe big shed is red.")
    home.write(".hermes/pending/memory/p1.json", {})
    execute(db := home / ".hermes/state.db", HERMES_SCHEMA)
    accepted, refused = {"success": True}, {"success": False, "error": "Memory is full."}
    writes = {
        "kept": ({"content": "The boat is Wren."}, accepted),
        "gone since": ({"content": "The gate is green."}, accepted),
        "refused": ({"content": "My code changes in January."}, refused),
        "saved on a retry": ({"content": "The big shed is red, mostly."}, refused),
        "kept ": ({"content": "The big shed is red."}, accepted),
        "removed": ({"action": "remove", "old_text": "gate"}, accepted),
        "awaits approval": ({"content": "Cat."}, accepted | {"staged": True, "pending_id": "p1"}),
        "not there": ({"content": "Dog."}, accepted | {"staged": True, "pending_id": "p2"}),
        "not known": ({"content": "Hen."}, "cut off"),
    }
    query = """INSERT INTO messages (session_id, timestamp, role, content, tool_calls, tool_call_id,
        tool_name) VALUES ('s', ?, ?, ?, ?, ?, ?)"""
    for step, (asked, told) in enumerate(writes.values()):
        calls = [{"id": "c", "function": {"name": "memory", "arguments": json.dumps(asked)}}]
        execute(db, query, NOON + step, "assistant", "", json.dumps(calls), None, None)
        execute(db, query, NOON + step, "tool", json.dumps(told), None, "c", "memory")
    page = page_of(home, hermes)
    assert fates(page.parts) == [status.strip() for status in writes]
    lost = page.parts[-3]
    assert (lost.verdict, lost.text) == ("fail", "My code changes in January.")
    assert lost.note.startswith("Memory is full.")


@pytest.mark.parametrize("release", RELEASES)
def test_openclaws_own_changes_to_its_memory_files(home, release):
    claw = OpenClawHome(home, release)
    path = claw.note("MEMORY.md", "- The boat is Wren.\n")
    done = said("Done.", "toolResult", toolCallId="c1")
    failed = said("No such text.", "toolResult", toolCallId="c1", isError=True)
    patch = "*** Begin Patch\n*** Update File: MEMORY.md\n+- The boat is Wren.\n+- It is blue."
    claw.chat(
        "main",
        *(called("write", path=str(path), content="- The boat is Wren."), done),
        *(called("write", path="memory/2026-10-18.md", content="- The gate is green."), done),
        *(called("edit", path="MEMORY.md", edits=[{"oldText": "a", "newText": "- Red."}]), failed),
        *(called("apply_patch", input=patch), done),
        *(called("write", path="../other/MEMORY.md", content="Another's."), done),
        *(called("exec", command="cat MEMORY.md > copy.txt"), done),
        *(called("exec", command="echo hen >> MEMORY.md"), done),
        called("write", path="USER.md", content="- Likes tea."),
    )
    page = page_of(home, openclaw)
    later = ["changed since", "by a command", "no answer"]
    assert fates(page.parts) == ["kept", "gone since", "refused", *later]
    assert page.parts[3].note.startswith("No such text.")


@pytest.mark.slow
@pytest.mark.parametrize("everything", [False, True])
async def test_the_demo_has_a_kept_write_and_a_lost_one_for_each_runtime(tmp_path, everything):
    with closing(LocalBox(build_demo(tmp_path, time.time(), everything))) as box:
        report = await box.monitor.read_once()
        for agent in (each for each in report.agents if each.name not in ("research", "ops")):
            page = await box.page(offering(report, agent, WRITE), WRITE)
            verdicts = {part.verdict for part in page.parts}
            assert {"ok", "fail"} <= verdicts and "unknown" not in verdicts, page
        traces = [row for row in report.findings if row.owner == "trace"]
        assert [row.pages for row in traces] == [["read", "write"]] * everything
