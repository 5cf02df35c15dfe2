"""The chats of Hermes's gateway."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.sessions.reading import read_sessions


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_sessions, install)
    return [Probe(name="sessions", panes=("sessions",), read=read, path=install.home)]
