"""Hermes's scanner: from the installed code, from Hermes's own record, or from neither."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from notgreen.systems.hermes.budgets import read_home, read_project
from notgreen.systems.hermes.install import load_install
from tests.support.in_process import judged, scope_of, states_of

MODULE = r"""
raise SystemExit("this file must never be run")
_GAP = r"\s+"
_PATTERNS: list = [(rf"purple{_GAP}heron", "bird", "context"), ("weir", "water", "strict")]
INVISIBLE_CHARS = frozenset({"\u00ad"})
"""
MEMORY = "plain\n§\na PURPLE  heron\n§\nby the weir"


@pytest.fixture
def look(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home / "bin"))
    home.write(".hermes/config.yaml", "terminal: {cwd: ~/work}")
    home.write(".hermes/memories/MEMORY.md", MEMORY)

    def rows():
        scope = scope_of(home)
        install = load_install(scope, home / ".hermes", "default")
        outcomes = read_home(scope, install), read_project(scope, install)
        return judged("budgets", [each for outcome in outcomes for each in outcome.readings])

    return rows


def caveat(row):
    return dict(row.evidence.blocks[-1].rows).get("Not certain", "")


@pytest.mark.parametrize("way", ["checkout", "link on PATH", "wrapper", "gateway"])
def test_the_patterns_are_those_of_the_installed_hermes(home, look, way):
    code = ".hermes/hermes-agent" if way == "checkout" else "env/lib/python3.11/site-packages"
    home.write(f"{code}/tools/threat_patterns.py", MODULE)
    program = home.write("env/bin/hermes", "#!/usr/bin/env python3")
    program.chmod(0o755)
    if way == "link on PATH":
        (home / "bin").mkdir()
        (home / "bin/hermes").symlink_to(program)
    elif way == "wrapper":
        home.write(".local/bin/hermes", f'#!/bin/sh\nexec "{program}" "$@"')
    elif way == "gateway":
        home.write(".hermes/gateway_state.json", {"argv": [str(program), "gateway", "run"]})
    home.write(".hermes/SOUL.md", "Stand by the weir, 👩\u200d💻.")
    home.write("work/AGENTS.md", "one\nsoft\u00adhyphen")

    rows = look()

    assert states_of(rows) == {"MEMORY.md": "blocked", "SOUL.md": "ok", "AGENTS.md": "blocked"}
    assert rows["MEMORY.md"].really.endswith("2 entries as a possible attack (bird, water).")
    assert "line 2 looks like an attack (invisible_unicode_U+00AD)" in rows["AGENTS.md"].really
    assert not caveat(rows["SOUL.md"])


@pytest.mark.parametrize(
    "module", [None, "_PATTERNS = load()", "def (", MODULE.replace("weir", "(")]
)
def test_without_them_only_invisible_characters_count_and_the_row_says_so(home, look, module):
    if module:
        home.write(".hermes/hermes-agent/tools/threat_patterns.py", module)
    home.write(".hermes/SOUL.md", "You are a 👩\u200d💻.")
    rows = look()
    assert states_of(rows) == {"MEMORY.md": "ok", "SOUL.md": "blocked"}
    assert "were not checked" in caveat(rows["MEMORY.md"])
    assert ("threat_patterns.py" if module else "not found") in caveat(rows["MEMORY.md"])


@pytest.mark.parametrize(("folder", "project_file"), [("work", "blocked"), ("other", "ok")])
def test_what_hermes_recorded_is_believed_until_the_file_changes(home, look, folder, project_file):
    now = time.time()
    for path in (home / ".hermes/memories/MEMORY.md", home.write("work/AGENTS.md", "Be brief.")):
        os.utime(path, (now - 90, now - 90))
    at = time.strftime("%Y-%m-%d %H:%M:%S,000", time.localtime(now - 30))
    home.write(
        ".hermes/logs/errors.log",
        f"{at} WARNING tools.memory_tool: Memory entry from MEMORY.md blocked at load time: water\n"
        f"{at} WARNING [s1] agent.prompt_builder: Context file AGENTS.md blocked: bird\n",
    )
    assert look()["MEMORY.md"].really.endswith("an entry as a possible attack (water).")

    prompt = "[BLOCKED: AGENTS.md …]\nplain\n§\na PURPLE  heron\n§\n[BLOCKED: MEMORY.md …]"
    with closing(sqlite3.connect(home / ".hermes/state.db")) as db, db:
        db.execute("CREATE TABLE sessions (system_prompt, cwd, started_at)")
        db.execute("INSERT INTO sessions VALUES (?, ?, ?)", (prompt, str(home / folder), now - 30))
    rows = look()
    assert states_of(rows) == {"MEMORY.md": "blocked", "AGENTS.md": project_file}
    assert rows["MEMORY.md"].evidence.blocks[0].lines == ["by the weir"]

    home.write(".hermes/memories/MEMORY.md", "reworded")
    assert look()["MEMORY.md"].state == "ok"
