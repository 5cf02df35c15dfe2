"""Uptime, CPU and memory, as facts."""

from notgreen.model.findings import instant
from notgreen.readings.usage import Usage


def usage_facts(usage: Usage | None, started_at: float | None = None) -> dict[str, object]:
    """They are no measures, so the history does not sample them."""
    started_at = usage.started_at if usage else started_at
    return {
        "started_at": instant(started_at) if started_at else None,
        "cpu_percent": usage.cpu_percent if usage else None,
        "memory_bytes": usage.memory_bytes if usage else None,
    }
