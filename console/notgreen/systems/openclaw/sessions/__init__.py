"""OpenClaw's sessions: pins, context use, and the transcripts behind them."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.reading import read_sessions
from notgreen.systems.openclaw.sessions.store import index_path


def probes(scope: Scope, install: Install) -> list[Probe]:
    # It imports the gateway's restart, which in turn imports this package.
    from notgreen.systems.openclaw.sessions.unopened import read_complaints

    stores = [
        Probe(
            name=f"sessions-{agent.id}",
            panes=("sessions",),
            read=call(read_sessions, install, agent),
            path=index_path(scope, install, agent).parent.parent,
        )
        for agent in install.agents
    ]
    complaints = call(read_complaints, install)
    return [
        *stores,
        Probe(name="session-store", panes=("sessions",), read=complaints, path=install.state_dir),
    ]
