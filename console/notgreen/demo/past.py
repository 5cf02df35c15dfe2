"""What three weeks of watching would have remembered, last night above all."""

from collections.abc import Sequence

from notgreen.demo.stage import DAY, DEAF_FOR, HOUR, OPENCLAW_RELEASE, UPDATED_AGO, Stage
from notgreen.demo.units import KILLED_AGO
from notgreen.engine.history.records import Record, Told

WATCHED_FOR = 21 * DAY
LAST_VISIT_AGO = 10.4 * HOUR

_Changes = dict[str, tuple[str, str, float]]
"""By id: the earlier state, today's, and how long ago it changed."""
_CHANGES: _Changes = {
    "chats/openclaw/telegram": ("listening", "deaf", DEAF_FOR - 600),
    "units/systemd/user/voice-notes.service": ("running", "failed", KILLED_AGO),
    "index/claude-mem/billing/observations": ("ok", "burnt", 2 * DAY),
    "budgets/openclaw/research/MEMORY.md": ("ok", "near", 2 * DAY),
    "budgets/hermes/default/MEMORY.md": ("near", "full", 4 * DAY),
    "sessions/openclaw/main/agent:main:main": ("heavy", "bloated", 2 * DAY),
}
_MORE_CHANGES: _Changes = {
    "chats/openclaw/telegram:ops": ("listening", "logged-out", 1.8 * HOUR),
    "chats/openclaw/research/agent:research:matrix:direct:kim": ("answered", "unanswered", HOUR),
    "units/systemd/user/fastapi-memory.service": ("running", "ghost", 53.6 * HOUR),
    "units/systemd/user/schema-fixer.service": ("running", "ghost", 53.6 * HOUR),
    "units/systemd/user/matrix-bridge.service": ("running", "crash-loop", 4 * HOUR),
    "jobs/openclaw/ops/3f8f4337": ("ok", "failing", 3 * DAY),
    "mounts/mounts/mnt/journals": ("ok", "dead", 41.0),
    "mounts/mounts/mnt/nas": ("ok", "hung", 41.0),
    "budgets/openclaw/main/MEMORY.md": ("near", "truncated", 5 * DAY),
    "models/hermes/default/google/gemini-3-flash@openrouter": ("ok", "refused", 9 * HOUR),
    "setup/openclaw/openclaw.json": ("applied", "not-applied", 2 * HOUR),
    "spend/openclaw/research/research": ("ok", "runaway", 8.9 * HOUR),
}


def plant(stage: Stage) -> None:
    for key, (was, state, ago) in (_CHANGES | (_MORE_CHANGES if stage.everything else {})).items():
        changes = [(stage.now - WATCHED_FOR, was), (stage.now - ago, state)]
        stage.past[key] = Record(changes=changes, seen=stage.now - HOUR)
    _plant_update(stage)
    _plant_trends(stage)


def _plant_update(stage: Stage) -> None:
    """OpenClaw updated itself in the night, and was away while it did."""
    first, back = stage.now - WATCHED_FOR, stage.now - UPDATED_AGO
    stage.past["units/openclaw/gateway"] = Record(
        changes=[(first, "running"), (back - 75, "down"), (back, "running")],
        told=[Told(back - 75, "The gateway stopped answering on port 18789.", follows=False)],
        seen=back,
    )
    config = stage.past.setdefault("setup/openclaw/openclaw.json", Record(seen=back))
    config.milestones["release"] = [(first, "2026.9.5"), (back + 5, OPENCLAW_RELEASE)]


def _plant_trends(stage: Stage) -> None:
    def rose(key: str, measure: str, values: Sequence[int], every: float) -> None:
        """The last value is one step before the present."""
        stage.past.setdefault(key, Record(seen=stage.now - every)).samples[measure] = [
            (stage.now - (len(values) - step) * every, value) for step, value in enumerate(values)
        ]

    rose("jobs/openclaw/main/ebee15fa", "streak", range(31, 41), DAY)
    rose("budgets/openclaw/research/MEMORY.md", "used", range(16_000, 18_400, 250), DAY)
    rose("budgets/hermes/default/MEMORY.md", "used", [*range(1_720, 2_201, 80), 2_200], DAY)
    rose("sessions/openclaw/main/agent:main:main", "tokens", range(32_000, 104_000, 8_000), DAY)
    if not stage.everything:
        return
    for ghost in ("fastapi-memory", "schema-fixer"):
        rose(f"units/systemd/user/{ghost}.service", "restarts", range(2590, 38590, 3600), 5 * HOUR)
    rose("units/systemd/user/matrix-bridge.service", "restarts", range(4, 1204, 100), HOUR / 3)
    rose("jobs/openclaw/ops/3f8f4337", "streak", [0, 1, 2, 3], DAY)
    rose("budgets/openclaw/main/MEMORY.md", "used", range(16_900, 23_000, 650), DAY)
