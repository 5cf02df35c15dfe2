"""Whether a session's conversation will be carried into another turn."""

from notgreen.access.shapes import dig
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.entries import Entry

_LAST_WITH_DAILY_RESET = (2026, 7, 1)
_DAY = 86400


def kind_of(key: str) -> str:
    return (key.split(":", 2)[-1] if key.startswith("agent:") else key).partition(":")[0]


def finished(key: str, entry: Entry) -> str:
    if entry.archived_at:
        return "archived"
    if kind_of(key) == "cron" and ":run:" in key:
        return "a past run of a job"
    if kind_of(key) == "subagent" and entry.status != "running":
        return "a finished sub-agent"
    return ""


def resets_at(install: Install, key: str, entry: Entry) -> float | None:
    """The latest that it can be, so that a session in use is never taken for a spent one."""
    updated = (entry.updated_at or 0) / 1000
    if kind_of(key) == "cron":
        return 0  # every run of an isolated job starts afresh
    settings = install.settings.get("session")
    if not updated or dig(settings, "resetByType") or dig(settings, "resetByChannel"):
        return None
    mode = dig(settings, "reset", "mode")
    idle = dig(settings, "reset", "idleMinutes") or dig(settings, "idleMinutes")
    if mode == "none":
        return None
    if isinstance(idle, int | float) and idle > 0:
        return updated + (min(idle * 60, _DAY) if mode == "daily" else idle * 60)
    by_default = not mode and install.version and install.version <= _LAST_WITH_DAILY_RESET
    return updated + _DAY if mode == "daily" or by_default else None
