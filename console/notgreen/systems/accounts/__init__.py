"""Other accounts on this box, and folders that a unit or a process has moved an agent to."""

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.toolkit.homes.accounts import reads_whole_box


def discover(scope: Scope) -> Outcome | None:
    if not scope.primary or not reads_whole_box(scope):
        return None
    from notgreen.systems.accounts.homes import find_homes

    return find_homes(scope)
