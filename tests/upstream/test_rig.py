"""Each real program does its job inside the rig."""

import psutil
import pytest

from tests.upstream.program import alive


@pytest.mark.parametrize("fixture", ["openclaw", "openclaw_7_1"])
def test_openclaw_runs_an_agent_turn(fixture, request, model_server):
    openclaw = request.getfixturevalue(fixture)
    model_server.reply = "the heron has landed"
    model_server.prompt_tokens = 90_000

    assert "the heron has landed" in openclaw.turn("any news?", session="rig")

    sessions = {entry["key"]: entry for entry in openclaw.call("sessions.list")["sessions"]}
    assert sessions["agent:main:rig"]["totalTokens"] == 90_000


def test_claude_mem_indexes_a_saved_memory_and_leaves_no_process(claude_mem):
    claude_mem.wait_indexed(claude_mem.save("the heron nests by the weir"))
    assert claude_mem.get("/api/chroma/status?deep=1").json()["status"] == "healthy"

    worker = psutil.Process(claude_mem.get("/api/health").json()["pid"])
    family = [worker, *worker.children(recursive=True)]
    claude_mem.stop()
    assert not any(map(alive, family))


def test_hermes_chats_and_runs_a_tool(hermes, model_server):
    note = "the heron nests by the weir"
    model_server.call_tool("memory", {"action": "add", "target": "memory", "content": note})
    model_server.reply = "noted"

    assert hermes.chat("remember this").endswith("noted")
    assert (hermes.state_dir / "memories" / "MEMORY.md").read_text() == note


def test_hermes_gateway_ticks(hermes):
    hermes.start()
    assert "Gateway is running" in hermes.cli("cron", "status").stdout


def test_claude_code_reads_a_file_and_records_a_refused_key(claude_code):
    note = claude_code.project / "note.txt"
    note.write_text("the heron nests by the weir")
    claude_code.api.call_tool("Read", {"file_path": str(note)})
    claude_code.api.reply = "noted"

    assert claude_code.ask("read the note").stdout.strip() == "noted"
    assert "nests by the weir" in claude_code.api.sent

    claude_code.api.refuse(401)
    assert claude_code.ask("again", check=False).returncode == 1
    assert "authentication_failed" in [row.get("error") for row in claude_code.rows()]


def test_llama_completes(llama_server):
    question = {"role": "user", "content": "What is the capital of France?"}
    body = {"messages": [question], "max_tokens": 12, "temperature": 0}
    reply = llama_server().post("/v1/chat/completions", body).json()
    assert "Paris" in reply["choices"][0]["message"]["content"]
