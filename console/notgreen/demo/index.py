"""A burnt watermark, a frozen gap and an index that a spent quota left empty."""

from datetime import datetime, timedelta
from pathlib import Path

from notgreen.demo.index_stores import ClaudeMemStore, index_notes
from notgreen.demo.stage import DAY, HOUR, Stage
from notgreen.engine.history.records import Record

_DEAR, _CHEAP = "claude-sonnet-4-5", "haiku"
_RESEARCH_FILES = 32


def plant(stage: Stage) -> None:
    _plant_claude_mem(stage)
    _plant_openclaw(stage)


def _plant_claude_mem(stage: Stage) -> None:
    mem = ClaudeMemStore(stage)

    def observe(project: str, number: int, age: float, model: str = _DEAR) -> range:
        return mem.store(project, number, age=age, generated_by_model=model)

    observe("billing", 4832, 90 * DAY)
    mem.index("billing", observe("billing", 183, 2 * DAY))

    mem.index("atlas", observe("atlas", 3099, 30 * DAY))
    mem.fail("atlas", observe("atlas", 1696, 4 * DAY))
    mem.index("atlas", observe("atlas", 126, HOUR))
    began = stage.now - 3 * DAY
    stage.past["index/claude-mem/atlas/observations"] = Record(
        changes=[(began, "backlog"), (began + 6 * HOUR, "frozen")],
        samples={
            name: [(began, value), (stage.now - DAY, value)]
            for name, value in {"gap": 1696.0, "stored": 4795.0, "indexed": 3099.0}.items()
        },
        seen=stage.now - DAY,
    )

    mem.index("docs-site", observe("docs-site", 9, 2 * HOUR, _CHEAP))
    for project, summaries in {"billing": 12, "atlas": 210, "docs-site": 2}.items():
        for table, number in {"summaries": summaries, "prompts": 3 * summaries}.items():
            mem.index(project, mem.store(project, number, table, age=3 * HOUR), table)


def _plant_openclaw(stage: Stage) -> None:
    def notes(agent: str) -> list[Path]:
        patterns = ("MEMORY.md", "USER.md", "memory/**/*.md")
        return [path for pattern in patterns for path in stage.workspace(agent).glob(pattern)]

    today = datetime.fromtimestamp(stage.now).astimezone().date()
    for back in range(_RESEARCH_FILES - len(notes("research"))):
        note = stage.workspace("research") / f"memory/{today - timedelta(back)}.md"
        stage.write(note, "- Read two papers on retrieval, and noted what they measured.\n")
    index_notes(stage, "research", [])
    search = stage.openclaw_settings["memory"]["search"]
    for agent in ("main", "ops"):
        index_notes(stage, agent, notes(agent), search["provider"], search["model"])
