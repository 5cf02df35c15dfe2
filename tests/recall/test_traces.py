import pytest

TEXTS = {"a": "Likes tea.", "b": "Has a cat.", "c": "Cycles.", "x": "No emoji.", "y": "Be brief."}


@pytest.fixture
def trace(home, judged):
    def judge(document, extra=""):
        home.write("t.json", document)
        return judged(f'[[trace]]\nname = "t"\nfile = "~/t.json"\n{extra}')["t"]

    return judge


def document(search="abc", rerank="bac", budget="ab", final="ab", prompt="ab", bullet="- "):
    stages = {"search": search, "rerank": rerank, "budget": budget, "final": final}
    lines = [bullet + TEXTS[key] for key in prompt]
    return {
        "stages": [
            {"name": name, "entries": [{"id": key, "text": TEXTS[key]} for key in keys]}
            for name, keys in stages.items()
        ],
        "prompt": "\n".join(["Rules:", "- Be kind.", "", "You remember:", *lines, "", "Answer."]),
    }


@pytest.mark.parametrize(
    ("changes", "broken"),
    [
        ({}, []),
        ({"final": "abxy", "prompt": "abxy"}, ["provenance"]),
        ({"rerank": "ba", "budget": "ac", "final": "ac", "prompt": "ac"}, ["subset"]),
        ({"prompt": "ac"}, ["in-prompt"]),
        ({"prompt": "abx"}, ["line-count"]),
    ],
)
def test_each_invariant_breaks_alone(trace, changes, broken):
    found = trace(document(**changes))
    assert (found.state, found.facts["broken"]) == ("broken-trace" if broken else "ok", broken)


def test_the_two_entries_from_nowhere_are_named_in_the_evidence_only(trace):
    found = trace(document(final="abxy", prompt="abxy"))
    assert found.really == "No stage shows the source of 2 entries."
    assert found.evidence.blocks[-1].lines == ["x: No emoji.", "y: Be brief."]


def test_a_stage_named_as_trimming_may_not_grow(trace):
    grown = document(search="ab")
    assert trace(grown).state == "ok"
    assert trace(grown, 'trims = ["rerank"]').facts["broken"] == ["subset"]
    assert trace(grown, 'trims = ["rernak"]').state == "unknown"


def test_memory_lines_that_are_no_list_need_a_pattern(trace):
    assert trace(document(bullet="MEM ")).state == "unknown"
    assert trace(document(bullet="MEM "), 'memory_line = "^MEM"').state == "ok"


def test_stages_may_be_an_object_of_texts_or_ids(trace):
    stages = {
        "search": [{"id": 1, "text": "Likes\ntea."}, "Has a cat."],
        "final": [1, "Has a cat."],
    }
    assert trace({"stages": stages, "prompt": "1. Likes\ntea.\n2. Has a cat."}).state == "ok"


@pytest.mark.parametrize(
    "written",
    [
        "{",
        [],
        {"stages": [], "prompt": ""},
        {"stages": {"a": [], "b": []}},
        document(final="", prompt=""),
    ],
)
def test_a_trace_that_proves_nothing_is_unknown(trace, written):
    assert trace(written).state == "unknown"


def test_an_entry_is_not_found_inside_a_longer_word(trace):
    stages = {"search": ["note 1", "note 2"], "final": ["note 1", "note 2"]}
    assert trace({"stages": stages, "prompt": "- note 12\n- note 2"}).facts["broken"] == [
        "in-prompt"
    ]
