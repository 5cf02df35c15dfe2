"""A real Hermes gateway that takes itself for one on a Mac, under the stand-in `launchctl`."""

import os

import pytest

from tests.mac.conftest import launchd  # noqa: F401
from tests.support.fix_runs import fix
from tests.upstream.hermes import Hermes
from tests.upstream.install import ROOT
from tests.upstream.program import wait_for

pytestmark = pytest.mark.rig("as-a-mac", NOTGREEN_UPSTREAM=str(ROOT))


def test_it_is_joined_to_its_job_and_restarted_there(home, launchd, model_server, monkeypatch):  # noqa: F811
    label = "ai.hermes.gateway"

    def gateway():
        return home.check("--only", "units").row(system="hermes")

    with Hermes(home.path, model_server) as rig:
        monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{rig.env['PATH']}")
        variables = {name: str(value) for name, value in rig.env.items() if name != "PATH"}
        command = ["/usr/bin/env", "hermes", "gateway", "run", "--replace"]
        launchd.load(launchd.define(label, command, KeepAlive=True, EnvironmentVariables=variables))
        try:
            wait_for(lambda: gateway()["state"] == "running", "it", 200)
            before = gateway()["facts"]
            assert before["run_by"] == f"units/launchd/user/{label}"
            assert fix(home, "units/hermes/default/gateway", "restart")[1]["effect"] == "fixed"
            assert launchd.changes[1:] == [f"kickstart -k {label}"]
            assert gateway()["facts"]["pid"] not in (None, before["pid"])
        finally:
            launchd.unload(label)
