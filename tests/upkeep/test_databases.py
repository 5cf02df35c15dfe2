"""Real SQLite files: damaged, swollen, and healthy ones that look alike."""

import os
import sqlite3
from contextlib import closing

import pytest

from notgreen.access.sqlite import database
from notgreen.toolkit.upkeep.databases import Watched, read_databases
from tests.support.in_process import judged, scope_of

PAGE = 4096


@pytest.fixture
def path(home):
    return home / "state.db"


def fill(path, mode="wal"):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(f"PRAGMA journal_mode = {mode}")
        db.execute("CREATE TABLE notes (text)")
        db.executemany("INSERT INTO notes VALUES (?)", [("x" * 1000,)] * 200)


def overwrite(path, offset, length=PAGE):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * length)


def seen(home, path, config="", **fields):
    outcome = read_databases(scope_of(home, config, **fields), "agent", [Watched(path)])
    return judged("upkeep", outcome.readings, config=config)[path.name]


@pytest.mark.parametrize("mode", ["wal", "delete"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: overwrite(path, 0, 16),
        lambda path: overwrite(path, 100, 500),
        lambda path: overwrite(path, PAGE),
        lambda path: overwrite(path, path.stat().st_size - PAGE),
        lambda path: os.truncate(path, path.stat().st_size // 2),
    ],
    ids=["header", "schema", "root", "last-page", "cut-short"],
)
def test_plain_damage_shows_at_a_quick_look_which_changes_nothing(home, path, damage, mode):
    fill(path, mode)
    assert seen(home, path).state == "ok"
    damage(path)
    before = path.read_bytes()
    assert (seen(home, path).state, seen(home, path).verdict) == ("damaged", "fail")
    assert path.read_bytes() == before and list(home.path.glob("state.db-*")) == []


def test_damage_in_the_middle_takes_the_full_check_and_stands_until_repaired(home, path):
    fill(path)
    healthy = path.read_bytes()
    overwrite(path, 20 * PAGE)
    assert seen(home, path).state == "ok"
    assert seen(home, path, deep=True).state == "damaged"
    assert seen(home, path).state == "damaged"
    os.utime(path, (1, 1))
    assert seen(home, path).state == "damaged"
    path.write_bytes(healthy)
    assert seen(home, path).state == "ok"
    assert seen(home, path).facts["checked"] == "briefly"


def test_what_only_its_own_program_understands_is_no_damage(home, path):
    with closing(sqlite3.connect(path)) as db, db:
        db.create_function("fold", 1, str.lower, deterministic=True)
        db.executescript(
            """CREATE TABLE "a""b" (x PRIMARY KEY) WITHOUT ROWID;
            CREATE TABLE t (x); CREATE INDEX i ON t (fold(x)); INSERT INTO t VALUES ('A');
            PRAGMA writable_schema = ON;
            INSERT INTO sqlite_master
            VALUES ('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING vec0(e)');"""
        )
    assert {seen(home, path, deep=deep).state for deep in (False, True)} == {"ok"}


def test_a_check_neither_holds_up_a_writer_nor_takes_its_work_for_damage(home, path):
    fill(path, "delete")
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as writer:
        with database(path, lock=False) as reader:
            reading = reader.connection.execute("SELECT * FROM notes")
            writer.execute("BEGIN EXCLUSIVE")
            assert reading.fetchone()
        writer.execute("DELETE FROM notes")
        found = seen(home, path, deep=True)
    assert (found.state, found.facts["checked"]) == ("ok", "busy")


def test_a_log_that_a_forgotten_reader_keeps_from_being_emptied_is_swelling(home, path):
    fill(path)
    lowered = "[upkeep]\nswelling_min_mb = 5"
    with closing(sqlite3.connect(path)) as writer, closing(sqlite3.connect(path)) as reader:
        writer.execute("PRAGMA synchronous = OFF")
        forgotten = reader.execute("SELECT * FROM notes")
        for turn in range(30):
            writer.execute("UPDATE notes SET text = ?", [f"{turn:02}" * 500])
            writer.commit()
        assert seen(home, path, lowered).state == "swelling"
        assert seen(home, path).state == "ok"
        assert seen(home, path, f"{lowered}\nswelling_ratio = 100").state == "ok"
        forgotten.close()
    assert seen(home, path, lowered).state == "ok"


@pytest.mark.parametrize("whole", [True, False])
def test_every_read_that_meets_the_damage_points_to_one_alarm(home, whole):
    home.write(".claude-mem/settings.json", {})
    path = home / ".claude-mem/claude-mem.db"
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE observations (project, generated_by_model, created_at_epoch)")
        db.executemany("INSERT INTO observations VALUES (?, 'm', 0)", [("x" * 1000,)] * 200)
    overwrite(path, 0 if whole else 20 * PAGE)
    checked = home.check("--only", "upkeep")
    damaged = checked.row(state="damaged")
    assert damaged["id"] == "upkeep/claude-mem/claude-mem.db" and checked.status == 2
    assert {row["cause"] for row in checked.rows(state="unknown")} == {damaged["id"]}
