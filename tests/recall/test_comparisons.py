import json
import sqlite3
from contextlib import closing

import pytest

from notgreen.config.loading import ConfigError, parse_config
from tests.support.stand_ins import http_server


@pytest.fixture
def compare(judged):
    def run(left, right="value = 3", extra="", flags=()):
        toml = f'[[compare]]\nname = "c"\nleft = {{ {left} }}\nright = {{ {right} }}\n{extra}'
        return judged(toml, *flags)["c"]

    return run


@pytest.fixture
def db(home):
    with closing(sqlite3.connect(home / "m.db")) as connection:
        connection.executescript("CREATE TABLE t (id); INSERT INTO t VALUES (1), (2), (3)")
    return home / "m.db"


def test_a_mistyped_database_path_is_unknown_and_creates_nothing(home, db):
    side = '{{ sqlite = "~/{}", query = "SELECT count(*) FROM t" }}'
    home.configure(
        "".join(
            f'[[compare]]\nname = "{name}"\nleft = {side.format(name)}\nright = {{ value = 3 }}\n'
            for name in ("m.db", "n.db", "nowhere/m.db")
        )
    )
    before = set(home.path.rglob("*"))
    checked = home.check("--only", "recall", "--history", home.path.parent / "history.sqlite")
    assert {row["subject"] for row in checked.rows(state="unknown")} == {"n.db", "nowhere/m.db"}
    assert "no such database" in checked.row(subject="n.db")["really"]
    assert checked.row(subject="m.db")["state"] == "ok"
    assert set(home.path.rglob("*")) == before


@pytest.mark.parametrize(
    ("must", "left", "right", "state"),
    [
        ("equal", 3, 3, "ok"),
        ("equal", 0, 3, "mismatch"),
        ("equal", 0, 0, "unknown"),
        ("at-most", 2, 3, "ok"),
        ("at-most", 0, 0, "ok"),
        ("at-least", 0, 0, "unknown"),
        ("at-most", 4, 3, "mismatch"),
        ("at-least", 4, 3, "ok"),
        ("at-least", 2, 3, "mismatch"),
        ("both-nonzero", 1, 9, "ok"),
        ("both-nonzero", 0, 9, "mismatch"),
        ("same-set", [1, 2], ["2", "1"], "ok"),
        ("same-set", [1, 2], [1, 3], "mismatch"),
        ("same-set", [], [1], "mismatch"),
        ("subset", [1], [1, 2], "ok"),
        ("subset", [1, 3], [1, 2], "mismatch"),
        ("subset", [], [1], "unknown"),
    ],
)
def test_relations(home, compare, must, left, right, state):
    home.write("left.json", json.dumps(left))
    found = compare('file = "~/left.json"', f"value = {json.dumps(right)}", f'must = "{must}"')
    assert found.state == state


def test_a_tolerated_difference_is_named(db, compare):
    found = compare('sqlite = "~/m.db", query = "SELECT 2"', extra="tolerance = 1")
    assert found.state == "ok"
    assert found.really == "The counts are 1 apart: left 2, right 3. That is within the tolerance."


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM t",
        "VACUUM INTO '{}/copy.db'",
        "ATTACH '{}/new.db' AS n",
        "SELECT 1; DROP TABLE t",
    ],
)
def test_a_sqlite_query_cannot_write(home, db, compare, query):
    before = db.read_bytes()
    assert compare(f'sqlite = "~/m.db", query = "{query.format(home.path)}"').state == "unknown"
    assert (db.read_bytes(), list(home.path.glob("*.db*"))) == (before, [db])


@pytest.mark.parametrize(
    "query", ["DELETE FROM t RETURNING id", "COMMIT; DELETE FROM t RETURNING id", "DROP TABLE t"]
)
def test_a_postgres_query_cannot_write(postgres, compare, query):
    postgres.execute("CREATE TABLE t AS SELECT 3 AS id")
    assert compare('postgres = "${MEMORY_DB}", query = "SELECT id FROM t"').state == "ok"
    assert compare(f'postgres = "${{MEMORY_DB}}", query = "{query}"').state == "unknown"
    assert postgres.execute("SELECT id FROM t").fetchall() == [(3,)]


def test_every_kind_of_side_has_a_deadline(db, postgres, compare):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    for side in (
        f'sqlite = "~/m.db", query = "{endless}"',
        'postgres = "${MEMORY_DB}", query = "SELECT pg_sleep(60)"',
        'command = ["sleep", "60"]',
    ):
        found = compare(side, extra='timeout = "100ms"')
        assert (found.state, "0.1s" in found.really) == ("unknown", True), found.really


def test_a_postgres_password_is_never_shown(home, postgres_server):
    home.configure(
        f'[[compare]]\nname = "c"\nright = {{ value = 1 }}\n'
        f'left = {{ postgres = "{postgres_server} password=plum-tree-77", query = "SELECT 2" }}'
    )
    checked = home.check("--only", "recall")
    assert checked.row(subject="c")["state"] == "mismatch"
    assert "plum-tree" not in json.dumps(checked)


def test_a_command_is_an_argument_list(compare):
    found = compare('command = ["echo", "$HOME; 3"]', 'value = ["$HOME; 3"]', 'must = "same-set"')
    assert found.state == "ok"
    with pytest.raises(ConfigError, match="command"):
        parse_config('[[compare]]\nname = "c"\nleft.command = "echo 3"\nright.value = 3')


def test_what_is_no_measurement_is_unknown_and_never_zero(db, compare):
    with http_server({"/n": {"result": {"n": 3}}, "/page": "<html>", "/down": (503, "")}) as server:
        assert compare(f'url = "{server.url}/n", pick = "result.n"').state == "ok"
        for side, cause in {
            f'url = "{server.url}/n", pick = "result.m"': "its keys are n",
            f'url = "{server.url}/page"': "not a number",
            f'url = "{server.url}/down"': "HTTP 503",
            'url = "${NOT_SET_ANYWHERE}"': "NOT_SET_ANYWHERE is not set",
            'command = ["false"]': "status 1",
            'files = "~/nowhere/*.md"': "no such folder",
            'sqlite = "~/m.db", query = "SELECT count(*) FROM tt"': "no such table",
            'sqlite = "~/m.db", query = "SELECT max(id) FROM t WHERE 0"': "NULL",
            'sqlite = "~/m.db", query = "SELECT id FROM t"': "count(*)",
        }.items():
            found = compare(side)
            assert (found.state, cause in found.really) == ("unknown", True), found.really


def test_saved_files_are_judged_without_asking_anything(home, compare):
    found = compare(f'command = ["touch", "{home / "ran"}"]', flags=("--now", "2026-10-18"))
    assert (found.state, (home / "ran").exists()) == ("not-run", False)
