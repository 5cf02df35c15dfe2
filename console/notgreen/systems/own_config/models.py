"""`[[model]]`: a model that must be served."""

from collections import Counter

from notgreen.access.variables import expanded
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.declared import SYSTEM
from notgreen.toolkit.models.endpoints import Endpoint
from notgreen.toolkit.models.roster import Roster
from notgreen.toolkit.models.routes import Route


def probes(scope: Scope) -> list[Probe]:
    probe = Probe(name="models", panes=("models",), read=call(read_models))
    return [probe] if scope.config.model else []


def read_models(scope: Scope) -> Outcome:
    roster = Roster(scope, SYSTEM, "", "[[model]] in notgreen's config")
    names = Counter(model.name for model in scope.config.model)
    for model in scope.config.model:
        with roster.consulting(model.name):
            endpoint = Endpoint(expanded(model.url), expanded(model.api_key))
            server = endpoint.address.partition("//")[2]
            route = Route(
                subject=model.name,
                name=model.name,
                key=f"{model.name}@{server}" if names[model.name] > 1 else "",
                endpoint=endpoint,
                window=model.window,
                tools=model.tools,
            )
            roster.add(route, "[[model]]")
    return roster.outcome()
