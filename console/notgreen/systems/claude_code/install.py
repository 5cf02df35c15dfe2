"""Finds Claude Code's folder, and the projects that it has worked in."""

import re
from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.mount_table import mount_of, mount_table
from notgreen.access.shapes import dig
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.secrets import hide_secrets
from notgreen.systems.claude_code.settings import settings_in_effect

SYSTEM = "claude-code"
USER = "user"
"""The owner of what every project shares."""
_HOME_IN_SLUG = re.compile(r"-(?:(?:home|Users)-[^-]+|root)-")


class Install(Struct, kw_only=True):
    folder: Path
    state_file: Path
    """`.claude.json`, which lists the projects and the MCP servers."""
    state_error: str
    shared_memory: Path | None
    """Where `autoMemoryDirectory` has moved the memory."""
    auto_memory: bool
    projects: dict[str, dict[str, Path]]
    """Working folders by owner, under the mount that holds them: one may hang alone."""


def owner_of_slug(slug: str) -> str:
    """A project's name from that of its folder under `projects`, less the home that it is in."""
    prefix = _HOME_IN_SLUG.match(slug)
    return slug[prefix.end() if prefix else 0 :].strip("-") or slug


def load_install(scope: Scope) -> Install:
    moved = scope.env.get("CLAUDE_CONFIG_DIR")
    folder = scope.locate(moved or "~/.claude")
    if not files.exists(folder):
        raise Absent(f"no {folder}")
    settings = settings_in_effect(folder / "settings.json")
    state_file, state, state_error = (folder if moved else scope.home) / ".claude.json", None, ""
    try:
        with tracking.unwatched():  # rewritten at every turn
            state = files.read_json(state_file)
    except Unreadable as error:
        tracking.watch(state_file)
        state_error = str(error)
    memory, known = dig(settings, "autoMemoryDirectory"), dig(state, "projects")
    switch = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
    disabled = str(scope.env.get(switch) or dig(settings, "env", switch)).lower() in ("1", "true")
    projects: dict[str, dict[str, Path]] = {}
    table = mount_table()
    for stored in known if isinstance(known, dict) else ():
        path = scope.locate(stored)
        mount = mount_of(path, table)
        owner = owner_of_slug(re.sub(r"[^a-zA-Z0-9]", "-", stored))
        projects.setdefault(mount.path if mount and mount.remote else "", {})[owner] = path
    hide_secrets(folder, state, projects.get("", {}).values())
    return Install(
        folder=folder,
        state_file=state_file,
        state_error=state_error,
        shared_memory=scope.locate(memory) if isinstance(memory, str) and memory else None,
        auto_memory=not disabled and dig(settings, "autoMemoryEnabled") is not False,
        projects=projects,
    )
