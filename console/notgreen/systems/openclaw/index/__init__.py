"""OpenClaw's memory index: the notes on disk against the rows that it holds."""

from notgreen.model.probes import Probe
from notgreen.model.scope import Scope
from notgreen.systems.openclaw.install import Install


def probes(scope: Scope, install: Install) -> list[Probe]:
    return []
