import time

import pytest

SOURCE = 'source = { file = "~/ids.json" }'


@pytest.fixture
def collection(judged, qdrant):
    def judge(extra="", name="memory", flags=()):
        toml = f'[[qdrant]]\nurl = "{qdrant.url}"\ncollection = "{name}"\n{extra}'
        return judged(toml, *flags)[name]

    return judge


def fill(qdrant, ids, **payload):
    for each in ids:
        qdrant.upsert(each, **payload)
    qdrant.search()


def test_ids_are_compared_over_many_pages_and_not_totals(home, qdrant, collection):
    home.write("ids.json", list(range(4500)))
    fill(qdrant, range(1, 4501))
    found = collection(SOURCE)
    assert (found.state, found.facts["missing"], found.facts["orphans"]) == ("gap", ["0"], 1)
    fill(qdrant, [0])
    assert collection(SOURCE).state == "ok"


def test_files_are_compared_by_a_payload_field(home, qdrant, collection):
    config = 'source = { files = "~/notes", strip = "notes/" }\nkey = "file_path"'
    home.write("notes/a.md", "A note.")
    fill(qdrant, [1, 2], file_path="notes/a.md")
    assert collection(config).state == "ok"
    home.write("notes/b.md", "A note.")
    assert collection(config).facts["missing"] == ["b.md"]


def test_no_points_is_empty_only_if_the_source_is_not(home, collection):
    home.write("ids.json", [1])
    assert collection(SOURCE).state == "empty"
    home.write("ids.json", [])
    assert (collection(SOURCE).state, collection().state) == ("unknown", "unknown")


@pytest.mark.parametrize(
    ("numbers", "holes"), [([0, 1, 2], 0), ([1, 2, 3], 0), ([0, 3, 4], 2), ([2, 3], 1)]
)
def test_holes_in_chunk_numbers(qdrant, collection, numbers, holes):
    for number in numbers:
        fill(qdrant, [number], file_path="a.md", n=number)
    found = collection('chunk_number = "n"')
    assert (found.state, found.facts["holes"]) == ("gap" if holes else "ok", holes)
    assert collection('chunk_number = "misspelt"').state == "unknown"


def test_a_field_absent_from_every_vector(qdrant, collection):
    fill(qdrant, range(5), type=None)
    fill(qdrant, [5], subtype="habit")
    found = collection('fields = ["type", "subtype"]')
    assert (found.state, found.facts["never_written"]) == ("gap", ["type"])
    assert collection('fields = ["subtype"]').state == "ok"


def test_written_and_never_read(home, qdrant, collection):
    home.write("ids.json", [1])
    qdrant.upsert(1)
    qdrant.search("another")
    collection(SOURCE)  # our own counts and scrolls are no reads
    found = collection(SOURCE)
    assert found.state == "write-only" and "1 write and no search in 3 days" in found.really
    assert collection("searched_within = 0").state == "ok"
    qdrant.search()
    assert collection().state == "ok"


def test_a_server_that_just_restarted_is_not_write_only(qdrant, collection):
    qdrant.upsert(1)
    qdrant.started = time.time() - 60
    assert collection().state == "ok"


def test_a_server_that_counts_all_collections_together_says_so(qdrant, collection):
    qdrant.upsert(1)
    qdrant.per_collection = False
    assert "The whole server took" in collection().really


def test_a_server_that_hides_its_counters_is_judged_on_the_rest(qdrant, collection):
    qdrant.upsert(1)
    del qdrant.served["/telemetry"]
    assert collection().really.endswith("1 write and no search since it started.")
    del qdrant.served["/metrics"]
    assert collection().really.startswith("The collection holds 1 point. Searches are not counted")
    assert collection('fields = ["type"]').state == "gap"


def test_what_cannot_be_read_is_unknown(qdrant, collection, monkeypatch):
    fill(qdrant, [1])
    assert "doesn't exist" in collection(name="memroy").really
    qdrant.api_key = "pear-tree-55"
    found = collection()
    assert (found.state, "check api_key" in found.really) == ("unknown", True)
    found = collection('api_key = "pear-tree-55"')
    assert (found.state, "pear-tree" in repr(found)) == ("ok", False)
    qdrant.api_key, qdrant.status = None, "red"
    assert collection().state == "unknown"


def test_it_only_reads_and_not_at_all_for_saved_files(qdrant, collection):
    fill(qdrant, [1], n=0, file_path="a.md")
    assert collection(flags=("--now", "2026-10-18")).verdict == "idle"
    assert not qdrant.requests
    collection('chunk_number = "n"')
    posted = {each.path.rpartition("/")[2] for each in qdrant.requests if each.method != "GET"}
    assert posted == {"count", "scroll"}


def test_strict_mode_changes_no_verdict(home, qdrant, collection):
    home.write("ids.json", list(range(12)))
    fill(qdrant, range(12), kind="note", tags=[])
    qdrant.strict_limit = 5
    assert collection(f'{SOURCE}\nfields = ["kind"]').state == "ok"
    found = collection('fields = ["kind", "tags"]')
    assert (found.facts["points"], found.facts["never_written"]) == (12, ["tags"])


@pytest.mark.parametrize("config", ['chunk_number = "n"', 'text = "said"'])
def test_a_transcript_that_is_uploaded_again_every_night(qdrant, collection, config):
    def upload(name, texts):
        for number, said in enumerate(texts):
            fill(qdrant, [len(qdrant.points)], file_path=name, n=number, said=said)

    upload("monday.jsonl", ["Hello.", "ok", "Tea?", "ok"])
    upload("tuesday.jsonl", ["Hello.", "Rain."])
    assert collection(config).state == "ok"
    upload("tuesday.jsonl", ["Hello.", "Rain."])
    upload("tuesday.jsonl", ["Hello.", "Rain.", "Sun."])
    found = collection(config)
    assert found.state == "duplicates"
    assert found.really == "1 document is stored up to 3 times. Copies make up 4 of 11 points."
    assert found.evidence.blocks[0].lines == ["tuesday.jsonl: 3 times"]
    assert collection('text = "misspelt"').state == "unknown"
