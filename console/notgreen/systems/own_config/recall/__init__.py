"""The `[[journal]]`, `[[recall]]`, `[[relevance]]`, `[[compare]]` and `[[trace]]` checks."""

import importlib

from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope


def probes(scope: Scope) -> list[Probe]:
    """Each kind's module is imported only if the config has such a check."""
    config = scope.config
    declared = {
        "journals": config.journal,
        "canaries": config.recall,
        "relevance": config.relevance,
        "comparisons": config.compare,
        "traces": config.trace,
    }
    return [
        importlib.import_module(f"{__name__}.{kind}").probe(scope, check)
        for kind, checks in declared.items()
        for check in checks
    ]
