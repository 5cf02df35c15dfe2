"""Homes that the real programs wrote, against the figures that those programs reported."""

import pytest

# owner: {file: characters, or (characters, injected, state)}
SMALL = {"SOUL.md": 599, "TOOLS.md": 499, "IDENTITY.md": 199, "USER.md": 699}
RESEARCH = SMALL | {"AGENTS.md": 899, "HEARTBEAT.md": 11, "MEMORY.md": 1499}
REPORTED = {
    "openclaw-2026.9.6": {
        "main": {
            "AGENTS.md": (25999, 12602, "truncated"),
            "SOUL.md": 1202,
            "IDENTITY.md": 299,
            "USER.md": (5199, 3999, "truncated"),
            "MEMORY.md": (22999, 19999, "truncated"),
            "TOOLS.md": (599, 0, "unused"),
        },
        "research": {
            "AGENTS.md": 6999,
            "SOUL.md": 4002,
            "IDENTITY.md": 299,
            "USER.md": (1999, 699, "truncated"),
            "MEMORY.md": (2999, 0, "dropped"),
        },
        "ops": {
            "AGENTS.md": 1499,
            "SOUL.md": 502,
            "IDENTITY.md": 199,
            "USER.md": 399,
            "MEMORY.md": 899,
        },
    },
    "openclaw-2026.7.1": {
        "main": SMALL | {"AGENTS.md": (25999, 19125, "truncated"), "MEMORY.md": 2999},
        "ops": {
            "AGENTS.md": 18999,
            "SOUL.md": (20647, 19999, "truncated"),
            "TOOLS.md": 17999,
            "IDENTITY.md": 199,
            "USER.md": (8999, 2803, "truncated"),
            "HEARTBEAT.md": (11, 0, "dropped"),
            "MEMORY.md": (4999, 0, "dropped"),
        },
        "research": RESEARCH,
    },
    "openclaw-2026.4.15": {
        "main": SMALL | {"AGENTS.md": (14999, 10909, "truncated"), "MEMORY.md": 2999},
        "ops": {
            "AGENTS.md": 11899,
            "SOUL.md": (12477, 10905, "truncated"),
            "TOOLS.md": 11899,
            "IDENTITY.md": 10999,
            "USER.md": 11899,
            "HEARTBEAT.md": 11,
            "MEMORY.md": (4999, 2192, "truncated"),
        },
        "research": RESEARCH,
    },
}


@pytest.mark.parametrize(
    ("name", "file_cap", "starved", "total_cap"),
    [
        ("openclaw-2026.9.6", 20000, "research", 12000),
        ("openclaw-2026.7.1", 20000, "ops", 60000),
        ("openclaw-2026.4.15", 12000, "ops", 60000),
    ],
)
def test_bootstrap_files_measure_as_openclaw_reported(capture, name, file_cap, starved, total_cap):
    checked = capture(name).check("--only", "budgets")

    faults = {(starved, "bootstrap total", "truncated")}
    for owner, files in REPORTED[name].items():
        for file, figures in files.items():
            used, injected, state = (
                figures if isinstance(figures, tuple) else (figures, figures, "")
            )
            facts = checked.row(owner=owner, subject=file)["facts"]
            cap = 4000 if (name, file) == ("openclaw-2026.9.6", "USER.md") else file_cap
            assert (facts["used"], facts["injected"], facts["cap"]) == (used, injected, cap), file
            faults |= {(owner, file, state)} if state else set()
    assert {(row["owner"], row["subject"], row["state"]) for row in checked.alarms()} == faults
    total = checked.row(owner=starved, subject="bootstrap total")
    assert total["facts"]["cap"] == total_cap
    memory = checked.row(owner=starved, subject="MEMORY.md")
    assert memory["cause"] == total["id"]


def test_the_evidence_is_the_middle_that_was_cut_and_who_gets_the_file(capture):
    home = capture("openclaw-2026.9.6")
    checked = home.check("--only", "budgets")
    for name, head, tail in (("MEMORY.md", 14917, 4972), ("USER.md", 2922, 974)):
        text = (home / ".openclaw/workspace" / name).read_text().rstrip()
        shown = checked.row(owner="main", subject=name)["evidence"]["blocks"][0]
        first, last = (text.count("\n", 0, at) for at in (head, len(text) - tail - 1))
        assert shown["lines"] == [line.rstrip() for line in text.split("\n")[first : last + 1]]
    seen_by = {row["subject"]: row["facts"].get("seen_by") for row in checked.rows(owner="main")}
    assert seen_by["MEMORY.md"] == ["direct chats"]
    assert [name for name, kinds in seen_by.items() if "sub-agents" in (kinds or ())] == [
        "AGENTS.md"
    ]


def test_hermes_memories_measure_as_hermes_reported(capture):
    checked = capture("hermes-0.19.0").check("--only", "budgets")

    def figures(name):
        row = checked.row(subject=name, state="full")
        return [row["facts"][fact] for fact in ("used", "cap", "entries", "room", "refused")]

    assert figures("MEMORY.md") == [2200, 2200, 23, 0, 1]
    assert figures("USER.md") == [1339, 1375, 17, 33, 0]
    row = checked.row(subject="MEMORY.md")
    assert "the garage door code changes in January." in str(row.pop("evidence"))
    assert "garage" not in str(row)
    assert len(checked.alarms()) == 2
