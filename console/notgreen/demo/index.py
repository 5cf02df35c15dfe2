"""A burnt watermark, a frozen gap and an index that a spent quota left empty."""

import os
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from notgreen.demo.index_stores import ClaudeMemStore, index_notes
from notgreen.demo.stage import AGENTS, DAY, HOUR, Stage
from notgreen.demo.stand_ins import StandInFix, Step
from notgreen.engine.history.records import Record
from notgreen.readings.scope import Scope

_DEAR, _CHEAP = "claude-sonnet-4-5", "haiku"
_RESEARCH_FILES = 32


def plant(stage: Stage) -> None:
    _plant_claude_mem(stage)
    _plant_openclaw(stage)


def _plant_claude_mem(stage: Stage) -> None:
    mem = ClaudeMemStore(stage)

    usual = _DEAR if stage.everything else _CHEAP

    def observe(project: str, number: int, age: float, model: str = usual) -> range:
        return mem.store(project, number, age=age, generated_by_model=model)

    observe("billing", 4832, 90 * DAY)
    mem.index("billing", observe("billing", 183, 2 * DAY))

    mem.index("atlas", observe("atlas", 3099, 30 * DAY))
    (mem.fail if stage.everything else mem.index)("atlas", observe("atlas", 1696, 4 * DAY))
    mem.index("atlas", observe("atlas", 126, HOUR))
    mem.index("docs-site", observe("docs-site", 9, 2 * HOUR, _CHEAP))
    for project, summaries in {"billing": 12, "atlas": 210, "docs-site": 2}.items():
        for table, number in {"summaries": summaries, "prompts": 3 * summaries}.items():
            mem.index(project, mem.store(project, number, table, age=3 * HOUR), table)
    if not stage.everything:
        return
    began = stage.now - 3 * DAY
    stage.past["index/claude-mem/atlas/observations"] = Record(
        changes=[(began, "backlog"), (began + 6 * HOUR, "frozen")],
        samples={
            name: [(began, value), (stage.now - DAY, value)]
            for name, value in {"gap": 1696.0, "stored": 4795.0, "indexed": 3099.0}.items()
        },
        seen=stage.now - DAY,
    )


def _plant_openclaw(stage: Stage) -> None:
    today = datetime.fromtimestamp(stage.now).astimezone().date()
    for back in range(_RESEARCH_FILES - len(_notes(stage, "research"))):
        note = stage.workspace("research") / f"memory/{today - timedelta(back)}.md"
        stage.write(note, "- Read two papers on retrieval, and noted what they measured.\n")
    for agent in AGENTS:
        if agent == "research" and stage.everything:
            index_notes(stage, agent, [])
        else:
            _index(stage, agent)


def _notes(stage: Stage, agent: str) -> list[Path]:
    patterns = ("MEMORY.md", "USER.md", "memory/**/*.md")
    return [path for pattern in patterns for path in stage.workspace(agent).glob(pattern)]


def _index(stage: Stage, agent: str) -> None:
    search = stage.openclaw_settings["memory"]["search"]
    index_notes(stage, agent, _notes(stage, agent), search["provider"], search["model"])


class RestartWorker(StandInFix):
    program, summary = "claude-mem's worker", "It has indexed what was waiting."

    def __init__(self, scope: Scope, system: str, owner: str, subject: str) -> None:
        super().__init__(scope, system, owner, f"{owner}'s {subject}")
        self.store = ClaudeMemStore(self.stage)

    def steps(self) -> list[Step]:
        return [("Restart the worker, and follow its catch-up", self.store.catch_up)]


class Rebootstrap(RestartWorker):
    summary = "Every record is in the index now."

    def steps(self) -> list[Step]:
        marks = self.store.marks_file
        set_aside = partial(os.replace, marks, marks.with_suffix(".json.old"))
        return [
            (f"Stop the worker, and move {marks.name} aside", set_aside),
            ("Start it, so that it looks for what is missing and indexes it", self.store.catch_up),
        ]


class Reindex(StandInFix):
    program, summary = "OpenClaw", "Every note is in the index now."

    def steps(self) -> list[Step]:
        command = f"openclaw memory index --agent {self.owner}"
        return [(command, partial(_index, self.stage, self.owner))]
