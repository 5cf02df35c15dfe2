"""OpenClaw's skills, against the list that it gave the newest session."""

from contextlib import suppress
from typing import Any

import pyjson5
from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Status
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.store import open_store
from notgreen.toolkit.setup.extensions import DISABLED, FOR_ANOTHER_SYSTEM, lacking
from notgreen.toolkit.setup.launching import Surroundings
from notgreen.toolkit.setup.skills import Described, is_for_another_system, names_in

_SESSIONS_READ = 3
_TURN_SETS_UP_WITHIN = 60.0
_NEWEST = "SELECT session_key, entry_json FROM session_nodes ORDER BY updated_at DESC LIMIT ?"


class Offered(Struct):
    """The skills of an agent's newest sessions."""

    names: set[str] = set()
    filters: list[list[str] | None] = []
    """For each list, the only skills that were considered for it. A chat may have its own."""
    listed_at: float = 0.0
    """Every skill that was on disk by then was considered."""
    last_turn: float = 0.0
    """When the latest turn began."""
    last_chat_turn: float = 0.0
    """The same without jobs, which may be allowed too few tools to start any MCP server."""

    def leaves_out(self, name: str) -> bool:
        considered = any(only is None or name in only for only in self.filters)
        return considered and name not in self.names


def offered_to(scope: Scope, install: Install, agents: list[Agent]) -> Offered:
    entries = [entry for agent in agents for entry in _newest_entries(scope, install, agent)]
    offered = Offered()
    for key, entry in entries:
        turn = _epoch(dig(entry, "systemPromptReport", "generatedAt"))
        if turn <= (scope.now or turn):
            # Its servers start before its prompt is made, and may take a while to fail.
            began = _epoch(dig(entry, "startedAt"))
            began = began if 0 < began <= turn else turn - _TURN_SETS_UP_WITHIN
            offered.last_turn = max(offered.last_turn, began)
            if ":cron:" not in key:
                offered.last_chat_turn = max(offered.last_chat_turn, began)
        snapshot = section(entry, "skillsSnapshot")
        if isinstance(listed := snapshot.get("skills"), list):
            offered.names |= {str(dig(each, "name")) for each in listed}
            offered.listed_at = max(offered.listed_at, _epoch(snapshot.get("version")))
            only = [] if snapshot.get("skillOverrides") else snapshot.get("skillFilter")
            offered.filters.append(None if only is None else names_in(only))
    return offered


def _newest_entries(scope: Scope, install: Install, agent: Agent) -> list[tuple[str, Any]]:
    """Sessions reports a store that cannot be read."""
    with suppress(Unreadable, Absent), tracking.unwatched():
        with open_store(scope, install, agent) as store:
            if store.db:
                rows = store.db.rows(_NEWEST, [_SESSIONS_READ])
                return [(str(key), files.parse_json(entry, "")) for key, entry in rows]
            index = files.read_json(store.path)
        entries = section(index).items()
        return sorted(entries, key=lambda each: -_epoch(dig(each[1], "updatedAt")))[:_SESSIONS_READ]
    return []


def _epoch(milliseconds: object) -> float:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else 0.0


def skill_status(
    skill: Described, install: Install, agents: list[Agent], offered: Offered, around: Surroundings
) -> Status:
    gates = gates_of(skill)
    entry = dig(install.settings, "skills", "entries", str(gates.get("skillKey") or skill.name))
    allowed = [agent.settings.get("skills") for agent in agents]
    if dig(entry, "enabled") is False:
        return DISABLED
    if all(isinstance(names, list) and skill.name not in names for names in allowed):
        return Status("off", "is not among the skills that the agent is allowed")
    is_listed = skill.name in offered.names
    if is_for_another_system(names_in(gates.get("os"))) and not is_listed:
        return FOR_ANOTHER_SYSTEM
    if not str(skill.fields.get("description") or "").strip():
        remedy = f"Begin {skill.path} with a block between --- lines that has a description."
        return Status("not-loaded", "has no description, so OpenClaw skips it", remedy=remedy)
    is_left_out = offered.leaves_out(skill.name)
    # A skill that was listed may have been given new needs since.
    is_in_doubt = not is_listed or (around.certain and skill.changed_at > offered.last_turn)
    if is_in_doubt and (unmet := unmet_needs(gates, entry, install, around, is_left_out)):
        return unmet
    if is_listed:
        return Status("loaded", "is offered to the agent")
    if is_left_out and 0 < skill.changed_at < offered.listed_at and not gates.get("requires"):
        remedy = "Ask `openclaw skills check` why."
        return Status("not-loaded", "was left out of the agent's list of skills", remedy=remedy)
    return Status("unproven", "looks right, and no session has listed it yet")


def gates_of(found: Described) -> dict[str, Any]:
    metadata = found.fields.get("metadata")
    if isinstance(metadata, str):
        with suppress(pyjson5.Json5Exception):
            metadata = pyjson5.decode(metadata)
    gates = dig(metadata, "openclaw") or dig(metadata, "clawdbot")
    return gates if isinstance(gates, dict) else {}


def unmet_needs(
    gates: dict[str, Any], entry: Any, install: Install, around: Surroundings, is_left_out: bool
) -> Status | None:
    """`is_left_out` says that OpenClaw did pass it over, which settles what we cannot see."""
    if gates.get("always") is True:
        return None
    every, some, variables, keys = (
        names_in(dig(gates, "requires", kind)) for kind in ("bins", "anyBins", "env", "config")
    )
    install_it = "Install it on the gateway's PATH and start a new session, or disable this."
    if missing := [name for name in every if around.has_program(name) is False]:
        return lacking("program", missing, install_it)
    if some and all(around.has_program(name) is False for name in some):
        return lacking("program", [" or ".join(some)], install_it)
    given = {gates.get("primaryEnv")} if dig(entry, "apiKey") else set()
    unset = [
        name
        for name in variables
        if name not in given and not (around.variables.get(name) or dig(entry, "env", name))
    ]
    if unset and (is_left_out or "PATH" in around.variables):
        remedy = f"Set it in {install.state_dir / '.env'} and restart the gateway, or disable this."
        return lacking("variable", unset, remedy)
    if not is_left_out:
        return None
    if off := [key for key in keys if not dig(install.settings, *key.split("."))]:
        return lacking("setting", off, f"Set it in {install.config_path}, or disable this.")
    if (every or some) and "PATH" not in around.variables:
        return lacking("program", every or [" or ".join(some)], install_it)
    return None
