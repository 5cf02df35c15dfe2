"""The checks that a user declares in our own config, such as `[[budget]]` and `[[compare]]`."""

from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.toolkit.discovery import pane_probes


def discover(scope: Scope) -> Outcome | None:
    config = scope.config
    declared = (config.job, config.budget, config.model, config.qdrant, config.journal)
    of_recall = (config.recall, config.relevance, config.compare, config.trace)
    if not (scope.primary and any((*declared, *of_recall))):
        return None
    outcome = pane_probes(__name__, scope)
    return outcome if outcome.probes or outcome.readings else None
