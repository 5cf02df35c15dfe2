"""A Hermes profile's config, and its skills, plugins, MCP servers and hooks."""

from notgreen.readings.calls import call
from notgreen.readings.probes import Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.setup.config import read_config
from notgreen.systems.hermes.setup.extensions import read_extensions


def probes(scope: Scope, install: Install) -> list[Probe]:
    """Units needs the config too, to make a restart safe. The logs are not watched."""
    every, home = scope.config.refresh.poll, install.home
    config, extensions = call(read_config, install), call(read_extensions, install)
    panes = ("setup", "units") if scope.live else ("setup",)
    return [
        Probe(name="config", panes=panes, read=config, path=home, every=every),
        Probe(name="setup-extensions", panes=("setup",), read=extensions, path=home, every=every),
    ]
