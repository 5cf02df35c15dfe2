"""The example pipeline, with a real Qdrant store and real embeddings."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support import ROOT
from tests.upstream.install import installed


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """A copy that has heard every message, and the environment in which it runs."""
    folder = tmp_path_factory.mktemp("example") / "own-memory"
    shutil.copytree(ROOT / "examples/own-memory", folder, ignore=shutil.ignore_patterns("data"))
    env = {
        "PATH": f"{installed('own-memory') / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "console"),  # that Python has none of notgreen's dependencies
        "MEMORY_MODEL": str(installed("minilm") / "onnx"),
        "MEMORY_USER": "me",
    }

    def memory(*arguments, input=""):
        command = ["python", "memory.py", *arguments]
        subprocess.run(
            command, cwd=folder, env=os.environ | env, input=input, text=True, check=True
        )

    memory("remember", input=(folder / "messages.txt").read_text())
    memory("prompt", "What is on the NAS?", "-k", "2")
    return folder, env


@pytest.fixture
def notgreen(home, example):
    folder, usual = example

    def run(*arguments, **env):
        done = home.run(*arguments, "--json", "--config", folder / "notgreen.toml", env=usual | env)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    return run


def test_a_channel_with_no_stage_and_a_stage_that_grows(notgreen):
    status, shown = notgreen("trace", "memory")
    stages = {part["name"]: part for part in shown["read"]["parts"]}
    assert (status, shown["findings"][0]["facts"]["broken"]) == (2, ["provenance"])
    unsourced = [part for part in stages["final"]["parts"] if part["status"] == "from nowhere"]
    assert [part["entry"] for part in unsourced] == ["rule-1", "rule-2"]
    assert "The stage exclusion grew from 2 to 4 entries." in shown["read"]["notes"]
    entered = [part for part in stages["exclusion"]["parts"] if part["status"] == "entered"]
    assert ["source literal" in part["note"] for part in entered] == [True, True]


def test_an_extractor_whose_labels_never_say_no(notgreen):
    shown = notgreen("trace", "memory")[1]
    row = shown["findings"][1]
    assert (row["state"], row["facts"]["kept"], row["facts"]["rejected"]) == (
        "always-labels",
        27,
        3,
    )
    small_talk = next(part for part in shown["write"]["parts"] if "grey afternoon" in part["text"])
    steps = [part["status"] for part in small_talk["parts"]]
    assert (small_talk["status"], steps) == ("kept", ["passed", "won", "lost", "lost", "lost", ""])


def test_a_parameter_that_buys_nothing(notgreen):
    status, shown = notgreen("recall", "memory")
    facts = shown["finding"]["facts"]
    one, three, eight = facts["settings"]
    assert (status, facts["records"]) == (0, 27)
    assert one["answered"] < three["answered"] == eight["answered"] == 4
    assert eight["share_on_topic"] < three["share_on_topic"]
    assert facts["buys_nothing"] == [
        "k=8 buys nothing over k=3: 20 more entries and no more answers."
    ]


def test_a_filter_that_empties_the_search_is_no_result(notgreen):
    status, shown = notgreen("recall", "memory", "--setting", "k=3", MEMORY_USER="")
    row = shown["finding"]
    assert (status, row["facts"]["records"], row["facts"]["settings"]) == (3, 27, [])
    assert "found nothing for any of 4 questions" in row["really"]
