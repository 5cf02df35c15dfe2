"""Restarts OpenClaw's gateway."""

import psutil

from notgreen.access.processes import alive
from notgreen.access.shapes import dig
from notgreen.model.fixes import Refused
from notgreen.readings.scope import Scope
from notgreen.readings.units import Daemon
from notgreen.systems.openclaw.install import DEFAULT_PORT, Install
from notgreen.systems.openclaw.program import OpenClaw
from notgreen.systems.openclaw.units.config_check import require_valid
from notgreen.systems.openclaw.units.gateway import look_at_gateway, port_held
from notgreen.systems.openclaw.units.record import last_start
from notgreen.toolkit.units.gateways import RestartGateway


class Restart(RestartGateway):
    def __init__(self, scope: Scope, install: Install) -> None:
        super().__init__(scope, install.state_dir)
        self.install = install

    def read(self) -> Daemon:
        return look_at_gateway(self.scope, self.install)

    def process(self) -> psutil.Process | None:
        stated = last_start(self.install).stated_dir
        if stated and stated.resolve() != self.folder.resolve():
            raise Refused(f"its gateway knows it as {stated}: this is a copy or a volume")
        return alive(self.read().pid)

    def check_config(self) -> str:
        return require_valid(self.scope, self.install)

    def program(self) -> OpenClaw:
        return OpenClaw(self.scope, self.install)

    def arguments(self) -> list[str]:
        profile = ["--profile", self.install.profile] if self.install.profile else []
        process = self.process()
        port = port_held(process, self.install.port) if process else self.install.port
        usual = port == (dig(self.install.settings, "gateway", "port") or DEFAULT_PORT)
        return [*profile, "gateway", "run", *([] if usual else ["--port", str(port)])]
