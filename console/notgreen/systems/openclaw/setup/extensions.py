"""The skills, plugins, MCP servers and hooks that were added to OpenClaw."""

from contextlib import suppress
from os.path import lexists
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from notgreen.access import files
from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Status
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.reloads import Record, read_record
from notgreen.systems.openclaw.setup.skills import (
    Offered,
    gates_of,
    offered_to,
    skill_status,
    unmet_needs,
)
from notgreen.text.wording import local_time
from notgreen.toolkit.setup.extensions import DISABLED, FOR_ANOTHER_SYSTEM, Extensions, lacking
from notgreen.toolkit.setup.launching import Surroundings, surroundings_of
from notgreen.toolkit.setup.skills import (
    Described,
    described_under,
    is_for_another_system,
    names_in,
)

_FROM = "the gateway's log, and the skills listed for its newest sessions"
_SERVERS_START_WITHIN = 5.0


def read_shared(scope: Scope, install: Install) -> Outcome:
    record, rows = read_record(scope, install), Extensions(SYSTEM, "", _FROM)
    around = _surroundings(scope, install, record)
    offered = offered_to(scope, install, install.agents)
    roots = [install.state_dir / "skills"]
    roots += map(scope.locate, names_in(dig(install.settings, "skills", "load", "extraDirs")))
    for skill in _first_of_each_name(scope, roots):
        status = skill_status(skill, install, install.agents, offered, around)
        rows.add_described("skill", skill, status)
    for name, folder in _plugins(scope, install, record).items():
        rows.add(
            "plugin", name, _plugin(name, folder, install, record), folder or install.config_path
        )
    for name, server in section(install.settings, "mcp", "servers").items():
        status = _server(name, server, record, offered, around)
        rows.add("mcp", name, status, install.config_path)
    for hook in described_under(scope, install.state_dir / "hooks", "HOOK.md", depth=1):
        rows.add_described("hook", hook, _hook(hook, install, record, around))
    return rows.outcome


def read_workspace(scope: Scope, install: Install, agent: Agent) -> Outcome:
    rows = Extensions(SYSTEM, agent.id, _FROM)
    skills = _first_of_each_name(scope, [agent.workspace / f for f in ("skills", ".agents/skills")])
    hooks = list(described_under(scope, agent.workspace / "hooks", "HOOK.md", depth=1))
    if skills or hooks:
        record = read_record(scope, install)
        around, offered = _surroundings(scope, install, record), offered_to(scope, install, [agent])
        for skill in skills:
            status = skill_status(skill, install, [agent], offered, around)
            rows.add_described("skill", skill, status)
        for hook in hooks:
            rows.add_described("hook", hook, _hook(hook, install, record, around))
    return rows.outcome


def _first_of_each_name(scope: Scope, roots: list[Path]) -> list[Described]:
    found = [skill for root in roots for skill in described_under(scope, root)]
    return list({skill.name: skill for skill in reversed(found)}.values())


def _surroundings(scope: Scope, install: Install, record: Record) -> Surroundings:
    written = section(install.settings, "env") | section(install.settings, "env", "vars")
    declared = {name: text for name, text in written.items() if isinstance(text, str)}
    return surroundings_of(
        scope, record.process, declared | read_dotenv(install.state_dir / ".env")
    )


def _plugins(scope: Scope, install: Install, record: Record) -> dict[str, Path | None]:
    """Those that were put on disk, that the config switches on or off, or that failed."""
    entries = section(install.settings, "plugins", "entries")
    found: dict[str, Path | None] = {
        n: None for n in entries if dig(entries[n], "enabled") is not None
    }
    failed = record.signs.of("plugin-failed", since=record.began)
    found |= {sign.name: None for sign in failed if record.running}
    paths = map(scope.locate, names_in(dig(install.settings, "plugins", "load", "paths")))
    for folder in [*files.list_dir(install.state_dir / "extensions"), *paths]:
        with suppress(Unreadable):
            if not folder.name.startswith(".") and lexists(folder / "openclaw.plugin.json"):
                name = folder.name
                found[name] = folder
                declared = dig(files.read_json(folder / "openclaw.plugin.json"), "id")
                found[str(declared or name)] = found.pop(name)
    return found


def _plugin(name: str, folder: Path | None, install: Install, record: Record) -> Status:
    plugins = section(install.settings, "plugins")
    enabled = dig(plugins, "entries", name, "enabled")
    if enabled is False or plugins.get("enabled") is False or name in names_in(plugins.get("deny")):
        return DISABLED
    started = record.signs.last("listening", since=record.began)
    is_listed = started is not None and name in started.text.split(", ")
    failure = record.signs.last("plugin-failed", name=name, since=record.began)
    if failure and not (is_listed and started and started.at > failure.at):
        remedy = "Repair or update the plugin and restart the gateway, or disable it."
        return Status(
            "not-loaded", f"failed to load at {local_time(failure.at)}", failure.text, remedy
        )
    if is_listed:
        return Status("loaded", "was loaded when the gateway started")
    is_missing = record.signs.last("plugin-missing", name=name, since=record.began - 60)
    if not folder and (is_missing or name in record.missing_plugins):
        remedy = f"Install it, or remove plugins.entries.{name} from {install.config_path}."
        return Status("not-loaded", "is enabled, but it is not installed", remedy=remedy)
    if (allowed := names_in(plugins.get("allow"))) and name not in allowed and folder:
        remedy = f"Add it to plugins.allow in {install.config_path}."
        state: Any = "not-loaded" if enabled else "off"
        return Status(state, "is not in plugins.allow", remedy=remedy)
    return Status("unproven", "has not been logged as loaded, or as failing")


def _server(
    name: str, server: Any, record: Record, offered: Offered, around: Surroundings
) -> Status:
    """Servers start at a turn. A failure is logged each time, and a success never."""
    if dig(server, "enabled") is False:
        return DISABLED
    failure = record.signs.last("server-failed", name=name)
    error = failure.text if failure else ""
    program, env = dig(server, "command"), section(server, "env")
    if "PATH" not in env and around.surely_lacks(program):
        remedy = f"Install it on the gateway's PATH, or correct mcp.servers.{name}.command."
        return replace(lacking("program", [program], remedy), error=error)
    if failure and offered.last_chat_turn >= failure.at + _SERVERS_START_WITHIN:
        return Status("loaded", "was tried again at a later turn, and did not fail")
    if failure and offered.last_turn < failure.at + _SERVERS_START_WITHIN:
        edits = record.signs.of("changed", since=failure.at)
        if not any(f"mcp.servers.{name}" in edit.text for edit in edits):
            remedy = "Run its command by hand to see why. OpenClaw tries again at the next turn."
            return Status(
                "not-loaded", f"failed to start at {local_time(failure.at)}", error, remedy
            )
    return Status("unproven", "has not been seen to fail, and OpenClaw logs no start that works")


def _hook(hook: Described, install: Install, record: Record, around: Surroundings) -> Status:
    gates, hooks = gates_of(hook), section(install.settings, "hooks", "internal")
    entry = dig(hooks, "entries", str(gates.get("hookKey") or hook.name))
    if not hooks or hooks.get("enabled") is False or dig(entry, "enabled") is False:
        return DISABLED
    if is_for_another_system(names_in(gates.get("os"))):
        return FOR_ANOTHER_SYSTEM
    failure = record.signs.last("hook-failed", name=hook.name, since=record.began)
    loaded = record.signs.last("hooks-loaded", since=record.began)
    if failure and not (loaded and loaded.at > failure.at + _SERVERS_START_WITHIN):
        remedy = "Repair its handler and restart the gateway, or disable it."
        return Status(
            "not-loaded", f"failed to load at {local_time(failure.at)}", failure.text, remedy
        )
    if dig(entry, "enabled") is not True:
        return Status("unproven", "is not enabled by name, and OpenClaw logs no hook that it skips")
    if unmet := unmet_needs(gates, entry, install, around, is_left_out=False):
        return unmet
    can_tell = "PATH" in around.variables or not gates.get("requires")
    if can_tell and loaded and loaded.at > hook.changed_at and names_in(gates.get("events")):
        return Status("loaded", "was loaded when the gateway started")
    return Status("unproven", "has not been logged as loaded, or as failing")
