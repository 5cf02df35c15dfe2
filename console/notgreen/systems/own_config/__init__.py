"""The checks that a user declares in our own config, such as `[[budget]]` and `[[compare]]`."""

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.toolkit.discovery import pane_probes


def discover(scope: Scope) -> Outcome | None:
    config = scope.config
    declared = (config.job, config.budget, config.model, config.qdrant, config.journal)
    if not (scope.primary and any((*declared, config.recall, config.compare, config.trace))):
        return None
    outcome = pane_probes(__name__, scope)
    return outcome if outcome.probes or outcome.readings else None
