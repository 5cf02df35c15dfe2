"""The id diff, and what it makes of odd stores."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from notgreen.access import sqlite
from notgreen.demo.stage import DAY
from notgreen.model.errors import Unreadable
from notgreen.systems.claude_mem.index import chroma
from tests.support import eventually
from tests.support.stand_ins import http_server


def states(rows):
    return {name.removesuffix("/observations"): row.state for name, row in rows.items()}


def test_equal_totals_hide_nothing_and_rows_without_text_are_no_gap(mem, look):
    mem.store("orphans", 2, age=DAY)
    mem.index("orphans", range(900, 902))
    for facts in ("[]", '[" ", 4]', "", '""'):
        mem.store("blank", 1, age=DAY, narrative="", facts=facts)
    for facts in ('["one"]', "not json", "{}"):
        mem.store("facts-only", 1, age=DAY, narrative="", facts=facts)
    mem.store("", 1, age=DAY)
    rows = look()
    assert states(rows) == {
        "orphans": "burnt",
        "blank": "ok",
        "facts-only": "backlog",
        "(no project)": "unreachable",
    }
    assert rows["blank/observations"].facts["empty"] == 4
    assert rows["facts-only/observations"].facts["backlog"] == 3


def test_chroma_is_unlocked_between_pages_and_no_id_falls_between_them(mem, look, monkeypatch):
    mem.index("atlas", mem.store("atlas", 25, age=DAY))
    mem.index("atlas", mem.store("atlas", 12, "prompts", age=DAY), "prompts")
    monkeypatch.setattr(chroma, "PAGE", 4)
    fetch, pages = sqlite.Database.rows, []

    def write_after_each(db, *query):
        rows = fetch(db, *query)
        if db.path == mem.chroma:
            with closing(sqlite3.connect(mem.chroma, timeout=0)) as writer:
                writer.execute("BEGIN EXCLUSIVE")
            pages.append(rows)
        return rows

    monkeypatch.setattr(sqlite.Database, "rows", write_after_each)
    assert [row.facts["indexed"] for row in look().values()] == [25, 12]
    assert len(pages) >= 10


def test_only_a_live_workers_young_rows_are_in_flight(mem, worker, look):
    worker.start()
    eventually(lambda: "complete" in worker.log)
    mem.store("young", 1, age=5)
    mem.store("old", 1, age=300)
    mem.store("future", 1, age=-300)
    mem.fail("failed", mem.store("failed", 1, age=5))
    behind = dict.fromkeys(("old", "future", "failed"), "backlog")
    assert states(look()).items() >= {"young": "ok", **behind}.items()
    worker.kill()
    row = look()["young/observations"]
    assert (row.state, row.cause) == ("backlog", "units/claude-mem/worker")


def test_queued_rows_only_look_burnt_until_the_worker_stops(mem, worker, look):
    queued = mem.store("docs", 3, age=DAY)
    assert look()["billing/observations"].state == "burnt"
    worker.behave(hold_at=queued[0])
    worker.start()
    eventually(lambda: "Backfill check for" in worker.log)
    mem.index("docs", mem.store("docs", 1, age=0))
    with next(worker.data.glob("logs/*")).open("a") as log:
        log.write("[2026-12-25 02:58:43.415] [INFO ] [HTTP] a busy day\n" * 50_000)
    assert look()["docs/observations"].state == "draining"
    worker.kill()
    eventually(lambda: look()["docs/observations"].state == "burnt")


def test_no_chroma_at_all_is_one_failure_and_a_disabled_one_is_none(mem, stage, look):
    for project in ("a", "b"):
        mem.store(project, 2, age=DAY)
    first, second = look().values()
    assert (first.state, second.state, second.cause) == ("empty", "empty", first.id)
    stage.write(stage.claude_mem / "settings.json", {"CLAUDE_MEM_CHROMA_ENABLED": "false"})
    rows = look(at=stage.now).values()
    assert {(row.state, row.facts["stored"], row.facts["indexed"]) for row in rows} == {
        ("off", 2, None)
    }


def test_a_bad_watermark_is_unknown_and_hides_no_neighbour(mem, stage, look):
    mem.store("a", 1, age=DAY)
    mem.store("b", 1, age=DAY)
    mem.index("c", mem.store("c", 1, age=DAY))
    stage.write(mem.marks_file, {"a": {"observations": "7"}, "b": {"observations": 9}})
    assert states(look()) == {"a": "gap", "b": "burnt", "c": "ok", "watermarks": "unknown"}
    stage.write(mem.marks_file, "")
    rows = look()
    assert rows["b/observations"].facts["burnt"] is None
    assert "not valid JSON" in rows["watermarks"].really


def test_a_store_that_cannot_be_read_is_never_a_zero(mem, look, monkeypatch):
    mem.index("atlas", mem.store("atlas", 2, age=DAY))
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0)

    def cause():
        with pytest.raises(Unreadable) as error:
            look()
        return str(error.value)

    with closing(sqlite3.connect(mem.chroma)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "locked" in cause()
        writer.executescript("ALTER TABLE embeddings RENAME TO vectors")
    assert "unknown format" in cause()
    mem.chroma.write_text("no database" * 99)
    assert "corrupt" in cause()
    shutil.move(mem.chroma, mem.chroma.with_name("elsewhere"))
    assert "no such database" in cause() and not mem.chroma.exists()


def test_a_remote_chroma_is_paged_through_and_its_silence_is_unknown(home, mem, stage, look):
    mem.store("far", 4, age=DAY)
    base = "/api/v2/tenants/default_tenant/databases/default_database/collections"
    names = ["obs_1_narrative", "obs_1_fact_0", "prompt_3", "obs_2_text", "stray"]
    routes = {
        f"{base}/cm__claude-mem": {"id": "c1"},
        f"{base}/c1/get": lambda asked: {"ids": names[asked.json()["offset"] :][:2]},
    }
    with http_server(routes) as server:
        remote = {"MODE": "remote", "PORT": str(server.port), "API_KEY": "chroma-key-123"}
        settings = {f"CLAUDE_MEM_CHROMA_{name}": value for name, value in remote.items()}
        stage.write(stage.claude_mem / "settings.json", settings)
        assert not look(at=stage.now) and not server.requests
        facts = look()["far/observations"].facts
        assert (facts["indexed"], facts["backlog"]) == (2, 2)
        assert server.requests[-1].headers["x-chroma-token"] == "chroma-key-123"
        routes[f"{base}/cm__claude-mem"] = 404, {"error": "NotFoundError"}
        assert look()["far/observations"].state == "empty"
        routes[f"{base}/cm__claude-mem"] = 404, "some other server"
        row = home.check("--only", "index").row()
    assert row["state"] == "unknown" and "HTTP 404" in row["really"]


def test_a_deep_probe_sees_a_dead_chroma_behind_a_healthy_worker(worker, look):
    worker.start()
    assert "chroma" not in look()
    assert look(deep=True)["chroma"].state == "ok"
    worker.behave(chroma_dead=True)
    row = look(deep=True)["chroma"]
    assert (row.state, row.quote) == ("cannot-embed", "chroma-mcp connection in backoff")
