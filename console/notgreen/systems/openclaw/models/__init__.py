"""The models that OpenClaw's agents, jobs and pins use."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.models.reading import read_models


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_models, install)
    return [Probe(name="models", panes=("models",), read=read, path=install.state_dir)]
