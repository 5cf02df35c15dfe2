import json

import pytest

from notgreen.config.loading import ConfigError, parse_config
from tests.support.stand_ins import http_server

QUESTIONS = """
[[question]]
ask = "boiler"
expect = "second Tuesday"
topic = "heating"

[[question]]
ask = "gate"
expect = 4711

[[question]]
ask = "cat"
expect = ["fish", "chicken"]
"""


class Search:
    def __init__(self):
        self.records, self.status, self.heeds_k = 40, 200, True
        self.ranked = {
            "boiler": ["The heating knocks.", "Serviced on the second Tuesday.", "Rain.", "Sun."],
            "gate": ["The code is 4711.", "Rain.", "Sun.", "Fog."],
            "cat": ["Likes fish.", "No chicken.", "Rain.", "Sun."],
        }

    def __call__(self, request):
        asked = request.json()
        texts = self.ranked.get(asked["q"], [])[: asked["k"] if self.heeds_k else 2]
        return self.status, {"records": self.records, "hits": [{"text": text} for text in texts]}


@pytest.fixture
def search(home):
    home.write("q.toml", QUESTIONS)
    search = Search()
    with http_server({"/": search}) as server:
        search.requests = server.requests
        search.config = lambda k="[1, 2, 4]", more="": (
            f'[[relevance]]\nname = "r"\nquestions = "~/q.toml"\nurl = "{server.url}/"\n'
            f'body = {{ q = "{{ask}}", k = "{{k}}" }}\nsettings = {{ k = {k} }}\n{more}'
        )
        yield search


@pytest.fixture
def measured(search, judged):
    return lambda *config: judged(search.config(*config), "--deep")["r"]


@pytest.fixture
def baseline(home, search):
    home.configure(search.config("2"))
    assert "Saved as the baseline." in home.run("recall", "--save-baseline").stdout


def test_the_four_measures_and_a_setting_that_buys_nothing(measured):
    row = measured()
    names = ("answered", "entries", "share_on_topic", "first_hit")
    assert (row.state, row.says) == ("no-baseline", "40 records")
    assert [[each[name] for name in names] for each in row.facts["settings"]] == [
        [1, 3, 1.0, 1.0],
        [3, 6, 0.8333, 1.33],
        [3, 12, 0.4167, 1.33],
    ]
    assert row.facts["buys_nothing"] == [
        "k=4 buys nothing over k=2: 6 more entries and no more answers."
    ]
    assert measured("[1, 2]").facts["buys_nothing"] == []


def test_a_larger_setting_that_does_harm(measured):
    assert measured("[-1, 1]").facts["buys_nothing"] == [
        "k=1 does harm: it answers 2 fewer than k=-1."
    ]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"heeds_k": False}, "Every value of k gave identical results"),
        ({"records": 0}, "The store is empty"),
        ({"ranked": {}}, "found nothing for any of 3 questions"),
        ({"ranked": dict.fromkeys(["boiler", "gate", "cat"], "abcd")}, "the same hits"),
        ({"status": 502}, "HTTP 502"),
    ],
)
def test_a_failed_instrument_is_never_a_result(search, measured, fault, said):
    vars(search).update(fault)
    row = measured()
    assert (row.state, row.facts["settings"], row.facts["buys_nothing"]) == ("unknown", [], [])
    assert said in row.really


def test_one_setting_that_empties_the_search_has_no_numbers(measured):
    row = measured("[0, 2]")
    assert [list(each)[1] for each in row.facts["settings"]] == ["failure", "answered"]
    assert row.state == "unknown"


def test_an_empty_store_is_not_searched(home, search, measured):
    home.write("count", "0")
    assert measured("2", 'records = { file = "~/count" }').state == "unknown"
    assert not search.requests


def test_it_asks_only_when_told_to_and_keeps_no_memory_text(home, search, judged):
    assert (judged(search.config())["r"].state, search.requests) == ("not-run", [])
    for _ in range(2):
        assert judged(search.config("2", 'every = "1d"'))["r"].state == "no-baseline"
    (kept,) = (home / ".local/state/notgreen/relevance").iterdir()
    assert (len(search.requests), "Tuesday" in kept.read_text()) == (3, False)


@pytest.mark.parametrize(
    ("ranked", "k", "said"),
    [
        ({}, "2", "no worse than its baseline"),
        ({"gate": ["Rain."]}, "2", "answers 2 of 3 questions, down from 3"),
        ({}, "1", "answers 1 of 3 questions, down from 3"),
        ({"boiler": ["Fog.", "The second Tuesday."]}, "2", "67% on topic, down from 83%"),
    ],
)
def test_a_fall_below_the_baseline_is_an_alarm(search, baseline, measured, ranked, k, said):
    search.ranked |= ranked
    row = measured(k)
    assert (row.state, said in row.really) == (
        "ok" if "no worse" in said else "below-baseline",
        True,
    )


def test_a_new_hard_question_is_no_fall_and_other_questions_are_no_pass(home, baseline, measured):
    home.write("q.toml", f'{QUESTIONS}[[question]]\nask = "moon"\nexpect = "cheese"')
    assert measured("2").state == "ok"
    home.write("q.toml", '[[question]]\nask = "cat"\nexpect = "fish"')
    assert measured("2").state == "unknown"


def test_the_commands_result_reaches_the_pane_and_a_failed_one_is_no_baseline(
    home, search, baseline, judged
):
    search.records = 0
    assert home.run("recall", "--save-baseline").returncode == 3
    search.records, search.ranked["gate"] = 40, ["Rain."]
    done = home.run("recall", "r")
    assert (done.returncode, "Not answered\n  gate\n" in done.stdout) == (2, True)
    assert home.run("recall", "--setting", "k=3").returncode == 0
    assert judged(search.config("2"))["r"].state == "below-baseline"
    assert home.run("recall", "--read-only").returncode == 3


def test_a_file_of_questions_needs_no_config_and_plain_lines_are_hits(home):
    notes = home.write("notes", "boiler: the second Tuesday\ngate: 4711\ncat: fish\ncat: chicken\n")
    grep = f"grep -m {{most}} {{ask}} {notes}"
    done = home.run(
        "recall", home.write("q.toml", QUESTIONS), "--run", grep, "--setting", "most=1,2", "--json"
    )
    row = json.loads(done.stdout)["finding"]
    assert [each["answered"] for each in row["facts"]["settings"]] == [2, 3]
    assert row["says"] == "at least 4 records"


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("", "question: this key is required"),
        (QUESTIONS.replace("topic", "topics"), "did you mean topic?"),
        (QUESTIONS + QUESTIONS, "is there twice"),
        (QUESTIONS.replace("4711", '" "'), "cannot be blank"),
        ("ask,expect\n", "not valid TOML"),
    ],
)
def test_a_bad_file_of_questions_names_its_fault(home, search, measured, written, said):
    home.write("q.toml", written)
    assert said in measured().really


@pytest.mark.parametrize(
    "search",
    [
        'command = ["find"]',
        'command = ["find", "{ask}"]\nsettings = { k = [1, 2] }',
        'via = "openclaw"\nsettings = { k = 1 }',
        'via = "openclaw"\nsettings = { limit = 0 }',
    ],
)
def test_a_question_or_setting_that_would_go_nowhere_is_refused(search):
    with pytest.raises(ConfigError):
        parse_config(f'[[relevance]]\nname = "r"\nquestions = "q"\n{search}')
