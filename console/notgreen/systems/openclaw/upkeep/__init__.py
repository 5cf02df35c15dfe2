"""What OpenClaw leaves lying about, and whether it runs the version that is installed."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.sessions.store import index_path
from notgreen.systems.openclaw.upkeep.state_dir import sweep_state_dir
from notgreen.systems.openclaw.upkeep.transcripts import sweep_transcripts
from notgreen.systems.openclaw.upkeep.version import read_versions
from notgreen.toolkit.upkeep.cruft import cruft_probe
from notgreen.toolkit.upkeep.databases import Watched, databases_probe
from notgreen.toolkit.upkeep.releases import latest_probe

_REINDEX = "Stop the gateway and move the file aside. OpenClaw builds it again from the notes."


def probes(scope: Scope, install: Install) -> list[Probe]:
    state_dir = install.state_dir
    found = [cruft_probe(SYSTEM, "", "leftovers", state_dir, call(sweep_state_dir, state_dir))]
    # Agents that share a folder share its row.
    owners = {index_path(scope, install, each).parent: each for each in reversed(install.agents)}
    for folder, agent in owners.items():
        sweep = call(sweep_transcripts, install, agent)
        found.append(cruft_probe(SYSTEM, agent.id, "transcripts", folder, sweep))
    watched = [Watched(install.database)]
    for agent in install.agents:
        old_index = state_dir / f"memory/{agent.id}.sqlite"
        watched += [Watched(agent.database, agent.id), Watched(old_index, agent.id, _REINDEX)]
    found.append(databases_probe(SYSTEM, state_dir, watched))
    if scope.live:
        read = call(read_versions, install)
        versions = Probe(name="upkeep-version", panes=("upkeep",), read=read, every=300)
        found += [versions, latest_probe(SYSTEM)]
    return found
