"""Homes that the real programs wrote, against the figures that those programs reported."""

import pytest

SMALL, BIG, OLD = 131072, 200000, 65536
# The key after "agent:", or its start: state, tokens, window, pin.
REPORTED = {
    "openclaw-2026.9.6": {
        "main:cron:5811951d": ("ok", 11723, SMALL, None),
        "main:main": ("bloated", 104000, SMALL, None),
        "main:pinned-old": ("pinned", 18054, BIG, "lanbox/big-27b"),
        "main:subagent": ("ok", 9345, SMALL, None),
        "ops:cron:1a4001e2": ("ok", 7828, SMALL, None),
        "ops:cron:3bd24c07": ("ok", 7828, SMALL, None),
        "ops:cron:776c78c7": ("ok", 7730, SMALL, None),
        "ops:cron:cfb70a33": ("unmeasured", None, OLD, None),
        "ops:lab-lines": ("unmeasured", None, SMALL, None),
        "ops:main": ("ok", 9600, SMALL, None),
        "ops:pinned-dead": ("pinned", 9188, OLD, "attic/old-7b"),
        "ops:pinned-same": ("pinned-default", None, SMALL, "lanbox/small-9b"),
        "research:main": ("heavy", 88000, BIG, None),
        "scribe:main": ("ok", 0, SMALL, None),
    },
    "openclaw-2026.7.1": {
        "main:main": ("heavy", 30523, OLD, None),
        "main:kitchen": ("pinned", 9374, OLD, "lan/old-14b"),
        "main:garage": ("pinned", 9340, SMALL, "lan/big-27b"),
        "main:clean": ("ok", 9340, OLD, None),
        "main:scratch": ("ok", 9341, OLD, None),
        "main:fallback": ("pinned", 9605, BIG, "cloud/backup-1"),
        "main:trimmed": ("ok", 10900, OLD, None),
        "main:summarised": ("unmeasured", None, OLD, None),
        "ops:main": ("heavy", 41506, OLD, None),
        "research:main": ("ok", 4350, SMALL, None),
    },
    "openclaw-2026.4.15": {
        "main:main": ("heavy", 30315, OLD, None),
        "main:kitchen": ("pinned", 7284, OLD, "lan/old-14b"),
        "main:garage": ("pinned", 7243, SMALL, "lan/big-27b"),
        "main:clean": ("ok", 7243, OLD, None),
        "main:scratch": ("ok", 0, OLD, None),
        "main:fallback": ("pinned", 7644, BIG, "cloud/backup-1"),
        "main:trimmed": ("ok", 7151, OLD, None),
        "main:summarised": ("ok", 8, OLD, None),
        "ops:main": ("heavy", 30983, OLD, None),
        "research:main": ("ok", 4304, SMALL, None),
    },
    "hermes-0.19.0": {
        "main:irc:dm:alice": ("pinned", 3799, OLD, "qwen3.6-27b"),
        "main:irc:dm:bob": ("ok", 3525, OLD, None),
    },
}


@pytest.mark.parametrize(("name", "rows"), [*zip(REPORTED, (16, 15, 22, 2), strict=True)])
def test_sessions_measure_as_their_runtime_reported(capture, name, rows):
    checked = capture(name).check("--only", "sessions")

    assert len(checked.rows()) == rows
    for key, figures in REPORTED[name].items():
        found = {
            (row["state"], *(row["facts"][fact] for fact in ("tokens", "window", "pinned_model")))
            for row in checked.rows()
            if row["subject"].startswith(f"agent:{key}")
        }
        assert found == {figures}, key
    faults = {key for key, (state, *_) in REPORTED[name].items() if state in ("pinned", "bloated")}
    assert {row["subject"].removeprefix("agent:") for row in checked.alarms()} == faults
    for row in checked.rows(owner="research"):
        assert row["facts"]["default_model"].endswith("/big-27b")
    if name in ("openclaw-2026.7.1", "openclaw-2026.4.15"):
        assert "bootstrap files" in checked.row(subject="agent:ops:main")["really"]
        assert "bootstrap files" not in checked.row(subject="agent:main:main")["really"]
        assert "by a failover" in checked.row(subject="agent:main:fallback")["really"]
        assert (
            "user. Its fallback models are off"
            in checked.row(subject="agent:main:garage")["really"]
        )
