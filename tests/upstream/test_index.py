"""The Index pane and its fixes, against the real programs."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import psutil
import pytest

from tests.support import CAPTURES, Checked, need
from tests.upstream.claude_mem import ClaudeMem
from tests.upstream.install import installed, uv_env
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import Program, alive, end, wait_for

WORKER = "units/claude-mem/worker"
MEMORY = "index/openclaw/main/memory"


def check(rig, *arguments):
    done = rig.run("notgreen", "check", "--json", "--only", "index", *arguments, check=False)
    return Checked(json.loads(done.stdout))


def fix(rig, finding, *arguments, home=None):
    command = ["env", f"HOME={home or rig.home}", "notgreen", "fix", finding, *arguments]
    done = rig.run(*command, "--yes", "--json", check=False, timeout=900)
    assert done.stdout, done.stderr
    print(done.stdout)
    return done.returncode, json.loads(done.stdout)["result"]


def counts(row, *names):
    return tuple(row["facts"][name] for name in names)


def worker_of(mem):
    return psutil.Process(json.loads((mem.state_dir / "worker.pid").read_text())["pid"])


def store_unindexed(mem, project, number):
    """Rows that the worker never saw, as an outage leaves them."""
    copy = """
        INSERT INTO observations (memory_session_id, project, type, title, narrative, facts,
                                  created_at, created_at_epoch)
        SELECT memory_session_id, project, type, ?, ?, '[]', created_at, created_at_epoch - 600000
        FROM observations WHERE project = ? LIMIT 1"""
    with closing(sqlite3.connect(mem.db, timeout=30)) as db, db:
        for index in range(number):
            db.execute(copy, [f"note {index}", f"the heron stood by weir {index}", project])


def test_a_restart_drains_a_backlog_and_only_a_rebootstrap_cures_burnt_rows(claude_mem, tmp_path):
    mem = claude_mem
    for project in ("billing", "docs"):
        mem.wait_indexed(mem.save(f"the first note of {project}", project))
    store_unindexed(mem, "billing", 6)
    mem.wait_indexed(mem.save("one live write lifts the watermark", "billing"))
    store_unindexed(mem, "docs", 3)
    wait_for(lambda: check(mem).row(owner="billing")["state"] == "burnt", "the watermark")
    checked = check(mem, "--deep")
    billing, docs = checked.row(owner="billing"), checked.row(owner="docs")
    assert counts(billing, "stored", "indexed", "burnt") == (8, 2, 6)
    assert (docs["state"], *counts(docs, "backlog")) == ("backlog", 3)
    assert checked.row(subject="chroma")["state"] == "ok"

    first = worker_of(mem)
    shutil.copytree(mem.state_dir, tmp_path / ".claude-mem")
    assert fix(mem, billing["id"], "rebootstrap", "--home", tmp_path)[0] == 3
    assert alive(first)

    assert fix(mem, docs["id"], "restart")[0] == 0
    assert not alive(first) and check(mem).row(owner="docs")["state"] == "ok"
    status, result = fix(mem, billing["id"], "restart")
    assert (status, result["effect"]) == (2, "no effect")

    status, result = fix(mem, billing["id"], "rebootstrap")
    assert status == 0 and len(result["backups"]) == 1
    assert not check(mem).alarms()
    assert len({name.split("_")[1] for name in mem.documents()}) == 12


def test_a_rebootstrap_leaves_only_empty_and_unreachable_rows_of_a_captured_home(tmp_path):
    captured = CAPTURES / "claude-mem-13.25.3/.claude-mem"
    need(captured.is_dir(), f"needs {captured}")
    with ClaudeMem(tmp_path) as mem:
        ignored = shutil.ignore_patterns("settings.json")
        copying = {"ignore": ignored, "dirs_exist_ok": True, "copy_function": shutil.copyfile}
        shutil.copytree(captured, mem.state_dir, **copying)
        assert fix(mem, "index/claude-mem/billing/observations", "rebootstrap")[0] == 0
        checked = check(mem)
    indexed = {
        table: sum(row["facts"]["indexed"] for row in checked.rows(subject=table))
        for table in ("observations", "summaries", "prompts")
    }
    assert indexed == {"observations": 135, "summaries": 17, "prompts": 20}
    assert not checked.alarms()


def test_a_worker_is_restarted_with_its_environment_and_started_after_a_crash(claude_mem):
    mem = claude_mem

    def state():
        done = mem.run("notgreen", "check", "--json", "--only", "units", check=False)
        return Checked(json.loads(done.stdout)).row(id=WORKER)["state"]

    mem.stop()
    assert state() == "stopped"
    mem.env["ONLY_THE_WORKER_HAS"] = "this"
    mem.start()
    del mem.env["ONLY_THE_WORKER_HAS"]
    first = worker_of(mem)
    assert state() == "running"
    assert check(mem, "--deep").row(subject="chroma")["state"] == "ok"  # with no collection yet

    assert fix(mem, WORKER, "restart")[0] == 0
    second = worker_of(mem)
    assert not alive(first) and second.environ()["ONLY_THE_WORKER_HAS"] == "this"

    children = second.children(recursive=True)
    second.kill()
    end([second, *children])
    assert state() == "down"
    assert fix(mem, WORKER, "restart")[0] == 0
    assert state() == "running"


def test_a_remote_chroma_is_compared_too(claude_mem, tmp_path):
    mem, uv = claude_mem, installed("chroma-mcp")
    chroma = next(path for path in uv.glob("cache/archive-*/*/bin/chroma"))
    with Program(tmp_path, [chroma.with_name("python"), chroma], []) as server:
        server.env |= uv_env(uv) | {"ANONYMIZED_TELEMETRY": "false"}
        where = ["--path", tmp_path / "data", "--host", "127.0.0.1", "--port", server.port]
        server.serve("run", *where, ready=lambda: server.answers("/api/v2/heartbeat"))
        mem.stop()
        settings = json.loads((mem.state_dir / "settings.json").read_text())
        settings |= {"CLAUDE_MEM_CHROMA_MODE": "remote", "CLAUDE_MEM_CHROMA_PORT": str(server.port)}
        (mem.state_dir / "settings.json").write_text(json.dumps(settings))
        assert not check(mem).alarms()
        mem.start().save("kept on a server", "far")
        wait_for(lambda: check(mem).row(owner="far")["facts"]["indexed"], "the first document")
        store_unindexed(mem, "far", 2)
        row = check(mem).row(owner="far")
        assert counts(row, "indexed", "backlog") == (1, 2)
        assert fix(mem, row["id"], "rebootstrap")[0] == 0
        assert counts(check(mem).row(owner="far"), "stored", "indexed") == (3, 3)
    assert check(mem).row(system="claude-mem")["state"] == "unknown"


@pytest.mark.parametrize("version", ["2026.9.6", "2026.7.1"])
def test_reindex_cures_a_gap_and_a_changed_model(version, tmp_path, model_server):
    with OpenClaw(tmp_path, model_server, version) as claw:

        def search(config):
            return (
                config.get("memory", {}).get("search")
                or (config["agents"]["defaults"]["memorySearch"])
            )

        notes = {
            "MEMORY.md": b"\xef\xbb\xbf# Herons\r\nA bad byte: \xff\r\n",
            "USER.md": b"Likes weirs.",
            "memory/2026-01-01.md": b"first",
            "memory/2026-01-02.md": b"second",
            "memory/blank.md": b"",
            "memory/.hidden/заметка один.md": b"deep",
            "topics/boat.md": b"a boat",
            "stray/house.md": b"a house",
        }
        for name, text in notes.items():
            (claw.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (claw.workspace / name).write_bytes(text)
        (claw.workspace / "memory/link.md").symlink_to(claw.workspace / "stray/house.md")
        claw.configure(lambda config: search(config).update(extraPaths=["topics"]))
        claw.cli("memory", "index", "--agent", "main")
        row = check(claw, "--deep").row(id=MEMORY)
        expected = 7 if version == "2026.9.6" else 6
        assert counts(row, "stored", "indexed", "stale") == (expected, expected, [])
        assert counts(row, "outside") == (["memory/link.md", "stray/house.md"],)
        assert (row["state"], *counts(row, "embedding_error")) == ("outside", None)

        (claw.workspace / "memory/2026-01-01.md").write_text(f"changed at {time.time()}")
        (claw.workspace / "memory/2026-01-02.md").rename(claw.workspace / "memory/2026-01-03.md")
        assert check(claw).row(id=MEMORY)["state"] == "gap"
        model_server.embeddings_status = 429
        row = check(claw, "--deep").row(id=MEMORY)
        assert row["state"] == "cannot-embed" and "429" in row["quote"]
        model_server.embeddings_status = 401
        status, result = fix(claw, MEMORY, "reindex")
        assert (status, result["effect"]) == (2, "failed") and "401" in result["summary"]

        # A key that only OpenClaw can look up, so that its own probe is asked.
        claw.env["EMBED_KEY"] = "x"
        secret = {"source": "env", "provider": "default", "id": "EMBED_KEY"}
        claw.configure(lambda config: search(config)["remote"].update(apiKey=secret))
        assert "HTTP 401" in check(claw, "--deep").row(id=MEMORY)["really"]
        claw.configure(lambda config: search(config)["remote"].update(apiKey="x"))

        model_server.embeddings_status = 200
        assert fix(claw, MEMORY, "reindex")[0] == 0
        assert not check(claw).alarms()

        claw.configure(lambda config: search(config).update(model="e2"))
        assert check(claw).row(id=MEMORY)["state"] == "mismatched"
        assert fix(claw, MEMORY, "reindex")[0] == 0
        assert not check(claw).alarms()


def test_reindex_works_beside_a_running_gateway(tmp_path, model_server):
    with OpenClaw(tmp_path, model_server) as claw:
        (claw.workspace / "MEMORY.md").write_text("The heron nests by the weir.")
        claw.start().turn("hello")  # a turn that searches nothing builds no index
        assert check(claw).row(id=MEMORY)["state"] == "off"
        assert fix(claw, MEMORY, "reindex")[0] == 0
        assert check(claw).row(id=MEMORY)["state"] == "ok"
