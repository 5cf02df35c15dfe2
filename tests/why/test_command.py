import json
import os
import time
from contextlib import closing

import pytest

from notgreen.demo.building import build_demo
from notgreen.engine.local_box import LocalBox
from notgreen.systems.openclaw.why import searches
from tests.support.live import plan_for
from tests.support.openclaw_home import OpenClawHome, said

AGENTS = {"entries": {"main": {"default": True}, "ops": {}}}


def stamps(home):
    return {path: path.stat().st_mtime_ns for path in (home / ".openclaw").rglob("*")}


def test_text_and_json_name_the_place_and_show_no_secret(home):
    claw = OpenClawHome(home, agents=AGENTS, gateway={"auth": {"token": "plum-tree-77"}})
    path = claw.note("USER.md", "# User\nThe boiler code is \x1b[2Jplum-tree-77.")
    claw.chat("main", said("Hello."))
    home.write(".openclaw/workspace-ops/USER.md", "A code for the boiler.")
    before = stamps(home)
    text = home.run("why", "boiler", "code")
    assert f"in-prompt  openclaw main\n        where   {path}:2\n" in text.stdout
    assert "plum-tree" not in text.stdout
    assert "\x1b" not in text.stdout
    main, ops = json.loads(home.run("why", "boiler code", "--json").stdout)["answers"]
    assert [main[key] for key in ("owner", "path", "line")] == ["main", str(path), 2]
    assert (ops["diagnosis"], "similar words" in ops["advice"]) == ("never-written", True)
    assert (text.returncode, stamps(home)) == (0, before)


def test_a_broken_profile_is_unknown_beside_the_others(home):
    OpenClawHome(home).note("USER.md", "Likes tea.")
    home.write(".openclaw-work/openclaw.json", "{")
    done = home.run("why", "likes tea", "--json")
    answers = [(each["place"], each["diagnosis"]) for each in json.loads(done.stdout)["answers"]]
    assert (answers, done.returncode) == ([("", "in-prompt"), ("work", "unknown")], 3)


def test_no_agent_or_no_words_is_no_answer(home):
    nobody, nothing = home.run("why", "tea"), home.run("why", " ")
    assert (nobody.returncode, "No agent" in nobody.stdout) == (3, True)
    assert (nothing.returncode, "a few words" in nothing.stderr) == (3, True)


@pytest.mark.rig("dead-mount")
def test_a_hung_workspace_spoils_only_its_own_answer(home):
    hung = {"workspace": f"{os.environ['MOUNTS']}/hung"}
    claw = OpenClawHome(home, agents={"entries": AGENTS["entries"] | {"ops": hung}})
    claw.note("USER.md", "Likes tea.")
    answers = json.loads(home.run("why", "likes tea", "--json").stdout)["answers"]
    assert [each["diagnosis"] for each in answers] == ["in-prompt", "unknown"]
    assert "no answer" in answers[1]["advice"]


def test_a_large_home_reports_progress(home):
    OpenClawHome(home, "2026.7.1").chat("main", *[said("word " * 20_000)] * 200, said("Likes tea."))
    scope = plan_for().scope
    (search,) = searches(scope, "likes tea")
    *progress, (answer,) = search.run(scope)
    assert len(progress) > 1
    assert progress == sorted(progress)
    assert answer.line == 201


async def test_the_demo_has_something_for_each_suggestion(home):
    with closing(LocalBox(build_demo(home.path, time.time()))) as box:
        for text, diagnosis in {
            "spare key": "cut",
            "garage door code": "refused",
            "aisle seat": "not-indexed",
            "delete any email": "compacted-away",
            "tracking number": "pruned",
        }.items():
            *_, last = [reply async for reply in box.why(text)]
            assert (last.done, last.answers[0].diagnosis) == (True, diagnosis)
            assert {answer.diagnosis for answer in last.answers[1:]} == {"never-written"}
