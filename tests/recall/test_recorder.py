"""What the recorder writes, and what the rows, the pages and `notgreen trace` make of it."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from notgreen.config.recall import Trace
from notgreen.model.pages import at_each_stage
from notgreen.systems.own_config.recall.traces import page as open_page
from notgreen.trace import Entry, Recorder
from tests.support import ROOT
from tests.support.live import plan_for

CONFIG = '[[trace]]\nname = "t"\nfile = "~/t.jsonl"\nmin_decisions = 5'
TEXTS = {"a": "Likes tea.", "b": "Has a cat.", "c": "Cycles.", "x": "No emoji."}
KEY = "sk-ant-api03-" + "Zx9Qw" * 8


@pytest.fixture
def recorder(home):
    return Recorder("~/t.jsonl")


@pytest.fixture
def page(home):
    return lambda kind: open_page(plan_for().scope, Trace(name="t", file="~/t.jsonl"), kind)


def search(recorder, prompt=None, query="Drinks?", **stages):
    stages = stages or {"search": "ab", "final": "a"}
    with recorder.read(query) as read:
        for name, keys in stages.items():
            read.stage(name, [Entry(key, TEXTS[key], Decimal("0.5")) for key in keys])
        read.prompt("\n".join(f"- {TEXTS[key]}" for key in (keys if prompt is None else prompt)))


def decide(recorder, outcomes):
    for outcome in outcomes:
        with recorder.write("I like tea, by the way.") as write:
            if write.gate("length", outcome != "g", "23 characters"):
                write.labels({"chatter": 0.25, "taste": 0.75}, "taste" if outcome == "k" else None)
                if outcome == "k":
                    write.keep("Likes tea.", importance=0.7, lifetime="90d")


def statuses(part):
    return {each.entry or each.text: each.status for each in part.parts}


def test_it_imports_with_only_the_standard_library():
    script = "import sys; sys.path.insert(0, 'console'); import notgreen.trace"
    subprocess.run([sys.executable, "-I", "-S", "-c", script], cwd=ROOT, check=True)


def test_a_file_that_cannot_be_written_costs_no_reply(home, caplog):
    search(Recorder(home.write("file", "") / "t.jsonl"))
    assert "Cannot record" in caplog.text


def test_an_error_of_the_pipeline_is_recorded_and_raised(recorder, judged):
    search(recorder)
    with pytest.raises(TimeoutError), recorder.read("Pets?"):
        raise TimeoutError("no embedder")
    row = judged(CONFIG)["t"]
    assert (row.state, "TimeoutError: no embedder" in row.really) == ("unknown", True)
    search(recorder)
    assert judged(CONFIG)["t"].state == "ok"


def test_the_file_is_private_and_bounded_and_its_older_half_still_counts(home, judged):
    small = Recorder(home / "t.jsonl", max_bytes=1)
    decide(small, "kg")
    search(small)
    decide(small, "k")
    assert (home / "t.jsonl").stat().st_mode & 0o777 == 0o600
    rows = judged(CONFIG)
    assert (rows["t"].state, rows["t-writes"].says) == ("ok", "1 decision")


def test_writers_that_share_the_file_mix_no_lines(home):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: search(Recorder(home / "t.jsonl"), query="q" * 20_000), range(40)))
    assert len(list(map(json.loads, (home / "t.jsonl").read_text().splitlines()))) == 40


def test_torn_lines_are_left_out(home, recorder, judged, page):
    search(recorder)
    whole = (home / "t.jsonl").read_text()
    home.write("t.jsonl", f"{whole}{whole[:30]}\n{whole}{whole[:30]}")
    assert judged(CONFIG)["t"].state == "ok"
    assert "Left out: 1 line of damaged JSON." in page("read").notes


def test_each_stage_shows_what_entered_and_left(recorder, page):
    search(recorder, search="ab", exclusion="acx", budget="ac")
    shown = page("read")
    query, _, exclusion, budget, prompt = shown.parts
    assert (query.text, prompt.text) == ("Drinks?", "- Likes tea.\n- Cycles.")
    assert shown.notes[0] == "The stage exclusion grew from 2 to 3 entries."
    assert (exclusion.status, budget.status) == ("grew +2 -1", "-1")
    assert statuses(exclusion) == {"a": "stayed", "c": "entered", "x": "entered", "b": "left"}
    assert exclusion.parts[1].note == "Rank 2, score 0.5."
    followed = [there and there.status for _, there in at_each_stage(shown, "x")]
    assert followed == [None, "entered", "left", None]


@pytest.mark.parametrize(
    ("stages", "at_fault"),
    [
        ({"search": "ab", "final": "ab"}, []),
        ({"search": "ab", "final": "ax"}, [("final", "No emoji.", "from nowhere")]),
        ({"search": "a", "trim": "ab", "final": "a"}, [("trim", "Has a cat.", "added by a trim")]),
        ({"search": "ab", "final": "ab", "prompt": "a"}, [("Prompt", "Has a cat.", "missing")]),
        ({"search": "a", "final": "a", "prompt": "ac"}, [("Prompt", "- Cycles.", "stray line")]),
    ],
)
def test_a_broken_rule_points_at_its_entry(recorder, page, stages, at_fault):
    search(recorder, **stages)
    parts = [(stage, part) for stage in page("read").parts for part in stage.parts]
    assert [(s.name, p.text, p.status) for s, p in parts if p.verdict == "fail"] == at_fault


def test_a_fault_that_only_some_searches_have_stands_and_then_fades(recorder, judged, page):
    search(recorder, query="Broken?", search="a", final="ax")
    for _ in range(9):
        search(recorder)
    assert judged(CONFIG)["t"].really.endswith("A rule broke in 1 of 10 searches.")
    assert (page("read").parts[0].text, page("read").parts[-1].size) == ("Broken?", 9)
    search(recorder, search="", final="")
    assert judged(CONFIG)["t"].state == "ok"


def test_a_filter_that_empties_every_search_behind_a_fallback(recorder, judged):
    for _ in range(9):
        search(recorder, search="ab", scope="", literal="c", final="c")
    assert judged(CONFIG)["t"].state == "ok"
    search(recorder, search="ab", scope="", literal="c", final="c")
    row = judged(CONFIG)["t"]
    assert (row.state, "stage scope" in row.really) == ("emptied", True)


@pytest.mark.parametrize(
    ("outcomes", "state"),
    [
        ("kkkkk", "keeps-everything"),
        ("kkkk", "unused"),
        ("kkkkkr", "ok"),
        ("kkkkkg", "always-labels"),
        ("rgrgr", "keeps-nothing"),
    ],
)
def test_an_extractor_is_judged_by_what_it_rejects(recorder, judged, outcomes, state):
    decide(recorder, outcomes)
    assert {name: row.state for name, row in judged(CONFIG).items()} == {"t-writes": state}


def test_a_failed_write_is_no_rejection(recorder, judged):
    decide(recorder, "kkkkk")
    for state in ("keeps-everything", "keeps-everything", "not-capturing"):
        with pytest.raises(OSError), recorder.write("Has a cat."):
            raise OSError("the store is down")
        assert judged(CONFIG)["t-writes"].state == state


def test_the_write_view_has_each_step_of_each_decision(recorder, page):
    decide(recorder, "grk")
    kept, outvoted, gated = page("write").parts
    assert kept.note.startswith("Kept as taste, with importance 0.7 and lifetime 90d.")
    assert [(part.name, part.status or part.text) for part in kept.parts] == [
        ("Gate length", "passed"),
        ("Label taste: 0.75", "won"),
        ("Label chatter: 0.25", "lost"),
        ("Stored text", "Likes tea."),
    ]
    assert outvoted.note.startswith("No label won.")
    assert gated.note.startswith("The gate length stopped it.")


def test_decisions_of_another_shape_leave_the_searches_judged(home, recorder, judged):
    search(recorder)
    home.write("t.jsonl", (home / "t.jsonl").read_text() + '{"decisions": [{"text": "Hi"}]}\n')
    rows = judged(CONFIG)
    assert (rows["t"].state, rows["t"].pages) == ("ok", ["read"])
    assert "missing required field `kept`" in rows["t-writes"].really


def test_the_command_prints_both_views_with_secrets_masked(home, recorder):
    search(recorder, query=f"Is {KEY} mine?\x1b[2J", search="ab", final="ax")
    decide(recorder, "k")
    done = home.run("trace", home / "t.jsonl")
    assert done.returncode == 2
    assert "x: No emoji.  from nowhere" in done.stdout and "Label taste" in done.stdout
    assert KEY not in done.stdout and "\x1b" not in done.stdout
    home.configure(CONFIG)
    shown = json.loads(home.run("trace", "--json", "--entry", "CAT").stdout)["read"]
    assert [part["status"] for part in shown["parts"]] == ["found", "left", "not there"]
    wrong = home.run("trace", "tt")
    assert (wrong.returncode, "The config has t." in wrong.stderr) == (3, True)


def test_no_row_holds_a_query_or_a_decision(home, recorder):
    search(recorder)
    decide(recorder, "kkkkk")
    home.configure(CONFIG)
    checked = home.check("--only", "recall")
    assert [row["pages"] for row in checked.rows(system="own-config")] == [["read", "write"]] * 2
    assert not [word for word in ("Drinks", "tea.", "tea,") if word in json.dumps(checked)]


def test_the_manuals_examples_are_read(home, documented, judged):
    lines = [documented("your-own-memory.md", field) for field in ('"stages"', '"decisions"')]
    home.write("t.jsonl", "".join(json.dumps(json.loads(line)) + "\n" for line in lines))
    assert [row.state for row in judged(CONFIG).values()] == ["ok", "unused"]
