"""Makes the restart of a unit or container safe for the agent's gateway that it runs."""

from notgreen.engine.source import LiveSource
from notgreen.model.fixes import Fix, Options, Preview, Result, Work
from notgreen.readings.base import Reading
from notgreen.readings.calls import Call, call
from notgreen.readings.scope import Scope
from notgreen.readings.setup import ConfigFile
from notgreen.rules.setup.consequences import configs_started_by


def checked_first(restart: Call, runner: Reading, sources: list[LiveSource]) -> Call:
    """Each config is checked in its own home, which need not be the unit's."""
    scopes = {source.name: source.scope for source in sources}
    readings = (reading for source in sources for reading in source.outcome.readings)
    configs = [reading for reading in readings if isinstance(reading, ConfigFile)]
    checks = [
        (config.gateway.check, scopes[config.source])
        for config in configs_started_by(runner, configs)
        if config.gateway
    ]
    stuck = [
        source.name
        for source in sources
        if source.state == "timed-out" and "setup" in source.probe.panes
    ]
    if stuck and not checks:
        checks = [(call(_not_checked, stuck[0]), scopes[stuck[0]])]
    return call(ConfigFirst, restart, checks) if checks else restart


def _not_checked(scope: Scope, source: str) -> str:
    return f"A gateway, if this starts one on an invalid config. Reading {source} timed out."


class ConfigFirst(Fix):
    def __init__(self, scope: Scope, restart: Call, checks: list[tuple[Call, Scope]]) -> None:
        self._restart: Fix = restart(scope)
        self._checks = checks

    def preview(self, options: Options) -> Preview:
        preview = self._restart.preview(options)
        preview.could_lose += filter(None, (check(scope) for check, scope in self._checks))
        return preview

    def run(self, options: Options, work: Work) -> Result:
        return self._restart.run(options, work)
