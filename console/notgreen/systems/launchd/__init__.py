"""A Mac's launchd: agents and daemons for Units, and those with a schedule for Jobs."""

from notgreen.model.platform import on_mac
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope

_DEADLINE = 20.0
"""It waits for one `launchctl` for each job."""


def discover(scope: Scope) -> Outcome | None:
    if not on_mac() or not scope.primary or not scope.live:
        return None
    from notgreen.systems.launchd.survey import survey, unmatched

    limits = scope.config.units
    probes = [
        Probe(
            name=owner,
            panes=("units", "jobs"),
            read=call(survey, owner),
            every=limits.every,
            deadline=_DEADLINE,
        )
        for owner in limits.managers
    ]
    return Outcome(probes=probes, readings=unmatched(scope))
