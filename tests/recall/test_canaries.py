import json
import time

import pytest

from notgreen.config.loading import ConfigError, parse_config
from tests.support.stand_ins import http_server, program

QUESTION = '[[recall]]\nname = "c"\nask = "Which door & code?"\nexpect = "code is 4711"\n'
ANSWER = {"path": "door.md", "text": "The  CODE is\n4711."}
OTHER = {"path": "billing/x.md", "text": "Invoices are due on the 5th."}


@pytest.fixture
def server():
    with http_server({"/search": {"results": [ANSWER]}}) as running:
        yield running


@pytest.fixture
def canary(judged, server):
    url = f'url = "{server.url}/search?q={{ask}}"\n'
    return lambda extra="", *flags: judged(QUESTION + url + extra, *flags)["c"]


@pytest.mark.parametrize(
    ("reply", "extra", "state", "rank"),
    [
        ({"results": [OTHER, ANSWER]}, "", "ok", 2),
        ("The code is 4711.", "", "ok", None),
        ({"results": []}, "", "unanswered", None),
        ({"results": [OTHER]}, "", "unanswered", None),
        ({"results": [{"text": "The code is 47110."}]}, "", "unanswered", None),
        ((502, "Embed model error 500"), "", "unanswered", None),
        ({"results": [OTHER]}, 'forbid = "billing"', "wrong-project", None),
        ({"results": [ANSWER, OTHER]}, 'forbid = "billing"', "wrong-project", 1),
        ({"results": [*[OTHER] * 7, ANSWER]}, "", "buried", 8),
        ((401, "no key"), "", "unknown", None),
        ({"results": [ANSWER]}, 'pick = "chunks"', "unknown", None),
    ],
)
def test_answers(canary, server, reply, extra, state, rank):
    server.routes["/search"] = reply
    found = canary(extra, "--deep")
    assert (found.state, found.facts["rank"]) == (state, rank)
    assert server.requests[0].path == "/search?q=Which%20door%20%26%20code%3F"


def test_it_is_asked_only_when_deep_and_the_last_result_shows_its_age(canary, server, monkeypatch):
    assert (canary().state, server.requests) == ("not-run", [])
    assert canary("", "--deep").really.endswith("as hit 1. It was asked just now.")
    start = time.time()
    monkeypatch.setattr(time, "time", lambda: start + 3.5 * 3600)
    assert canary().really.endswith("It was asked 3 h ago.")
    monkeypatch.setattr(time, "time", lambda: start + 3 * 86400)
    assert (canary().state, len(server.requests)) == ("not-run", 1)


def test_a_schedule_holds_across_runs_and_not_when_read_only(canary, server, monkeypatch):
    canary('every = "1h"', "--read-only")
    assert not server.requests
    assert [canary('every = "1h"').state for _ in range(3)] == ["ok"] * 3
    assert len(server.requests) == 1
    later = time.time() + 3700
    monkeypatch.setattr(time, "time", lambda: later)
    canary('every = "1h"')
    assert len(server.requests) == 2


def test_the_answer_to_another_question_does_not_count(canary):
    canary("", "--deep")
    assert canary('forbid = "billing"').state == "not-run"


def test_a_command_gets_the_question_as_one_argument(home, judged):
    search = program(home, "search", "print('the code is 4711')")
    assert judged(f'{QUESTION}command = ["{search.path}", "{{ask}}"]', "--deep")["c"].state == "ok"
    assert search.calls == [["Which door & code?"]]


def test_a_canary_that_an_echo_would_pass_is_refused():
    with pytest.raises(ConfigError, match="echo"):
        parse_config('[[recall]]\nname = "c"\nask = "is it 7"\nexpect = "7"\ncommand = ["echo"]')


def test_all_files_present_and_openclaw_cannot_answer(home):
    with http_server({}) as closed:
        home.write(".openclaw/openclaw.json", {"gateway": {"port": closed.port}})
    home.write(".openclaw/workspace/memory/door.md", "# Door\n\nThe code is 4711.\n")
    home.configure(f'{QUESTION}via = "openclaw"')

    def asked(results):
        openclaw = program(home, "openclaw", f"print({json.dumps({'results': results})!r})")
        row = home.check("--deep", "--only", "recall").row(subject="c")
        assert openclaw.calls[-1][:3] == ["memory", "search", "--query=Which door & code?"]
        return row["state"]

    assert asked([]) == "unanswered"
    hit = {"path": "memory/door.md", "startLine": 1, "endLine": 3, "snippet": "# Door"}
    assert asked([hit]) == "ok"
    assert "Door" not in next(home.path.rglob("canaries/*")).read_text()


def test_claude_mem_is_asked_at_its_workers_port_and_never_for_a_copy(home, judged, server):
    found = {"id": 7, "project": "billing", "facts": '["The code is 4711"]'}
    server.routes["/api/search"] = {"observations": [found], "sessions": [], "prompts": []}
    for folder in (".claude-mem", "copy/.claude-mem"):
        home.write(f"{folder}/worker.pid", {"pid": 1, "port": server.port})
    toml = f'{QUESTION}via = "claude-mem"\n'
    assert judged(toml, "--deep", "--home", home / "copy")["c"].state == "unknown"
    assert not server.requests
    assert judged(toml + 'project = "billing"', "--deep")["c"].state == "ok"
    assert server.requests[0].path.endswith("&project=billing")
    assert judged(toml + 'forbid = "billing"', "--deep")["c"].state == "wrong-project"
