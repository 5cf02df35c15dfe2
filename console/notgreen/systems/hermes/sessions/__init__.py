"""The chats of Hermes's gateway."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.sessions.reading import read_sessions


def probes(scope: Scope, install: Install) -> list[Probe]:
    # It imports the gateway's restart, which in turn imports this package.
    from notgreen.systems.hermes.sessions.unopened import read_complaints

    read = call(read_sessions, install)
    complaints = call(read_complaints, install)
    return [
        Probe(name="sessions", panes=("sessions",), read=read, path=install.home),
        Probe(name="session-store", panes=("sessions",), read=complaints, path=install.home),
    ]
