"""Restarts a Hermes profile's gateway."""

import psutil

from notgreen.access.processes import has_open
from notgreen.model.fixes import Refused
from notgreen.readings.scope import Scope
from notgreen.readings.units import Daemon
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.program import Hermes
from notgreen.systems.hermes.units.config_check import require_valid
from notgreen.systems.hermes.units.gateway import look_at_gateway
from notgreen.systems.hermes.units.record import gateway_process
from notgreen.toolkit.homes.entering import is_mounted_alone
from notgreen.toolkit.units.gateways import RestartGateway


class Restart(RestartGateway):
    def __init__(self, scope: Scope, install: Install) -> None:
        super().__init__(scope, install.home)
        self.install = install

    def read(self) -> Daemon:
        return look_at_gateway(self.scope, self.install)

    def process(self) -> psutil.Process | None:
        process = gateway_process(self.install)
        if process and not has_open(process, self.folder):
            raise Refused(f"pid {process.pid} does not provably serve {self.folder}")
        return process

    def check_config(self) -> str:
        return require_valid(self.scope, self.install)

    def program(self) -> Hermes:
        return Hermes(self.scope, self.install)

    def slot(self) -> str:
        alone = is_mounted_alone(self.scope, self.folder)
        return f"gateway-{'default' if alone else self.install.profile}"

    def arguments(self) -> list[str]:
        return ["-p", self.install.profile, "gateway", "run"]
