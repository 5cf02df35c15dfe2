"""OpenClaw's sessions: pins, context use, and the transcripts behind them."""

from notgreen.model.probes import Probe
from notgreen.model.scope import Scope
from notgreen.systems.openclaw.install import Install


def probes(scope: Scope, install: Install) -> list[Probe]:
    return []
