"""Providers that OpenClaw has stopped calling, after a billing, auth or rate error."""

from pathlib import Path
from typing import Any

from notgreen.access import files
from notgreen.access.shapes import dig, shaped
from notgreen.access.sqlite import database
from notgreen.readings.models import Cooldown
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.entries import Stored

_INLINE = "inline-api-key:"
_NEVER_COOLED = ("openrouter", "kilocode")


class Usage(Stored):
    disabled_until: float | None = None
    disabled_reason: str | None = None
    cooldown_until: float | None = None
    cooldown_reason: str | None = None
    cooldown_model: str | None = None


def shared_usage(install: Install) -> dict[str, Usage]:
    query = "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.state'"
    return _stored(install.database, "config_machine_state", query)


def own_usage(agent: Agent) -> dict[str, Usage]:
    """By auth profile. Releases before the agent's database keep it in a file."""
    query = "SELECT state_json FROM auth_profile_state"
    if usage := _stored(agent.database, "auth_profile_state", query):
        return usage
    path = agent.database.with_name("auth-state.json")
    return _usage_in(files.read_json(path), str(path))


def cooldown_of(usage: dict[str, Usage], reference: str, user: str) -> Cooldown | None:
    """It lasts until the first of the provider's profiles can be used again."""
    provider, _, model = reference.partition("/")
    ends = [
        _end(each, model)
        for profile, each in usage.items()
        if profile.removeprefix(_INLINE).partition(":")[0] == provider.lower()
    ]
    until, reason = min(ends, default=(0, ""))
    return Cooldown(user, until / 1000, reason) if until and provider not in _NEVER_COOLED else None


def _end(usage: Usage, model: str) -> tuple[float, str]:
    cooled = usage.cooldown_until if usage.cooldown_model in (None, model) else None
    return max(
        (usage.disabled_until or 0, usage.disabled_reason or "errors"),
        (cooled or 0, usage.cooldown_reason or "errors"),
    )


def _stored(path: Path, table: str, query: str) -> dict[str, Usage]:
    if not files.exists(path):
        return {}
    with database(path) as db:
        text = db.value(query) if table in db.tables() else None
    origin = f"{path}: {table}"
    return _usage_in(files.parse_json(text, origin), origin) if text else {}


def _usage_in(state: Any, origin: str) -> dict[str, Usage]:
    return shaped(dig(state, "usageStats") or {}, dict[str, Usage], origin)
