"""Other accounts on this box, and folders that a unit or a process has moved an agent to."""

from notgreen.access.accounts import is_login_home
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope


def discover(scope: Scope) -> Outcome | None:
    # Whoever points HOME elsewhere wants that folder read, and not the rest of the box.
    if scope.foreign or not scope.live or not is_login_home(scope.home, scope.user):
        return None
    from notgreen.systems.accounts.homes import find_homes

    return find_homes(scope)
