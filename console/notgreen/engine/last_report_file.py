"""The workers' half of the last report. It is apart so that they need not import the engine."""

from notgreen.access.remembered import Cached
from notgreen.model.findings import Report
from notgreen.readings.scope import Scope


def load(scope: Scope) -> Report | None:
    return _file(scope).recall()


def save(scope: Scope, report: Report) -> None:
    _file(scope).keep(report)


def _file(scope: Scope) -> Cached[Report]:
    return Cached(scope, "screen", "last report", Report)
