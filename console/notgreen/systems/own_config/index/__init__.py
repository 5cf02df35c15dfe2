"""The `[[qdrant]]` collections."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.declared import SLACK
from notgreen.systems.own_config.index.collection import read_collection


def probes(scope: Scope) -> list[Probe]:
    return [
        Probe(
            name=f"qdrant-{wanted.label}",
            panes=("index",),
            read=call(read_collection, wanted),
            every=wanted.every,
            deadline=2 * wanted.timeout + SLACK,
        )
        for wanted in scope.config.qdrant
    ]
