"""The Write view, after the real programs have kept one thing and lost another."""

import json
import shlex
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from notgreen.cli.page_text import print_page
from tests.support.writes import fates, write_view
from tests.upstream.claude_code import ClaudeCode
from tests.upstream.claude_mem import ClaudeMem
from tests.upstream.messages_api import MessagesApi
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import wait_for

HOOKS = {
    "SessionStart": "context",
    "UserPromptSubmit": "session-init",
    "PostToolUse": "observation",
}
OBSERVATION = """<observation><type>discovery</type><title>The boat is called Wren</title>
<narrative>boat.txt gives the name.</narrative></observation>"""


@pytest.fixture
def observed(tmp_path, model_server):
    """Claude Code with claude-mem's hooks. The observer is the mock, in another time zone."""
    with MessagesApi() as api, ClaudeMem(tmp_path) as mem, ClaudeCode(tmp_path, api) as claude:
        settings = {
            "CLAUDE_MEM_WORKER_PORT": str(mem.port),
            "CLAUDE_MEM_CHROMA_ENABLED": "false",
            "CLAUDE_MEM_PROVIDER": "openrouter",
            "CLAUDE_MEM_OPENROUTER_BASE_URL": model_server.url,
            "CLAUDE_MEM_OPENROUTER_API_KEY": "made-up",
            "CLAUDE_MEM_OPENROUTER_MODEL": "m1",
            "CLAUDE_MEM_SKIP_TOOLS": "Bash",
            "CLAUDE_MEM_EXCLUDED_PROJECTS": "~/clients/**",
        }
        (mem.state_dir / "settings.json").write_text(json.dumps(settings))
        mem.env["TZ"] = "Asia/Kathmandu"
        hook = ["env", *map("=".join, mem.env.items()), *mem.command, "hook", "claude-code"]
        hooks = {
            event: [{"hooks": [{"type": "command", "command": shlex.join([*hook, name])}]}]
            for event, name in HOOKS.items()
        }
        claude.config_path.write_text(json.dumps({"hooks": hooks}))
        yield mem.start(), claude


def test_claude_mem_keeps_one_call_and_loses_others_for_each_reason(observed, model_server, home):
    mem, claude = observed
    boat = claude.project / "boat.txt"
    boat.write_text("Wren\n")

    def logged():
        return "".join(path.read_text() for path in mem.state_dir.glob("logs/claude-mem-*"))

    def turn(prompt, until, **options):
        claude.api.call_tool("Read", {"file_path": str(boat)})
        claude.ask(prompt, "--allowedTools", "Read,Bash", **options)
        wait_for(lambda: until in logged(), until, 60)

    model_server.reply = OBSERVATION
    claude.api.call_tool("Bash", {"command": "echo hello"})
    claude.api.call_tool("Read", {"file_path": str(claude.project / "absent.txt")})
    turn("name the boat", "STORED")
    model_server.reply = '<skip_summary reason="noise" />'
    turn("look again", "obsIds=[]")
    model_server.reply = "I would rather chat."
    turn("and again", "non-XML")
    model_server.chat_status = 401
    turn("once more", "pendingCount=1")
    (client := mem.home / "clients/acme").mkdir(parents=True)
    turn("for a client", "Project excluded", cwd=client)

    page = write_view(mem.home, "claude-code")
    print_page(page)
    lost = ["passed over", "unusable answer", "observer failed", "excluded project"]
    assert fates(page.parts) == ["kept", *lost]
    calls = page.parts[-1].parts
    assert [call.status for call in calls] == ["skipped tool", "call failed", "kept"]
    assert calls[-1].text.startswith("The boat is called Wren")


def test_the_setting_on_the_row_shrinks_a_start_up_context_that_crowds(observed, home):
    mem, claude = observed

    def next_session():
        claude.api.requests.clear()
        claude.ask("hello")
        now = datetime.now(UTC).isoformat()
        checked = home.check("--home", mem.home, "--now", now, "--only", "budgets")
        return checked.row(subject="start-up context"), claude.api.sent.count("retries a batch")

    mem.save("The importer retries a batch three times when the network drops.", "project")
    with closing(sqlite3.connect(mem.db, timeout=60)) as db, db:
        columns = "memory_session_id, project, type, narrative, created_at, created_at_epoch"
        copy = f"""INSERT INTO observations (title, concepts, {columns})
            SELECT narrative, '["how-it-works"]', {columns} FROM observations WHERE id = 1"""
        db.executemany(copy, [()] * 60)
    claude.api.usage["input_tokens"] = 6000
    crowding, listed = next_session()
    assert (crowding["state"], crowding["owner"], listed) == ("over", "project", 50)

    path = mem.state_dir / "settings.json"
    advised = json.loads(f"{{{crowding['evidence']['snippet']}}}")
    path.write_text(json.dumps(json.loads(path.read_text()) | advised))
    smaller, listed = next_session()
    assert (smaller["state"], listed) == ("ok", 25)


def test_hermes_keeps_one_note_and_refuses_others(hermes, model_server, home):
    def remember(action, **arguments):
        model_server.call_tool("memory", {"action": action, "target": "memory", **arguments})

    hermes.configure(lambda config: config.update(memory={"memory_char_limit": 80}))
    remember("add", content="The boat is called Wren.")
    remember("add", content="The gate is green.")
    remember("add", content="The garage door code changes in January, and again in July.")
    remember("remove", old_text="gate")
    remember("replace", old_text="no such entry", content="The shed is red.")
    hermes.chat("note these")

    page = write_view(hermes.home, "hermes")
    print_page(page)
    expected = ["kept", "gone since", "refused", "removed", "refused"]
    assert fates(page.parts) == expected
    assert (hermes.state_dir / "memories/MEMORY.md").read_text() == page.parts[-1].text
    assert "would exceed the limit" in page.parts[-3].note


@pytest.mark.parametrize("version", ["2026.9.6", "2026.7.1"])
def test_openclaw_keeps_one_note_and_loses_others(tmp_path, model_server, home, version):
    with OpenClaw(tmp_path / "rig", model_server, version) as rig:
        rig.start()
        edits = [{"oldText": "no such line", "newText": "- The shed is red."}]
        for tool, arguments in (
            ("write", {"path": "MEMORY.md", "content": "- The gate is green.\n"}),
            ("write", {"path": "MEMORY.md", "content": "- The boat is called Wren.\n"}),
            ("edit", {"path": "MEMORY.md", "edits": edits}),
            ("write", {"path": "shopping.md", "content": "Not a memory."}),
            ("exec", {"command": "echo '- The cat is grey.' >> USER.md"}),
        ):
            model_server.call_tool(tool, arguments)
        rig.turn("note these", session="notes")
        page = write_view(rig.home, "openclaw")
    print_page(page)
    assert fates(page.parts) == ["gone since", "kept", "refused", "by a command"]
    assert page.parts[1].text.startswith("- The shed is red.")
