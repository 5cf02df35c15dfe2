"""Claude Code's settings, and the hooks, MCP servers, plugins and skills that were added to it."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access.mount_table import mount_of, mount_table
from notgreen.access.shapes import section
from notgreen.model.errors import Unreadable
from notgreen.readings.base import Unjudged
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import version_order
from notgreen.systems.claude_code.install import SYSTEM, USER, Install, owner_of_slug
from notgreen.systems.claude_code.settings import settings_in_effect
from notgreen.systems.claude_code.setup.reading import Rows, switched_off
from notgreen.systems.claude_code.setup.sessions import Session, latest_sessions


class Project(Struct):
    owner: str
    folder: Path
    servers: list[str]
    """Those that `.claude.json` holds for it."""
    switched_off: list[str]
    sessions: list[Session]


def probes(scope: Scope, install: Install) -> list[Probe]:
    read, every = call(read_own, install), scope.config.refresh.poll  # transcripts are not watched
    return [Probe(name="setup", panes=("setup",), read=read, path=install.folder, every=every)]


def read_own(scope: Scope, install: Install) -> Outcome:
    sessions = latest_sessions(scope, install.folder)
    rows = Rows(scope, install, USER, sessions)
    rows.hooks_are_off = _hooks_are_off(install.folder / "settings.json")
    releases = [each.release for each in sessions if re.fullmatch(r"\d+\.\d+\.\d+", each.release)]
    rows.add_settings(
        install.folder / "settings.json", max(releases, key=version_order, default="")
    )
    state = rows.state()
    rows.add_servers(section(state, "mcpServers"), install.state_file, [])
    rows.add_skills(install.folder / "skills")
    outcome = rows.outcome
    outcome.probes = [
        Probe(
            name=f"projects{mount.replace('/', '-')}",
            panes=("setup",),
            read=call(read_projects, install, projects),
            path=Path(mount) if mount else scope.home,
        )
        for mount, projects in _by_mount(scope, section(state, "projects"), sessions).items()
    ]
    return outcome


def _by_mount(
    scope: Scope, known: dict[str, Any], sessions: list[Session]
) -> dict[str, list[Project]]:
    """One mount may hang alone. `claude -p` lists no project, so the sessions name more."""
    table, found = mount_table(), dict[str, list[Project]]()
    for stored in sorted({*known, *(session.cwd for session in sessions)}):
        folder = scope.locate(stored)
        if scope.foreign and not folder.is_relative_to(scope.home):
            continue
        owner, entry = owner_of_slug(re.sub(r"[^a-zA-Z0-9]", "-", stored)), known.get(stored)
        own = [session for session in sessions if session.cwd == stored]
        project = Project(
            owner, folder, list(section(entry, "mcpServers")), switched_off(entry), own
        )
        mount = mount_of(folder, table)
        found.setdefault(mount.path if mount and mount.remote else "", []).append(project)
    return found


def read_projects(scope: Scope, install: Install, projects: list[Project]) -> Outcome:
    outcome = Outcome(examined=len(projects))
    for project in projects:
        rows = Rows(scope, install, project.owner, project.sessions)
        try:
            _add_project(rows, install, project)
        except Unreadable as error:  # it must not hide the other projects
            rows.readings.append(
                Unjudged(
                    pane="setup",
                    system=SYSTEM,
                    owner=project.owner,
                    subject="settings",
                    reason=str(error),
                )
            )
        outcome.readings += rows.readings
    return outcome


def _add_project(rows: Rows, install: Install, project: Project) -> None:
    own = project.folder / ".claude"
    shared, local = own / "settings.json", own / "settings.local.json"
    rows.hooks_are_off = _hooks_are_off(local, shared, install.folder / "settings.json")
    off = project.switched_off + switched_off(settings_in_effect(local))
    rows.add_settings(local)
    if own != install.folder:  # a session in the home folder
        rows.add_settings(shared)
        rows.add_skills(own / "skills")
    rows.add_server_file(project.folder / ".mcp.json", off)
    rows.add_servers(dict.fromkeys(project.servers), install.state_file, off)


def _hooks_are_off(*paths: Path) -> bool:
    """The first file that sets it decides, for the hooks of all."""
    values = (settings_in_effect(path).get("disableAllHooks") for path in paths)
    return next((value for value in values if value is not None), False) is True
