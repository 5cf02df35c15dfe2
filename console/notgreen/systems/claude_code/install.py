"""Finds Claude Code's folder, and the projects that it has worked in."""

import re
from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.mount_table import MountEntry, mount_of, mount_table
from notgreen.access.shapes import dig, section
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.secrets import hide_secrets
from notgreen.systems.claude_code.settings import settings_in_effect
from notgreen.text.counting import utf16_length

SYSTEM = "claude-code"
USER = "user"
"""The owner of what every project shares."""
_HOME_IN_SLUG = re.compile(r"-(?:(?:home|Users)-[^-]+|root)-")


class Install(Struct, kw_only=True):
    folder: Path
    state_file: Path
    """`.claude.json`, which lists the projects and the MCP servers."""
    state_error: str
    projects: dict[str, bool]
    """The folders that it lists, each with whether imports from outside it were approved."""


def slug_of(folder: str) -> str:
    """The name of its folder under `projects`. A character beyond 16 bits makes two dashes."""
    return re.sub(r"[^a-zA-Z0-9]", lambda other: "-" * utf16_length(other[0]), folder)


def owner_of_slug(slug: str) -> str:
    """A project's name from that of its folder under `projects`, less the home that it is in."""
    prefix = _HOME_IN_SLUG.match(slug)
    return slug[prefix.end() if prefix else 0 :].strip("-") or slug


def load_install(scope: Scope) -> Install:
    moved = scope.env.get("CLAUDE_CONFIG_DIR")
    folder = scope.locate(moved or "~/.claude")
    if not files.exists(folder):
        raise Absent(f"no {folder}")
    settings_in_effect(folder / "settings.json")  # for the secrets in it
    state_file, state, state_error = (folder if moved else scope.home) / ".claude.json", None, ""
    try:
        with tracking.unwatched():  # rewritten at every turn
            state = files.read_json(state_file)
    except Unreadable as error:
        tracking.watch(state_file)
        state_error = str(error)
    projects = {
        stored: dig(entry, "hasClaudeMdExternalIncludesApproved") is True
        for stored, entry in section(state, "projects").items()
    }
    table = mount_table()
    located = map(scope.locate, projects)
    hide_secrets(folder, state, [path for path in located if not remote_mount(path, table)])
    return Install(folder=folder, state_file=state_file, state_error=state_error, projects=projects)


def remote_mount(path: Path, table: list[MountEntry]) -> str:
    """The mount that may hang under it. Empty on a local disk."""
    mount = mount_of(path, table)
    return mount.path if mount and mount.remote else ""
