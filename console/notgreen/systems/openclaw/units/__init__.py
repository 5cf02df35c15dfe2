"""OpenClaw's gateway, asked directly, whatever runs it."""

from notgreen.access.shapes import dig
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.units.gateway import look_at_gateway
from notgreen.systems.openclaw.units.restart import Restart
from notgreen.toolkit.units.daemons import outcome_of


def probes(scope: Scope, install: Install) -> list[Probe]:
    if not scope.live or dig(install.settings, "gateway", "mode") == "remote":
        return []
    limits = scope.config.units
    return [
        Probe(
            name="gateway",
            panes=("units",),
            read=call(read_gateway, install),
            path=install.state_dir,
            every=limits.every,
            deadline=limits.gateway_timeout + scope.config.refresh.deadline,
        )
    ]


def read_gateway(scope: Scope, install: Install) -> Outcome:
    daemon = look_at_gateway(scope, install)
    daemon.offers = {"restart": call(Restart, install)}
    return outcome_of(scope, daemon)
