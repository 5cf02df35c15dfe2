"""Whether each agent writes its daily notes, and whether it ever searches them."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.recall.habits import read_habits

_EVERY = 600.0
"""Transcripts grow with every turn, and these verdicts take days to change."""


def probes(scope: Scope, install: Install) -> list[Probe]:
    return [
        Probe(
            name=f"recall-{agent.id}",
            panes=("recall",),
            read=call(read_habits, install, agent),
            path=agent.workspace,
            every=max(_EVERY, scope.config.refresh.poll),
        )
        for agent in install.agents
    ]
