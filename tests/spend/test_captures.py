"""Homes that the real programs wrote, against what their mock model had served."""

import pytest

FIGURES = "calls", "input", "output", "cache_read", "cache_write", "tokens"


def listed(row, title):
    (block,) = (block for block in row["evidence"]["blocks"] if block["title"].startswith(title))
    return block["rows"]


def test_openclaw_counts_a_fork_and_a_reset_once_and_finds_the_job_that_burns(capture):
    home = capture("traffic-openclaw")
    before = {path: path.stat().st_mtime_ns for path in (home / ".openclaw").rglob("*")}
    checked = home.check()
    main, shop = (checked.row(pane="spend", subject=name, owner=name) for name in ("main", "shop"))

    facts = main["facts"]
    assert [facts[name] for name in FIGURES] == [22, 773_455, 11_491, 4_000, 1_000, 789_946]
    assert (main["state"], facts["cost"], facts["unpriced"]) == ("idle-burn", 2.4429825, [])
    assert facts["by_kind"] == {"chat": 38_950, "job": 732_886, "heartbeat": 9_053, "other": 9_057}
    assert {
        each["name"]: (each["calls"], each["tokens"], each["cost"])
        for each in facts["top"]
        if each["kind"] != "chat"
    } == {
        "inbox-sweep": (12, 731_298, 2.323494),
        "daily-brief": (1, 1_588, 0.000437),
        "heartbeat": (1, 9_053, 0.00226725),
        "background work in agent:main:telegram:direct:42": (1, 9_057, 0.00226825),
    }
    chats = [each for each in facts["top"] if each["kind"] == "chat"]
    assert sum(each["calls"] for each in chats) == 7
    assert sum(each["cost"] for each in chats) == pytest.approx(0.114516)
    assert facts["idle_cost"] == pytest.approx(2.323494 + 0.00226725)
    assert "inbox-sweep" in main["really"] and "$74.35 a day" in main["really"]
    assert listed(main, "What used most")[0][4] == "95%"

    assert [shop["facts"][name] for name in FIGURES] == [1, 5_034, 100, 0, 0, 5_134]
    assert (shop["state"], shop["facts"]["unpriced"]) == ("ok", ["lan/free"])
    assert {agent["name"]: (agent["tokens"], agent["cost"]) for agent in checked["agents"]} == {
        "main": (789_946, 2.4429825),
        "shop": (5_134, None),
    }
    assert {path: path.stat().st_mtime_ns for path in (home / ".openclaw").rglob("*")} == before


def test_hermes_counts_titles_and_does_not_call_an_unknown_price_zero(capture):
    row = capture("traffic-hermes").check("--only", "spend").row(subject="default")

    facts = row["facts"]
    assert [facts[name] for name in FIGURES] == [18, 267_521, 7_743, 4_000, 1_000, 280_264]
    assert (row["state"], facts["cost"], facts["unpriced"]) == ("ok", None, ["large"])
    assert facts["by_kind"] == {"chat": 28_850, "job": 247_900, "heartbeat": 0, "other": 3_514}
    assert "88% went to the job inbox-sweep" in row["really"]
    assert "12M tokens a day" in listed(row, "What used most")[0][-1]


@pytest.mark.parametrize(
    ("name", "research", "ops"),
    [("openclaw-2026.7.1", 4_358, 41_514), ("openclaw-2026.4.15", 4_312, 30_991)],
)
def test_releases_that_keep_transcripts_in_files(capture, name, research, ops):
    checked = capture(name).check("--only", "spend")

    assert not checked.alarms()
    assert checked.row(subject="research")["facts"]["tokens"] == research
    assert checked.row(subject="ops")["facts"]["tokens"] == ops
    assert checked.row(subject="main")["facts"]["by_kind"]["job"] > 0
