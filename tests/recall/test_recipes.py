"""Runs each block of docs/recipes.md as it stands, on a broken stack and then on a sound one."""

import re
import sqlite3
import uuid
from contextlib import closing
from datetime import date, timedelta

import pytest

from tests.support import ROOT
from tests.support.stand_ins import http_server

PAGE = (ROOT / "docs/recipes.md").read_text()
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])
REFUSED = {("big.md", number) for number in range(10, 19)}
SENT = [("big.md", number) for number in range(400)] + [("a/b.md", number) for number in range(99)]


def block(title, language="toml"):
    (text,) = re.findall(rf"```{language}\n(.*?)```", SECTIONS[title], re.DOTALL)
    return text


@pytest.fixture
def api():
    def search(request):
        return {"chunks": server.chunks, "total": len(server.chunks)}

    with http_server({"/memory/search": search}) as server:
        server.chunks = [{"file_path": "a/b.md", "chunk_text": "Atlas deploys to Frankfurt-2."}]
        yield server


@pytest.fixture
def recipe(request, judged, qdrant, api):
    """The findings of the recipe that the test is named after."""
    (title,) = [title for title in SECTIONS if name_for(title) == request.node.name]
    toml = block(title).replace("http://127.0.0.1:6333", qdrant.url)
    return lambda *flags: judged(toml.replace("http://127.0.0.1:8088", api.url), *flags)


@pytest.fixture
def store(postgres, qdrant):
    """Writes chunks as Open Memory Stack does: to Qdrant, then to PostgreSQL."""
    postgres.execute(
        "CREATE TABLE memory_chunks (chunk_id text PRIMARY KEY, file_path text, chunk_index int)"
    )

    def write(chunks):
        for path, number in chunks:
            point = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{path}:{number}"))
            owner = {"agent_id": "legacy", "project": "default"}
            qdrant.upsert(point, file_path=path, chunk_index=number, type="note", **owner)
            postgres.execute("INSERT INTO memory_chunks VALUES (%s, %s, %s)", [point, path, number])

    return write


def name_for(title):
    return "test_" + re.sub(r"\W", "_", title.lower())


def only(findings):
    (finding,) = findings.values()
    return finding


def test_every_recipe_has_a_test():
    assert {name_for(title) for title in SECTIONS} <= globals().keys()


def test_a_journal_that_stopped(home, recipe):
    for back in range(47):
        home.write(f"archive/journal/{date(2026, 9, 27) - timedelta(back)}.md", "Fine.")
    found = only(recipe("--now", "2026-10-18T12:00Z"))
    assert (found.state, found.facts["gap_days"]) == ("stale", 21)
    assert only(recipe("--now", "2026-09-28T12:00Z")).state == "ok"


def test_a_question_that_only_memory_can_answer(recipe, api):
    assert only(recipe()).state == "ok"
    assert api.requests[0].json()["query"] == "Where does atlas deploy to?"
    api.chunks = [{"file_path": "billing/deploy.md", "chunk_text": "It deploys to dublin-1."}]
    assert only(recipe("--deep")).state == "wrong-project"


def test_sent_against_stored(home, recipe, store):
    home.write("stack/last-sync.json", {"chunks": 499})
    store(chunk for chunk in SENT if chunk not in REFUSED)
    found = only(recipe())
    assert (found.state, found.really) == (
        "mismatch",
        "The counts are 9 apart: sent 499, stored 490.",
    )
    store(REFUSED)
    assert only(recipe()).state == "ok"


def test_written_against_read(recipe, qdrant):
    qdrant.upsert(1)
    found = only(recipe())
    assert (found.state, found.really) == (
        "mismatch",
        "The count of searches is zero: writes 1, searches 0.",
    )
    qdrant.search()
    assert only(recipe()).state == "ok"


def test_tier_1_against_tier_2(home, recipe, qdrant):
    for name in ("one.md", "topics/two.md"):
        home.write(f"notes/{name}", "A note.")
    qdrant.upsert(1, file_path="one.md")
    qdrant.upsert(2, file_path="deleted.md")  # so that the totals agree
    found = only(recipe())
    assert (found.state, found.facts["only_left"]) == ("mismatch", ["topics/two.md"])
    qdrant.upsert(3, file_path="topics/two.md")
    assert only(recipe()).state == "ok"


def test_a_field_that_was_never_written(recipe, qdrant):
    for number in range(30):
        qdrant.upsert(number, subtype="habit")
    found = only(recipe())
    assert (found.state, found.facts["left"], found.facts["right"]) == ("mismatch", 30, 0)
    for number in range(30):
        qdrant.upsert(number, type="fact")
    assert only(recipe()).state == "ok"


def test_a_room_that_forked(home, recipe):
    with closing(sqlite3.connect(home.write("stack/chat.db", ""), isolation_level=None)) as db:
        db.execute("CREATE TABLE messages (room, conversation_id)")
        db.execute("INSERT INTO messages VALUES ('lounge', 1), ('lounge', 1), ('study', 2)")
        assert only(recipe()).state == "ok"
        db.execute("INSERT INTO messages VALUES ('lounge', 3), ('lounge', 4)")
    found = only(recipe())
    assert (found.state, found.really) == (
        "mismatch",
        "The counts are 2 apart: conversations 4, rooms 2.",
    )


def test_a_retrieval_trace(home, recipe):
    example = block("A retrieval trace", "json")
    home.write("stack/trace.json", example)
    assert only(recipe()).state == "ok"
    home.write("stack/trace.json", example.replace("- Likes tea.", "- Has a cat."))
    assert only(recipe()).state == "broken-trace"


def test_open_memory_stack(home, recipe, store, qdrant, api):
    for name in ("big.md", "a/b.md", "new.md"):
        home.write(f"notes/{name}", "A note.")
    store(chunk for chunk in SENT if chunk not in REFUSED)
    answers, api.chunks = api.chunks, []
    broken = recipe("--deep")
    collection = broken["memory"]
    assert (collection.says, collection.state) == ("green", "write-only")
    assert "lacks 9 of 499 chunks" in collection.really
    assert [collection.facts[name] for name in ("stored", "indexed", "holes")] == [490, 490, 9]
    assert broken["notes are stored"].facts["only_left"] == ["new.md"]
    assert broken["stack answers"].state == "unanswered"

    store([*REFUSED, ("new.md", 0)])
    qdrant.search()
    api.chunks = answers
    assert [found.state for found in recipe("--deep").values()] == ["ok"] * 3
