"""Homes that the real programs wrote."""

import pytest

from notgreen.toolkit.upkeep.databases import Watched, read_databases
from tests.support.in_process import scope_of


@pytest.mark.parametrize(
    ("name", "archive_bytes", "orphan", "kept"),
    [
        ("openclaw-2026.7.1", 17714, "b4cef92c", {"job_transcripts": 6, "trajectories": 40}),
        ("openclaw-2026.4.15", 20783, "b49e5253", {"checkpoints": 1}),
    ],
)
def test_only_archives_and_the_true_orphan_are_cruft(capture, name, archive_bytes, orphan, kept):
    checked = capture(name).check("--only", "upkeep")
    row = checked.row(owner="main", state="cruft")
    facts = [row["facts"][fact] for fact in ("archives", "archive_bytes", "orphans", "kept")]
    assert facts == [3, archive_bytes, 1, kept]
    (path,) = [path for _, kind, path in row["evidence"]["blocks"][0]["rows"] if kind == "orphan"]
    assert f"/{orphan}" in path
    assert [row["state"] for row in checked.rows(subject="transcripts")].count("ok") == 2
    assert not checked.alarms()


@pytest.mark.parametrize(("name", "registered"), [("openclaw-2026.9.6", 2), ("hermes-0.19.0", 0)])
def test_a_tidy_home_is_quiet_and_registered_archives_are_not_cruft(capture, name, registered):
    rows = capture(name).check("--only", "upkeep").rows()
    assert {row["state"] for row in rows} == {"ok"}
    assert (
        sum(row["facts"].get("kept", {}).get("registered_archives", 0) for row in rows)
        == registered
    )


def test_claude_mem_hardly_routes_and_keeps_a_migration_backup(capture):
    checked = capture("claude-mem-13.25.3").check("--only", "upkeep")
    assert {row["subject"]: row["state"] for row in checked.rows()} == {
        "tier routing": "unrouted",
        "leftovers": "cruft",
        "index size": "ok",
        "claude-mem.db": "ok",
        "chroma.sqlite3": "ok",
        "plugin scope": "ok",
    }
    facts = checked.row(state="unrouted")["facts"]
    assert (facts["calls"], facts["unattributed"]) == ({"claude-sonnet-4-5": 123, "haiku": 6}, 4)
    assert checked.row(state="cruft")["facts"]["backups"] == 1


@pytest.mark.parametrize(
    "name",
    [
        "openclaw-2026.4.15",
        "openclaw-2026.7.1",
        "openclaw-2026.9.6",
        "hermes-0.19.0",
        "claude-mem-13.25.3",
    ],
)
def test_the_real_programs_databases_pass_the_full_check(capture, name):
    home = capture(name)
    paths = [path for path in home.path.rglob("*") if path.suffix in (".db", ".sqlite", ".sqlite3")]
    found = read_databases(scope_of(home, deep=True), "", list(map(Watched, paths))).readings
    assert {(each.checked, *each.damage) for each in found} == {("fully",)}
