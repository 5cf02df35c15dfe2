"""OpenClaw's bootstrap files: how much of each reaches the prompt."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.budgets.bootstrap import read_bootstrap
from notgreen.systems.openclaw.install import Install
from notgreen.toolkit.budgets.prompt_files import outcome_of


def probes(scope: Scope, install: Install) -> list[Probe]:
    return [
        Probe(
            name=f"budgets-{agent.id}",
            panes=("budgets",),
            read=call(read_budgets, install, agent),
            path=agent.workspace,
        )
        for agent in install.agents
    ]


def read_budgets(scope: Scope, install: Install, agent: Agent) -> Outcome:
    bootstrap = read_bootstrap(scope, install, agent)
    outcome = outcome_of(bootstrap.files)
    if bootstrap.total:
        outcome.readings.append(bootstrap.total)
    return outcome
