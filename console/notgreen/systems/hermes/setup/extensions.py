"""The skills, plugins, MCP servers and hooks that were added to a Hermes profile."""

import re
import time
from contextlib import suppress
from os.path import lexists
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from notgreen.access import files, tracking
from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Unreadable
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.setup import Status
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.setup.record import (
    Record,
    can_use_servers,
    is_switched_off,
    read_record,
)
from notgreen.text.wording import local_time
from notgreen.toolkit.setup.config_files import changed_at
from notgreen.toolkit.setup.extensions import DISABLED, FOR_ANOTHER_SYSTEM, Extensions, lacking
from notgreen.toolkit.setup.launching import (
    Surroundings,
    hook_name,
    lost_script,
    script_changed_at,
    surroundings_of,
    words_of,
)
from notgreen.toolkit.setup.skills import (
    Described,
    described_under,
    is_for_another_system,
    names_in,
)

_PLUGIN_FAILURES = ("plugin-failed", "plugin-empty", "plugin-unparsed")
_STARTS_WITHIN = 60.0
_LOSS_FADES = 900.0
"""A lost server is tried every 5 minutes. Each failure is logged, and its return is not."""
_HOOK_FAILURE_FADES = 86400.0
"""A hook that works logs nothing, so only time can end an alarm that no edit has answered."""


def read_extensions(scope: Scope, install: Install) -> Outcome:
    record, config = read_record(scope, install), install.home / "config.yaml"
    rows = Extensions(SYSTEM, install.profile, str(install.home / "logs/agent.log"))
    around = surroundings_of(scope, record.process, read_dotenv(install.home / ".env"))
    bundled, offered = _bundled_skills(install), _offered_skills(install)
    external = names_in(dig(install.settings, "skills", "external_dirs"))
    for root in [install.home / "skills", *(scope.locate(each, install.home) for each in external)]:
        for skill in described_under(scope, root):
            if not bundled & {skill.name, skill.path.parent.name}:
                rows.add_described("skill", skill, _skill(skill, install, offered, around))
    for folder in files.list_dir(install.home / "plugins"):
        if lexists(manifest := folder / "plugin.yaml"):
            rows.add("plugin", folder.name, _plugin(scope, manifest, install, record), manifest)
    for name, server in section(install.settings, "mcp_servers").items():
        rows.add("mcp", name, _server(scope, install, name, server, record, around), config)
    for event, hooks in section(install.settings, "hooks").items():
        for command in names_in(
            [dig(hook, "command") for hook in hooks] if type(hooks) is list else []
        ):
            status = _shell_hook(scope, event, command, record, around)
            rows.add("hook", hook_name(event, command), status, config)
    for folder in files.list_dir(install.home / "hooks"):
        if lexists(folder / "HOOK.yaml"):
            rows.add("hook", folder.name, _gateway_hook(folder), folder)
    return rows.outcome


def _bundled_skills(install: Install) -> set[str]:
    lines = (files.read_text(install.home / "skills/.bundled_manifest") or "").splitlines()
    return {line.partition(":")[0].strip() for line in lines}


def _offered_skills(install: Install) -> set[str]:
    with suppress(Unreadable), tracking.unwatched():
        listed = dig(files.read_json(install.home / ".skills_prompt_snapshot.json"), "skills")
        if isinstance(listed, list):
            return {str(dig(each, "skill_name")) for each in listed}
    return set()


def _skill(skill: Described, install: Install, offered: set[str], around: Surroundings) -> Status:
    disabled = names_in(dig(install.settings, "skills", "disabled"))
    if skill.name in disabled or skill.path.parent.name in disabled:
        return DISABLED
    if is_for_another_system(names_in(skill.fields.get("platforms"))):
        return FOR_ANOTHER_SYSTEM
    needed = skill.fields.get("required_environment_variables")
    variables = [
        each if isinstance(each, str) else dig(each, "name") or dig(each, "env_var")
        for each in (needed if isinstance(needed, list) else [needed])
        if not dig(each, "optional")
    ]
    if unset := [name for name in names_in(variables) if not around.variables.get(name)]:
        remedy = f"Set it in {install.home / '.env'}. Hermes offers the skill, and cannot use it."
        return lacking("variable", unset, remedy)
    if skill.path.parent.name in offered:
        return Status("loaded", "is offered to the agent")
    return Status("unproven", "looks right, and no session has listed it yet")


def _plugin(scope: Scope, manifest: Path, install: Install, record: Record) -> Status:
    """Every Hermes process loads its plugins anew, and the gateway keeps what it loaded."""
    written = dict(
        re.findall(r"(?m)^(name|kind):[ \t\"']*([\w.-]+)", files.read_text(manifest) or "")
    )
    names = {manifest.parent.name, written.get("name", manifest.parent.name)}
    enabled, disabled = (
        names_in(dig(install.settings, "plugins", k)) for k in ("enabled", "disabled")
    )
    if (
        dig(install.settings, "memory", "provider") in names
        or written.get("kind") == "model-provider"
    ):
        return Status("unproven", "is a provider, and Hermes does not log that it loads those")
    if names & set(disabled) or not names & set(enabled):
        return DISABLED
    searches = record.signs.of("plugins-searched")
    last_began = searches[-2].at if len(searches) > 1 else 0.0
    failures = [
        sign
        for sign in record.signs.of(*_PLUGIN_FAILURES, since=record.began)
        if sign.name in names and (sign.at > last_began or sign.at < record.began + _STARTS_WITHIN)
    ]
    if failures:
        failure, remedy = failures[-1], "Repair the plugin and restart the gateway, or disable it."
        error = (
            "its plugin.yaml does not parse" if failure.what == "plugin-unparsed" else failure.text
        )
        return Status("not-loaded", f"failed to load at {local_time(failure.at)}", error, remedy)
    looked_at = record.began or (searches[-1].at if searches else 0.0)
    if not searches or searches[-1].at <= record.began:
        return Status("unproven", "is enabled, and Hermes has logged no start since it was added")
    # Hermes does not log which ones it loaded, so this one may have been enabled too late.
    for path in (manifest, install.home / "config.yaml"):
        if (changed_at(scope, path) or 0) >= looked_at + 1:
            return Status(
                "unproven", f"has not failed, but {path.name} is newer than the last start"
            )
    return Status("loaded", "loaded with no error when Hermes last started")


def _server(
    scope: Scope, install: Install, name: str, server: Any, record: Record, around: Surroundings
) -> Status:
    if is_switched_off(server):
        return DISABLED
    troubles = ("server-failed", "server-lost", "server-distrusted")
    last = record.signs.last("server-up", *troubles, name=name)
    if last is None or (last.what == "server-up" and last.at < record.began):
        if can_use_servers(scope, install) is False:
            remedy = "Install Hermes with its extra, as hermes-agent[mcp], and restart the gateway."
            return Status("not-loaded", "is skipped: Hermes lacks its mcp package", remedy=remedy)
        remedy = "Restart Hermes. If that changes nothing, its optional mcp package is missing."
        return Status("unproven", "has not been logged as started, or as failing", remedy=remedy)
    if last.what == "server-up":
        return Status("loaded", "started, and offered its tools")
    if last.what == "server-lost":
        lost = f"was out of reach at {local_time(last.at)}"
        if (scope.now or time.time()) - last.at > _LOSS_FADES:
            return Status("unproven", f"{lost}, and no failure has been logged since")
        remedy = "Bring it back up. Hermes tries again every 5 minutes."
        return Status("not-loaded", lost, last.text, remedy)
    program = dig(server, "command")
    if "PATH" not in section(server, "env") and around.surely_lacks(program):
        remedy = f"Install it, or correct mcp_servers.{name}.command. Then restart the gateway."
        return replace(lacking("program", [program], remedy), error=last.text)
    remedy = "logs/mcp-stderr.log has what it printed. Repair it, then restart the gateway."
    return Status("not-loaded", f"failed to start at {local_time(last.at)}", last.text, remedy)


def _shell_hook(
    scope: Scope, event: str, command: str, record: Record, around: Surroundings
) -> Status:
    name, now = hook_name(event, command), scope.now or time.time()
    registered = record.signs.last("hook-up", "hook-unapproved", name=name)
    if not registered and record.signs.last("hook-event-unknown", name=event):
        return Status(
            "not-loaded",
            "is for an event that Hermes does not have",
            remedy="Correct the event's name.",
        )
    if registered and registered.what == "hook-unapproved":
        remedy = "Approve it by starting `hermes` in a terminal, or set hooks_auto_accept."
        return Status("not-loaded", "has not been approved, so Hermes skips it", remedy=remedy)
    program = next(iter(words_of(command)), "")
    if around.surely_lacks(program):
        return lacking("program", [program], "Install it, make it executable, or correct the hook.")
    if lost := lost_script(scope, command):
        return lost
    since = max(now - _HOOK_FAILURE_FADES, script_changed_at(scope, command))
    failure = record.signs.last("hook-failed", name=name, since=since)
    # Before a tool call, a hook may exit with an error in order to block the call.
    if failure and not (event == "pre_tool_call" and failure.text.startswith("exited")):
        reason = (
            f"{failure.text.replace('exited', 'exited with status')} at {local_time(failure.at)}"
        )
        return Status(
            "not-loaded", reason, remedy="Try it with `hermes hooks test`, and repair it."
        )
    if registered and registered.at >= record.began:
        return Status("loaded", "is registered, and has not failed lately")
    return Status("unproven", "has not been logged as registered, or as failing")


def _gateway_hook(folder: Path) -> Status:
    if not files.exists(folder / "handler.py"):
        return Status(
            "not-loaded", "has no handler.py", remedy=f"Add one to {folder}, or remove it."
        )
    return Status("unproven", "may have loaded: Hermes prints that, and writes it to no log")
