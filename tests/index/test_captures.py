"""Homes that the real programs wrote, against what is known to be true of them."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.needs import need_capture

CLASSES = ("stored", "indexed", "empty", "burnt", "backlog", "pending", "unreachable")


def test_every_count_of_the_claude_mem_capture(capture):
    home = capture("claude-mem-13.25.3")
    before = {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file()}
    checked = home.check("--only", "index")
    truth = re.findall(r"(?m)^\| ([^*|]+) \| (\w+) \| (\d.*)", (home / "TRUTH.md").read_text())
    assert len(truth) == len(checked["findings"]) == 14
    for project, table, cells in truth:
        counts = {
            name: int(cell.split()[0])
            for name, cell in zip(CLASSES, cells.split("|"), strict=False)
        }
        row = checked.row(owner=project, subject=table)
        assert counts.items() <= row["facts"].items()
        states = {"billing": "burnt", "docs-site": "backlog", "infra": "backlog"}
        assert row["state"] == states.get(project, "unreachable" if counts["unreachable"] else "ok")
    burnt = checked.row(owner="billing", subject="observations")
    assert checked.row(owner="billing", subject="prompts")["cause"] == burnt["id"]
    assert before == {path: path.read_bytes() for path in home.path.rglob("*") if path.is_file()}
    if shutil.which("sqlite3"):
        shown = subprocess.check_output(["sh", "-c", burnt["evidence"]["command"]], text=True)
        assert shown == "60\n"


def days(*dates):
    return [f"memory/2026-{date}.md" for date in dates]


OLDER_OPS = ("gap", 3, 2, days("11-03"), days("11-01"), days("11-02"))
OPENCLAW = {
    "2026.9.6": {
        "main": ("gap", 9, 7, days("12-23", "12-24"), days("12-22"), days("12-18")),
        "research": (
            "empty",
            6,
            0,
            ["MEMORY.md", "USER.md", *days("12-10", "12-11", "12-12", "12-13")],
        ),
        "ops": ("ok", 5, 5, [], [], []),
        "scribe": ("ok", 3, 3, [], [], []),
    },
    "2026.7.1": {
        "main": ("outside", 7, 7, [], [], []),
        "ops": OLDER_OPS,
        "research": ("empty", 32, 0),
    },
    "2026.4.15": {
        "main": ("outside", 8, 8, [], [], []),
        "ops": OLDER_OPS,
        "research": ("empty", 32, 0),
    },
}


@pytest.mark.parametrize("release", OPENCLAW)
def test_every_generation_of_openclaw(capture, release):
    checked = capture(f"openclaw-{release}").check("--only", "index")
    assert len(checked["findings"]) == len(OPENCLAW[release])
    for agent, expected in OPENCLAW[release].items():
        row = checked.row(owner=agent, subject="memory")
        facts = [
            row["facts"][name] for name in ("stored", "indexed", "missing", "stale", "deleted")
        ]
        assert (row["state"], *facts)[: len(expected)] == expected
    main = checked.row(owner="main")["facts"]
    assert (main["chunks"], main["outside"]) == {
        "2026.9.6": (35, ["memory/todo.txt", "topics/homelab.md", "topics/preferences.md"]),
        "2026.7.1": (10, ["topics/travel.md"]),
        "2026.4.15": (12, ["topics/travel.md"]),
    }[release]


def test_a_generated_store_is_exact_in_every_project_and_table(home, look):
    tool = need_capture("../tools/big_claude_mem.py")
    truth = json.loads(subprocess.check_output([sys.executable, tool, home.path, "3000"]))
    rows = look(at=truth["now"])
    for project, tables in truth["projects"].items():
        for table, tally in tables.items():
            if tally["stored"]:
                facts = rows.pop(f"{project}/{table}").facts
                assert all(facts[name] == tally[name] for name in CLASSES[:-1])
    assert not rows
