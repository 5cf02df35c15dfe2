"""The models that a Hermes profile, its side tasks, its jobs and its pins use."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.models.reading import read_models


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_models, install)
    return [Probe(name="models", panes=("models",), read=read, path=install.home)]
