"""What the views list. These draw lines without an app, so they are quick."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from rich.cells import cell_len

from notgreen.model.agents import Channel
from notgreen.model.events import Events
from notgreen.model.evidence import Evidence, Pairs
from notgreen.model.panes import PANES, SPECS, spec_of
from notgreen.ui.drawing.lines import text_of
from notgreen.ui.folding import Folded
from notgreen.ui.sheets.problems import listed
from notgreen.ui.sheets.table import Sorting, table
from notgreen.ui.sheets.timeline import lately
from notgreen.ui.viewing import Viewing
from tests.ui.fake_box import NOW, FakeBox, agent, event, row, shown

LONG = "The provider refused the key of main, and every message since 06:12 has had no answer."


def viewing(rows, view="overview", agents=(), events=None, **fields):
    folded = Folded(FakeBox(rows, agents=agents).report)
    looking = Viewing(
        SimpleNamespace(report=folded.report, folded=folded, events=events, stale=False)
    )
    vars(looking).update(view=view, **fields)
    return looking


def lines_of(looking, width=79, height=20):
    sheet = looking.sheet(width, height)
    drawn = [entry.draw() for entry in sheet.entries]
    assert [len(lines) for lines in drawn] == [entry.height for entry in sheet.entries]
    texts = [text_of(line).rstrip() for lines in ([sheet.heading], *drawn) for line in lines]
    assert max(map(cell_len, texts)) <= width
    return texts


def words_of(looking, **size):
    return " ".join(" ".join(lines_of(looking, **size)).split())


def subjects(looking):
    return [entry.row.subject for entry in looking.sheet(79, 20).entries if entry.row]


def test_the_overview_opens_with_the_agent_that_is_not_answering():
    dead = [Channel("telegram", "logged-out", "fail")]
    agents = [
        agent("shop", tokens=310_000, last_reply=NOW - timedelta(minutes=2)),
        agent("main", "not-answering", channels=dead, cost=0.42, tokens=9),
    ]
    _, heading, first, second, *_ = lines_of(viewing([row("a", "failed")], agents=agents))
    assert heading.split()[:4] == ["AGENT", "RUNS", "ON", "STATE"]
    assert " ".join(first.split()) == "main Toy NOT ANSWERING small-9b telegram out $0.42"
    assert " ".join(second.split()) == "shop Toy answering small-9b irc 2 min ago 310k"


def test_many_agents_leave_room_for_the_problems_and_hide_no_trouble():
    agents = [agent(f"well-{n}") for n in range(20)] + [agent("sick", "not-answering")]
    words = words_of(viewing([row("looper", "crash-loop")], agents=agents))
    assert "sick" in words and "and 16 more agents, with nothing wrong" in words
    sick = [agent(f"sick-{n}", "not-answering") for n in range(9)]
    assert "4 of them in trouble" in words_of(viewing([row("a")], agents=sick))
    assert words_of(viewing([row("a")], "agents", agents)).count("well-") == 20


@pytest.mark.parametrize("width", [60, 79, 119, 199])
@pytest.mark.parametrize("pane", PANES)
def test_a_problems_sentence_is_whole_in_its_row(pane, width):
    state = next(iter(SPECS[pane].states))
    facts = {column.fact: 12 for column in SPECS[pane].columns}
    rows = [row("a-name-of-some-length", state, pane, really=LONG, facts=facts, gauge=(1, 2))]
    for view in ("overview", pane):
        assert LONG in words_of(viewing(rows, view), width=width)


def test_consequences_are_summed_up_under_their_cause():
    cause = row("login", "refused", "models")
    chats = [row(f"chat-{n}", "unanswered", "chats", cause=cause.id) for n in range(10)]
    job = row("sync", "failing", "jobs", cause=chats[0].id)
    looking = viewing([cause, job, *chats])
    assert subjects(looking) == ["login"]
    assert "It also affects 10 rows in Chats, 1 row in Jobs." in words_of(looking)


def test_rows_that_explain_each_other_are_both_listed():
    rows = [row("a", "failed", cause="units/toy/b"), row("b", "failed", cause="units/toy/a")]
    assert subjects(viewing(rows)) == ["a", "b"]


def test_spare_room_goes_to_what_to_do():
    rows = [row(f"unit-{n}", "failed", evidence=Evidence(remedy="Start it.")) for n in range(8)]
    assert "Start it." in words_of(viewing(rows), height=20)
    assert "Start it." not in words_of(viewing(rows), height=12)


def units():
    sizes = {"big": 900_000_000, "small": 2_000_000, "unmeasured": None}
    return [row(name, facts={"memory_bytes": size}) for name, size in sizes.items()]


@pytest.mark.parametrize(
    ("sorting", "order"),
    [
        (Sorting("MEMORY"), ["big", "small", "unmeasured"]),
        (Sorting("MEMORY", backwards=True), ["small", "big", "unmeasured"]),
        (Sorting("UNIT", backwards=True), ["unmeasured", "small", "big"]),
    ],
)
def test_a_table_is_sorted_with_empty_cells_last(sorting, order):
    assert subjects(viewing(units(), "units", sortings={"units": sorting})) == order


async def test_keys_and_clicks_sort():
    async with shown(FakeBox([row("a-failure", "failed"), *units()])) as ui:
        await ui.press("1", "left")
        assert "MEMORY↓" in ui.text and "900 MB" in ui.text and ui.selected == "big"
        await ui.press("O")
        assert ui.selected == "small"
        await ui.press("o")
        assert "↓" not in ui.text and ui.selected == "a-failure"
        at = ui.line_of("MEMORY")
        await ui.pilot.click(offset=(ui.text.splitlines()[at].index("MEMORY"), at))
        await ui.sees("MEMORY↓")


@pytest.mark.parametrize("odd", ["soon", float("nan"), [1], {"a": 1}, True, "2026-01-01"])
@pytest.mark.parametrize("pane", PANES)
def test_a_fact_of_the_wrong_kind_is_survived(pane, odd):
    facts = {column.fact: odd for column in SPECS[pane].columns}
    for title in ("STATE", *(column.title for column in SPECS[pane].columns)):
        looking = viewing([row("a", "unknown", pane, facts=facts)], pane)
        looking.sort_by(title)
        assert "a is unknown" in words_of(looking)


def test_the_filter_searches_facts_and_evidence():
    rows = [
        row("by-fact", facts={"models": ["mock/m1"]}),
        row("by-block", evidence=Evidence(blocks=[Pairs("Job", [("Model", "mock/m1")])])),
        row("neither", facts={"m1": None}),
    ]
    assert subjects(viewing(rows, filter="m1")) == ["by-block", "by-fact"]


def gateway_and_unit(gateway_state, unit_state):
    unit = row("gw.service", unit_state, facts={"memory_bytes": 5_000_000}, has_logs=True)
    unit.system = "systemd"
    facts = {"run_by": unit.id, "memory_bytes": None}
    cause = unit.id if unit.alarming else None
    return [row("gateway", gateway_state, facts=facts, cause=cause), unit]


@pytest.mark.parametrize(
    ("states", "subject"),
    [
        (("running", "running"), "gateway"),
        (("down", "running"), "gateway"),
        (("running", "crash-loop"), "gw.service"),
        (("down", "crash-loop"), "gw.service"),
    ],
)
def test_a_gateway_and_its_unit_are_one_row_with_the_worse_state(states, subject):
    looking = viewing(gateway_and_unit(*states), "units")
    (entry,) = looking.sheet(79, 20).entries
    assert (entry.row.subject, entry.row.has_logs, entry.row.cause) == (subject, True, None)
    assert entry.key == "units/toy/gw.service" and "5.0 MB" in words_of(looking)


def test_what_points_at_a_folded_gateway_points_at_the_row_that_is_shown():
    chat = row("chat", "unanswered", "chats", cause="units/toy/gateway")
    assert subjects(viewing([*gateway_and_unit("down", "crash-loop"), chat])) == ["gw.service"]


async def test_enter_on_an_agent_shows_its_rows_and_its_keys_fix_the_cause():
    rows = gateway_and_unit("down", "crash-loop")
    rows[1].fixes = ["restart"]
    rows += [row("mine", "ok", "jobs", owner="main"), row("theirs", "ok", "jobs", owner="shop")]
    agents = [agent("shop"), agent("main", "not-answering", cause=rows[1].id)]
    box = FakeBox(rows, agents=agents)
    async with shown(box, config="confirm = false") as ui:
        await ui.press("r")
        await ui.sees("restart gw.service")
        assert box.asked == []
        await ui.press("escape", "enter")
        assert "mine" in ui.text and "gw" in ui.text and "theirs" not in ui.text
        await ui.press("escape", "colon", *"shop", "enter")
        await ui.sees("theirs")


def test_the_foot_tells_what_happened_since_the_last_visit():
    events = [event(f"standing-{n}", 10) for n in range(9)]
    events += [event("gateway", 58, kind="ended"), event("gateway", 60, seconds=75)]
    found = Events(events=[*events, event("earlier", 999)], last_visit=NOW - timedelta(hours=4))
    (brief,) = map(text_of, lately(found, NOW, 80, 1, "e"))
    assert "gateway down for 75 s" in brief and "more, e shows all" in brief
    whole = " ".join(map(text_of, lately(found, NOW, 80, 20)))
    assert whole.count("It does not answer.") == 11 and "earlier" not in whole


def test_the_foot_does_not_call_an_unreadable_history_quiet():
    (line,) = lately(Events(missing=["It is locked."]), NOW, 80, 2)
    assert "not everything could be read" in text_of(line)


def test_the_timeline_marks_the_last_visit_and_can_be_filtered():
    events = [event("gateway", 60), event("backup", 600)]
    found = Events(events=events, last_visit=NOW - timedelta(hours=4))
    words = words_of(viewing([], "timeline", events=found))
    assert words.index("gateway") < words.index("You last looked") < words.index("backup")
    assert "gateway" not in words_of(viewing([], "timeline", events=found, filter="back"))


def test_each_entry_draws_the_lines_that_it_announced_at_any_width():
    rows = [row("日本語のユニット" * 3, "ghost", really="It is long. " * 20), row("a", "ghost")]
    for width in range(1, 150):
        sheet = table(spec_of("units"), rows, None, width, NOW)
        for entry in [*listed(rows, width, NOW, remedies=True), *sheet.entries]:
            assert len(entry.draw()) == entry.height, width
