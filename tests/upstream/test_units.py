"""Real gateways as user units: starting, stopped on request, crashed, doubled and repaired."""

import pytest

from tests.support.systemd import Manager
from tests.upstream.hermes import Hermes
from tests.upstream.install import ROOT
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import wait_for

pytestmark = pytest.mark.rig("with-systemd", NOTGREEN_UPSTREAM=str(ROOT))


class AsUnit:
    def __init__(self, home, rig):
        self.home, self.rig, self.system = home, rig, rig.command[0]
        self.manager = Manager(home, config="agent_words = []")
        self.name = f"{self.system}-gateway"
        variables = "; ".join(f'Environment="{name}={value}"' for name, value in rig.env.items())
        self.settings = f"ExecStart=/usr/bin/env {self.system} gateway run; {variables}"
        self.manager.start(**{self.name: self.settings})

    def rows(self):
        checked = self.home.check("--only", "units")
        return checked.row(system=self.system), checked.row(subject=f"{self.name}.service")

    def states_until_running(self):
        seen = []
        wait_for(lambda: seen.append(self.rows()[0]["state"]) or seen[-1] == "running", "it", 400)
        return seen

    def ctl(self, *arguments):
        self.manager.ctl(*arguments, self.name)


@pytest.mark.parametrize("program", [Hermes, OpenClaw])
def test_starting_stopped_and_crashed(home, model_server, program):
    with program(home.path, model_server) as rig:
        unit = AsUnit(home, rig)
        assert set(unit.states_until_running()) == {"starting", "running"}
        gateway, service = unit.rows()
        assert gateway["facts"]["run_by"] == service["id"]
        assert service["facts"]["memory_bytes"] > 50e6 < gateway["facts"]["memory_bytes"]
        databases = home.check("--only", "upkeep").rows()
        assert {row["state"] for row in databases if "checked" in row["facts"]} == {"ok"}

        unit.ctl("stop")
        gateway, service = unit.rows()
        assert gateway["really"].startswith("It was stopped on request at ")
        assert (service["state"], service["quote"]) == ("stopped", "")

        unit.ctl("start")
        assert set(unit.states_until_running()) == {"starting", "running"}
        unit.manager.start(second=unit.settings + "; Restart=always; RestartSec=60")
        assert unit.rows()[0]["state"] == "doubled"
        unit.manager.ctl("stop", "second")

        unit.ctl("kill", "--signal=KILL")
        unit.manager.wait(unit.name, "ActiveState", "failed".__eq__)
        gateway, service = unit.rows()
        assert (gateway["state"], gateway["cause"]) == ("down", service["id"])
        assert (service["state"], service["quote"]) == ("failed", "")
        unit.ctl("reset-failed")
        assert unit.rows()[0]["really"].startswith("It crashed or was killed")
