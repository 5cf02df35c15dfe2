"""An agent's notes against its index, the embedding probes, and reindex."""

import json
import os
import shutil
import socket

import pytest

from notgreen.demo.index_stores import index_notes
from notgreen.demo.stage import DAY, HOUR
from notgreen.model.errors import Unreadable
from tests.support.openclaw_home import OpenClawHome, said
from tests.support.stand_ins import http_server, program
from tests.upstream.program import free_port

pytestmark = pytest.mark.slow

MAIN = "index/openclaw/main/memory"
BUILT = ("openai-compatible", "e1")
QUOTA = 429, {"error": {"message": "You exceeded your current quota", "code": "insufficient_quota"}}
VECTOR = {"data": [{"embedding": [0.1, 0.2]}]}


@pytest.fixture
def claw(stage):
    """`claw(agent=search settings, ...)` writes the config, and gives each agent a note."""

    def configure(port=None, **searches):
        stage.openclaw_settings |= {
            "gateway": {"port": port or free_port()},
            "memory": {"search": dict(zip(("provider", "model"), BUILT, strict=True))},
            "agents": {
                "entries": {
                    agent: {"workspace": str(stage.workspace(agent)), "memory": {"search": search}}
                    for agent, search in searches.items()
                }
            },
        }
        stage.write_settings()
        shutil.rmtree(stage.claude_mem)
        for agent in searches:
            stage.write(stage.workspace(agent) / "MEMORY.md", "A heron.")

    return configure


def index(stage, agent, *built, notes="MEMORY.md"):
    index_notes(stage, agent, stage.workspace(agent).glob(notes), *(built or BUILT))


def states(rows):
    return {row.owner: row.state for row in rows.values()}


def test_each_fault_beside_its_healthy_twin(claw, stage, look):
    claw(
        model={"model": "e2"},
        provider={"provider": "gemini"},
        prefixed={"model": "openai/e1"},
        fellback={"provider": "gemini", "model": "g1", "fallback": "openai-compatible"},
        unrecorded={},
        keywords={},
        chosen={"provider": "none"},
        empty={},
        blank={},
        disabled={"enabled": False},
        unused={},
        lost={},
    )
    for agent in ("model", "provider", "prefixed", "fellback"):
        index(stage, agent)
    index(stage, "unrecorded", "", "e1")
    for agent in ("keywords", "chosen"):
        index(stage, agent, "none", "fts-only")
    index(stage, "empty", "", "", notes="nothing")
    stage.write(stage.workspace("blank") / "MEMORY.md", "")
    index(stage, "blank")
    stage.write(stage.openclaw / "agents/lost/sessions/sessions.json", {})
    rows = look()
    assert states(rows) == {
        **dict.fromkeys(("model", "provider", "unrecorded"), "mismatched"),
        **dict.fromkeys(("prefixed", "fellback", "chosen", "blank"), "ok"),
        **dict.fromkeys(("disabled", "unused"), "off"),
        "keywords": "keyword-only",
        "empty": "empty",
        "lost": "unknown",
    }
    assert rows["lost/memory"].facts["indexed"] is None
    assert not stage.agent_database("lost").exists()


def test_an_index_that_nothing_has_tried_to_build_is_not_empty(home, claw, stage, look):
    claw(unsearched={}, refused={})
    for agent in ("unsearched", "refused"):
        index(stage, agent, "", "", notes="nothing")
        with stage.database(stage.agent_database(agent)) as db:
            db.execute("CREATE TABLE memory_index_state (id, revision)")
            if agent == "refused":
                db.execute("CREATE TABLE memory_index_chunks_fts (text)")
    rows = look()
    assert states(rows) == {"unsearched": "off", "refused": "empty"}
    program(home, "openclaw", "")
    done = home.run("fix", "index/openclaw/unsearched/memory", "reindex", "--yes")
    assert done.returncode == 2 and "still not built" in done.stdout


@pytest.mark.parametrize("release", ["2026.4.15", "2026.7.1"])
def test_an_older_release_has_no_index_file_until_the_first_search(home, look, release):
    claw = OpenClawHome(home, release, gateway={"port": free_port()})
    claw.note("MEMORY.md", "A heron.")
    claw.chat("main", said("hello"))
    row = look()["main/memory"]
    assert (row.state, row.facts["indexed"], row.fixes) == ("off", None, ["reindex"])


def test_a_note_that_was_indexed_garbled_is_a_gap(home, look):
    claw = OpenClawHome(home)

    def state_with(name, raw):
        claw.note(name, raw.decode("utf-8", "replace"), indexed=True).write_bytes(raw)
        row = look()["main/memory"]
        return row.state, row.really

    assert state_with("memory/marked.md", "José".encode("utf-8-sig"))[0] == "ok"
    assert state_with("memory/torn.md", "The heron: 鷺".encode()[:-1])[0] == "ok"
    assert state_with("memory/latin.md", "José called.".encode("latin-1"))[0] == "gap"
    state, really = state_with("memory/wide.md", "A heron.".encode("utf-16"))
    assert state == "gap" and "2 notes garbled: memory/wide.md: it is saved as UTF-16" in really


def test_which_files_are_notes(claw, stage, look):
    extra = [{"path": "books", "pattern": "**/{a,b}-*.md"}, "~/shared", "linked", "memory/"]
    claw(main={"extraPaths": extra})
    workspace = stage.workspace("main")
    covered = ["../../shared/x.md", "USER.md", "books/a-1.md", "books/x/b-2.md", "memory/.d/é f.md"]
    strays = ["books/c-3.md", "memory/todo.txt", "topics/boat.md"]
    for name in (*covered, *strays, "SOUL.md", "skills/x/y.md", "repo/.git", "repo/z.md", "a.txt"):
        stage.write(workspace / name, "text")
    (workspace / "linked").symlink_to("topics")
    (workspace / "memory/link.md").symlink_to("../MEMORY.md")
    os.mkfifo(workspace / "memory/pipe")
    index(stage, "main")
    row = look()["main/memory"]
    assert row.facts["missing"] == covered
    assert row.facts["outside"] == sorted([*strays, "memory/link.md"])


def test_outside_notes_get_the_lines_to_add(claw, stage, look):
    claw(main={})
    index(stage, "main")
    stage.write(stage.workspace("main") / "topics/boat.md", "text")
    row = look()["main/memory"]
    assert (row.verdict, row.evidence.snippet) == ("note", 'extraPaths: ["topics"]')


def test_a_fresh_edit_is_in_flight_only_beside_a_live_gateway(claw, stage, look):
    with socket.create_server(("127.0.0.1", 0)) as gateway:
        claw(port=gateway.getsockname()[1], main={})
        index(stage, "main")
        note = stage.workspace("main") / "MEMORY.md"
        note.write_text("A stork.")
        assert look()["main/memory"].facts["in_flight"] == ["MEMORY.md"]
        for moved in (-300, 300):
            os.utime(note, (stage.now + moved,) * 2)
            assert look()["main/memory"].state == "gap"
    note.touch()
    assert look()["main/memory"].state == "gap"


def test_only_the_same_note_left_waiting_is_frozen(claw, stage, look):
    claw(stuck={}, lagging={})
    for agent in ("stuck", "lagging"):
        index(stage, agent)
        stage.write(stage.workspace(agent) / "memory/1.md", "Monday")
    assert set(states(look(at=stage.now)).values()) == {"gap"}
    assert set(states(look(at=stage.now + 5 * HOUR)).values()) == {"gap"}
    index(stage, "lagging", notes="memory/1.md")
    stage.write(stage.workspace("lagging") / "memory/2.md", "Tuesday")
    assert states(look(at=stage.now + DAY)) == {"stuck": "frozen", "lagging": "gap"}


def test_an_unknown_format_or_a_lost_workspace_is_never_a_zero(claw, stage, look):
    claw(main={})
    index(stage, "main")
    shutil.rmtree(stage.workspace("main"))
    with pytest.raises(Unreadable, match="workspace"):
        look()
    with stage.database(stage.agent_database("main")) as db:
        db.execute("ALTER TABLE memory_index_sources RENAME TO memory_sources_v2")
    with pytest.raises(Unreadable, match="unknown format"):
        look()


def test_deep_probes_see_a_spent_quota_and_dropped_dense_text(home, claw, stage):
    def short_only(asked):
        return VECTOR if len(asked.json()["input"][0]) < 1000 else (502, "input is too large")

    routes = {"well": VECTOR, "spent": QUOTA, "narrow": short_only, "mute": {"data": []}}
    with http_server({f"/{name}/embeddings": reply for name, reply in routes.items()}) as server:
        remotes = {
            name: {"baseUrl": f"{server.url}/{name}/", "apiKey": "key-123456"} for name in routes
        }
        claw(**{name: {"remote": remote} for name, remote in remotes.items()})
        for agent in routes:
            index(stage, agent)
        assert not home.check("--only", "index").alarms() and not server.requests
        checked = home.check("--only", "index", "--deep")
    assert {row["owner"]: row["state"] for row in checked["findings"]} == {
        "well": "ok",
        "spent": "cannot-embed",
        "narrow": "drops-chunks",
        "mute": "cannot-embed",
    }
    assert "insufficient_quota" in checked.row(owner="spent")["quote"]
    assert {asked.headers["authorization"] for asked in server.requests} == {"Bearer key-123456"}


def test_a_provider_that_only_openclaw_can_reach_is_asked_through_it(home, claw, stage, look):
    claw(main={})
    index(stage, "main", "", "", notes="nothing")
    error = 'openai embeddings failed: 429 {"error": {"code": "insufficient_quota"}}'
    reply = json.dumps([{"agentId": "main", "embeddingProbe": {"ok": False, "error": error}}])
    program(home, "openclaw", f"print({reply!r})")
    row = look(deep=True)["main/memory"]
    assert (row.state, row.facts["also"], row.quote) == ("empty", ["cannot-embed"], error)


def test_reindex_is_judged_by_the_index_and_never_runs_on_a_copy(home, claw, stage, tmp_path):
    def fix(body, *flags):
        openclaw = program(home, "openclaw", body)
        done = home.run("fix", MAIN, "reindex", "--yes", "--json", *flags)
        return json.loads(done.stdout)["result"], openclaw.calls

    claw(main={})
    database = stage.agent_database("main")
    index(stage, "main")
    shutil.copyfile(database, tmp_path / "cured")
    index(stage, "main", "openai-compatible", "old-model")
    shutil.copytree(stage.openclaw, tmp_path / "copy/.openclaw")
    result, calls = fix("", "--home", tmp_path / "copy")
    assert (result["effect"], calls) == ("refused", [])
    result, calls = fix("print('Memory index updated (main): 1 file indexed.')")
    assert (result["effect"], calls) == (
        "no effect",
        [["memory", "index", "--agent", "main", "--force"]],
    )
    result, _ = fix("sys.exit('Memory index failed (main): embeddings failed: HTTP 429')")
    assert result["effect"] == "failed" and "429" in result["summary"]
    busy_once = f"""
        if not Path({str(tmp_path / "tried")!r}).exists():
            Path({str(tmp_path / "tried")!r}).touch()
            sys.exit("another OpenClaw process owns state-lifecycle")
        os.replace({str(tmp_path / "cured")!r}, {str(database)!r})"""
    assert fix(busy_once)[0]["effect"] == "fixed"
