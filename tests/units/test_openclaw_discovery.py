"""Where OpenClaw's workspace and gateway are, when the config does not say."""

import os
import shutil

import pytest
from msgspec.structs import replace

from notgreen.model.fixes import Refused
from notgreen.systems.openclaw.install import load_install
from notgreen.systems.openclaw.program import OpenClaw
from notgreen.systems.openclaw.units import read_gateway
from tests.support.in_process import judged, scope_of


def install_in(home, profile="", release="2026.9.6", settings=None, **fields):
    folder = home / (f".openclaw-{profile}" if profile else ".openclaw")
    if settings is not None or not folder.exists():
        written = {"meta": {"lastTouchedVersion": release}, **(settings or {})}
        home.write(folder / "openclaw.json", written)
    return load_install(scope_of(home, **fields), folder, profile)


@pytest.mark.parametrize(
    ("profile", "release", "workspace", "port"),
    [
        ("work", "2026.7.1", ".openclaw/workspace-work", 18789),
        ("work", "2026.9.6", ".openclaw-work/workspace", 41984),
        ("dev", "2026.9.6", ".openclaw-dev/workspace", 19001),
    ],
)
def test_a_profile_has_the_defaults_of_its_release(home, profile, release, workspace, port):
    home.write(".openclaw/workspace-work/MEMORY.md", "")
    _, install = install_in(home, profile, release)
    assert (install.default_agent.workspace, install.port) == (home / workspace, port)


def test_the_state_folders_variables_and_a_live_gateways_lock_beat_the_config(home):
    home.write(".openclaw/.env", "OPENCLAW_GATEWAY_PORT=2\nOPENCLAW_WORKSPACE_DIR=~/desk")
    _, install = install_in(home, settings={"gateway": {"port": 1}})
    assert (install.default_agent.workspace, install.port) == (home / "desk", 2)
    for pid, port in ((os.getpid(), 3), (2**22 + 1, 2)):
        home.write(".openclaw/tmp/openclaw-0/gateway.state.lock", {"pid": pid, "port": 3})
        assert install_in(home)[1].port == port


def test_a_copy_with_no_database_is_known_by_its_workspace(home):
    agents = {
        "list": [{"id": "a", "workspace": "~/.openclaw/a"}, {"workspace": "/srv/claw/.openclaw/b"}]
    }
    scope, _ = install_in(home, settings={"agents": agents}, foreign=True)
    assert str(scope.original_home) == "/srv/claw"


def test_openclaw_home_stands_for_the_tilde(home):
    settings = {"agents": {"defaults": {"workspace": "~/desk"}}}
    _, install = install_in(home, settings=settings, env={"OPENCLAW_HOME": "/srv/claw"})
    assert str(install.default_agent.workspace) == "/srv/claw/desk"


def test_a_volume_may_be_the_state_folder_itself(home):
    listed = [
        {"id": "a", "workspace": "~/.openclaw/workspace-a"},
        {"id": "b", "workspace": "/home/node/.openclaw/workspace-b"},
    ]
    home.write("openclaw.json", {"agents": {"list": listed}})
    _, install = load_install(scope_of(home, foreign=True), home.path, "")
    assert [each.workspace for each in install.agents] == [home / f"workspace-{x}" for x in "ab"]


@pytest.mark.parametrize("gateway", ["openclaw"], indirect=True)
def test_a_gateway_is_asked_on_the_port_that_it_holds(gateway):
    gateway.start()
    scope, install = install_in(gateway.home)
    install = replace(install, port=1)
    assert read_gateway(scope, install).readings[0].seen == f"it answers on port {gateway.port}"


@pytest.mark.parametrize("gateway", ["openclaw"], indirect=True)
def test_a_copy_kept_as_a_profile_is_not_served_by_the_first_gateway(gateway):
    gateway.start()
    shutil.copytree(gateway.folder, gateway.home / ".openclaw-test")
    copy = install_in(gateway.home, "test")
    row = judged("units", read_gateway(*copy).readings)["openclaw gateway"]
    assert (row.state, "serves another folder" in row.really) == ("down", True)
    with pytest.raises(Refused, match="provably serves"):
        OpenClaw(*copy)
    assert OpenClaw(*install_in(gateway.home)).env["OPENCLAW_GATEWAY_PORT"] == str(gateway.port)


def test_no_fix_is_sent_to_a_remote_gateway(home):
    with pytest.raises(Refused, match="another box"):
        OpenClaw(*install_in(home, settings={"gateway": {"mode": "remote"}}))
