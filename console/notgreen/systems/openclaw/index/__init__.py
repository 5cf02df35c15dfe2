"""OpenClaw's memory index: the notes on disk against the rows that it holds."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.index.reading import read_index
from notgreen.systems.openclaw.index.trial import STATUS_SECONDS, try_embedding
from notgreen.systems.openclaw.install import Install


def probes(scope: Scope, install: Install) -> list[Probe]:
    diffs = [
        Probe(
            name=f"index-{agent.id}",
            panes=("index",),
            read=call(read_index, install, agent),
            path=agent.workspace,
        )
        for agent in install.agents
    ]
    trials = [
        Probe(
            name=f"embedding-{agent.id}",
            panes=("index",),
            read=call(try_embedding, install, agent),
            depth="deep",
            deadline=max(STATUS_SECONDS, 2 * scope.config.index.timeout) + 30,
        )
        for agent in install.agents
    ]
    return diffs + trials if scope.live else diffs
