"""Hermes's two memory stores, and its context files."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.budgets.context_files import (
    configured_folder,
    read_project_files,
    read_soul,
)
from notgreen.systems.hermes.budgets.memories import read_memories
from notgreen.systems.hermes.budgets.refusals import add_recent_refusals
from notgreen.systems.hermes.install import Install
from notgreen.toolkit.budgets.prompt_files import PromptFile, outcome_of


def probes(scope: Scope, install: Install) -> list[Probe]:
    return [
        Probe(name="budgets", panes=("budgets",), read=call(read_home, install), path=install.home),
        Probe(
            name="budgets-project",
            panes=("budgets",),
            read=call(read_project, install),
            path=configured_folder(scope, install) or scope.home,
        ),
    ]


def read_home(scope: Scope, install: Install) -> Outcome:
    memories = read_memories(scope, install)
    add_recent_refusals(install, [file for file in memories if isinstance(file, PromptFile)])
    return outcome_of([*memories, *read_soul(scope, install)])


def read_project(scope: Scope, install: Install) -> Outcome:
    return outcome_of(read_project_files(scope, install))
