"""The process table: MCP servers that no agent is left to talk to."""

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope


def discover(scope: Scope) -> Outcome | None:
    if scope.foreign or not scope.live:
        return None
    from notgreen.systems.processes.units import read_orphans

    return read_orphans(scope)
