"""The gateway of one Hermes profile, whatever runs it."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.units.gateway import look_at_gateway
from notgreen.systems.hermes.units.restart import Restart
from notgreen.toolkit.units.daemons import outcome_of


def probes(scope: Scope, install: Install) -> list[Probe]:
    read, every = call(read_gateway, install), scope.config.units.every
    probe = Probe(name="gateway", panes=("units",), read=read, path=install.home, every=every)
    return [probe] if scope.live else []


def read_gateway(scope: Scope, install: Install) -> Outcome:
    daemon = look_at_gateway(scope, install)
    daemon.offers = {"restart": call(Restart, install)}
    return outcome_of(scope, daemon)
