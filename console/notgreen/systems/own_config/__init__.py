"""The checks that a user declares in our own config, such as `[[budget]]` and `[[compare]]`."""

from notgreen.model.probes import Outcome
from notgreen.model.scope import Scope
from notgreen.systems.discovery import pane_probes


def discover(scope: Scope) -> Outcome | None:
    if not scope.primary:
        return None
    outcome = pane_probes(__name__, scope)
    return outcome if outcome.probes or outcome.readings else None
