"""How much of Claude Code's memory and instructions a session starts with."""

from pathlib import Path

from notgreen.model.pages import READ
from notgreen.readings.calls import call, call_by_name
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.auto_memory import (
    MemoryFile,
    project_memories,
    read_memories,
    shared_memory,
)
from notgreen.systems.claude_code.install import Install
from notgreen.systems.claude_code.instructions import read_instructions
from notgreen.systems.claude_code.prompt.context import Context, shared_context
from notgreen.systems.claude_code.prompt.projects import Group, find_projects
from notgreen.systems.claude_code.secrets import hide_secrets
from notgreen.toolkit.budgets.prompt_files import outcome_of

_READ_VIEW = "notgreen.systems.claude_code.prompt.page"


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_own, install)
    return [Probe(name="budgets", panes=("budgets",), read=read, path=install.folder)]


def read_own(scope: Scope, install: Install) -> Outcome:
    projects = find_projects(scope, install)
    shared = shared_context(scope, install, projects.latest)
    outcome = _outcome([shared], shared_memory(shared))
    outcome.probes = [
        Probe(
            name=f"projects{mount.replace('/', '-')}",
            panes=("budgets",),
            read=call(read_projects, install, group),
            path=Path(mount) if mount else scope.home,
        )
        for mount, group in projects.by_mount.items()
        if group.projects or group.stores
    ]
    return outcome


def read_projects(scope: Scope, install: Install, group: Group) -> Outcome:
    contexts = [Context(scope, install, project) for project in group.projects]
    unlisted = (each.stored for each in group.projects if each.stored not in install.projects)
    hide_secrets(install.folder, None, map(scope.locate, unlisted))
    shared = shared_context(scope, install, [])
    outcome = _outcome(contexts, project_memories(shared, contexts, group.stores))
    folders = {project.owner: project.stored for project in group.projects}
    for reading in outcome.readings:
        if folder := folders.get(reading.owner):
            reading.pages = {READ: call_by_name(_READ_VIEW, "read_project_prompt", folder)}
    return outcome


def _outcome(contexts: list[Context], memories: list[MemoryFile]) -> Outcome:
    instructions = read_instructions(contexts)
    outcome = outcome_of([*instructions.files, *read_memories(memories)])
    outcome.readings += instructions.totals
    return outcome
