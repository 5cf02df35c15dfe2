"""What three weeks of watching would have remembered of the planted rows."""

from collections.abc import Sequence

from notgreen.demo.stage import DAY, HOUR, Stage
from notgreen.engine.history.records import Record

WATCHED_FOR = 21 * DAY
LAST_VISIT_AGO = 20 * HOUR

_CHANGES = {
    "units/systemd/user/fastapi-memory.service": ("running", "ghost", 53.6 * HOUR),
    "units/systemd/user/schema-fixer.service": ("running", "ghost", 53.6 * HOUR),
    "units/systemd/user/matrix-bridge.service": ("running", "crash-loop", 4 * HOUR),
    "units/systemd/user/llama-server.service": ("running", "restarted", 6 * DAY),
    "jobs/openclaw/ops/3f8f4337": ("ok", "failing", 3 * DAY),
    "mounts/mounts/mnt/journals": ("ok", "dead", 41.0),
    "mounts/mounts/mnt/nas": ("ok", "hung", 41.0),
    "budgets/openclaw/main/MEMORY.md": ("near", "truncated", 5 * DAY),
    "budgets/openclaw/research/MEMORY.md": ("ok", "near", 2 * DAY),
    "budgets/hermes/default/MEMORY.md": ("near", "full", 4 * DAY),
    "sessions/openclaw/main/agent:main:main": ("heavy", "bloated", 2 * DAY),
}
"""By id: the earlier state, today's, and how long ago it changed."""


def plant(stage: Stage) -> None:
    for key, (was, state, ago) in _CHANGES.items():
        changes = [(stage.now - WATCHED_FOR, was), (stage.now - ago, state)]
        stage.past[key] = Record(changes=changes, seen=stage.now - HOUR)

    def rose(key: str, measure: str, values: Sequence[int], every: float) -> None:
        """The last value is one step before the present."""
        stage.past.setdefault(key, Record(seen=stage.now - every)).samples[measure] = [
            (stage.now - (len(values) - step) * every, value) for step, value in enumerate(values)
        ]

    for ghost in ("fastapi-memory", "schema-fixer"):
        rose(f"units/systemd/user/{ghost}.service", "restarts", range(2590, 38590, 3600), 5 * HOUR)
    rose("units/systemd/user/matrix-bridge.service", "restarts", range(4, 1204, 100), HOUR / 3)
    rose("jobs/openclaw/main/ebee15fa", "streak", range(31, 41), DAY)
    rose("jobs/openclaw/ops/3f8f4337", "streak", [0, 1, 2, 3], DAY)
    rose("budgets/openclaw/main/MEMORY.md", "used", range(16_900, 23_000, 650), DAY)
    rose("budgets/openclaw/research/MEMORY.md", "used", range(16_000, 18_400, 250), DAY)
    rose("budgets/hermes/default/MEMORY.md", "used", [*range(1_720, 2_201, 80), 2_200], DAY)
    rose("sessions/openclaw/main/agent:main:main", "tokens", range(32_000, 104_000, 8_000), DAY)
