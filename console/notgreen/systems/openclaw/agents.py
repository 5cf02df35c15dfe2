"""The agents that an OpenClaw config declares, with their folders and models."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access.shapes import dig, shaped
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.settings import merged


class Agent(Struct, kw_only=True):
    id: str
    default: bool
    workspace: Path
    folder: Path
    """`agents/<id>`, which holds `sessions/`."""
    database: Path
    """Exists from 2026.6.9 on, once the agent has been used."""
    model: str | None
    """`provider/model`, with aliases resolved."""
    fallbacks: list[str]
    settings: dict[str, Any]
    """Its entry laid over `agents.defaults`."""
    entry: dict[str, Any]


def resolve_model(settings: dict[str, Any], name: str) -> str:
    """`provider/model` for an alias, or for a bare id that one provider has."""
    known = dig(settings, "agents", "defaults", "models") or {}
    for reference, details in known.items():
        if str(dig(details, "alias") or "").lower() == name.strip().lower():
            return str(reference)
    if "/" not in name:
        providers = dig(settings, "models", "providers") or {}
        offering = [
            provider
            for provider, details in providers.items()
            if any(dig(model, "id") == name for model in dig(details, "models") or ())
        ]
        if len(offering) == 1:
            return f"{offering[0]}/{name}"
    return name.strip()


def declared_agents(
    scope: Scope, settings: dict[str, Any], state_dir: Path, default_workspace: Path, origin: str
) -> list[Agent]:
    section = shaped(settings.get("agents") or {}, dict[str, Any], f"{origin}: agents")
    defaults = shaped(section.get("defaults") or {}, dict[str, Any], f"{origin}: agents.defaults")
    entries = _entries(section, origin)
    flagged = next((name for name, entry in entries.items() if entry.get("default")), None)
    default = dig(defaults, "systemAgent", "agentId") or flagged or next(iter(entries))
    # In the map form only a flag, or being alone, earns the shared workspace; a list's first does.
    heir = default if "entries" not in section or len(entries) == 1 else flagged
    agents = []
    for name, entry in entries.items():
        folder = state_dir / "agents" / name
        agent_dir = scope.locate(entry["agentDir"]) if entry.get("agentDir") else folder / "agent"
        model, fallbacks = _models(entry.get("model"), defaults.get("model"))
        usual = default_workspace if name == heir else state_dir / f"workspace-{name}"
        agents.append(
            Agent(
                id=name,
                default=name == default,
                workspace=_workspace(scope, name, entry, defaults, usual, name == heir),
                folder=folder,
                database=agent_dir / "openclaw-agent.sqlite",
                model=resolve_model(settings, model) if model else None,
                fallbacks=[resolve_model(settings, fallback) for fallback in fallbacks],
                settings=merged(defaults, entry),
                entry=entry,
            )
        )
    return agents


def _entries(section: dict[str, Any], origin: str) -> dict[str, dict[str, Any]]:
    mapped = shaped(section.get("entries") or {}, dict[str, dict[str, Any]], f"{origin}: agents")
    listed = shaped(section.get("list") or [], list[dict[str, Any]], f"{origin}: agents.list")
    named = mapped or {str(entry.get("id") or "main"): entry for entry in listed} or {"main": {}}
    return {_normal_id(name): entry for name, entry in named.items()}


def _normal_id(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", name.strip().lower()).strip("-")[:64] or "main"


def _workspace(
    scope: Scope,
    name: str,
    entry: dict[str, Any],
    defaults: dict[str, Any],
    usual: Path,
    inherits: bool,
) -> Path:
    if entry.get("workspace"):
        return scope.locate(entry["workspace"])
    if defaults.get("workspace"):
        shared = scope.locate(defaults["workspace"])
        return shared if inherits else shared / name
    return usual


def _models(own: Any, default: Any) -> tuple[str | None, list[str]]:
    """An agent that names its own model has only the fallbacks that it names too."""
    chosen = own if isinstance(own, str) or dig(own, "primary") else default
    primary = chosen if isinstance(chosen, str) else dig(chosen, "primary")
    fallbacks = dig(own, "fallbacks")
    if fallbacks is None:
        fallbacks = dig(chosen, "fallbacks") or []
    return (str(primary) if primary else None), [str(name) for name in fallbacks]
