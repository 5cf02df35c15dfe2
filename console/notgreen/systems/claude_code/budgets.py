"""How much of Claude Code's memory and instructions a session starts with."""

from pathlib import Path

from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.claude_code.auto_memory import read_memories
from notgreen.systems.claude_code.install import Install
from notgreen.systems.claude_code.instructions import read_project_files, read_user_files
from notgreen.toolkit.budgets.prompt_files import outcome_of


def probes(scope: Scope, install: Install) -> list[Probe]:
    own = Probe(
        name="budgets", panes=("budgets",), read=call(read_own, install), path=install.folder
    )
    in_projects = (
        Probe(
            name=f"budgets-projects{mount.replace('/', '-')}",
            panes=("budgets",),
            read=call(read_projects, install, mount),
            path=Path(mount) if mount else scope.home,
        )
        for mount in install.projects
    )
    return [own, *in_projects]


def read_own(scope: Scope, install: Install) -> Outcome:
    return outcome_of([*read_user_files(scope, install), *read_memories(install)])


def read_projects(scope: Scope, install: Install, mount: str) -> Outcome:
    return outcome_of(read_project_files(scope, install, mount))
