"""No road restarts a gateway on a config that would leave it down."""

import json
from types import SimpleNamespace

import pytest

from notgreen.engine.fixing.config_first import checked_first
from notgreen.model.fixes import Options, Preview, Refused
from notgreen.readings.probes import Outcome
from notgreen.systems.openclaw.install import load_install
from notgreen.systems.openclaw.units.config_check import require_valid
from notgreen.toolkit.setup.config_files import on_disk
from notgreen.toolkit.setup.last_run import keep_as_last_run
from tests.support import eventually
from tests.support.fix_runs import fix
from tests.support.in_process import scope_of
from tests.support.systemd import Manager
from tests.units.test_containers import container, engine  # noqa: F401
from tests.units.test_gateways import only_openclaw

pytestmark = pytest.mark.slow


def edit(gateway, **keys):
    settings = {"gateway": {"port": gateway.port, **keys}}
    gateway.home.write(".openclaw/openclaw.json", json.dumps(settings, indent=2))


@only_openclaw
@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"prot": 1}, "gateway.prot"),
        ({"bind": "lan", "auth": {"mode": "none"}}, "gateway.auth.mode"),
    ],
)
def test_it_is_refused_with_the_key_and_the_gateway_stays_up(gateway, keys, named):
    process = gateway.start()
    edit(gateway, **keys)
    status, result = fix(gateway.home, gateway.id, "restart")
    assert status == 3 and f"because of {named}" in result["summary"]
    assert process.poll() is None


@only_openclaw
def test_it_is_refused_when_the_config_that_ran_is_gone(gateway):
    edit(gateway, mode="local")
    process, scope = gateway.start(), scope_of(gateway.home)
    file = on_disk(scope, gateway.folder / "openclaw.json")
    keep_as_last_run(scope, file, [])
    edit(gateway)
    assert "because of gateway.mode" in fix(gateway.home, gateway.id, "restart")[1]["summary"]
    file.path.unlink()
    (gateway.folder / "agents").mkdir(exist_ok=True)
    with pytest.raises(Refused, match=r"openclaw\.json is gone"):
        require_valid(*load_install(scope, gateway.folder, ""))
    assert process.poll() is None


@pytest.mark.parametrize("gateway", ["hermes"], indirect=True)
def test_hermes_is_not_restarted_on_to_its_defaults(gateway):
    process = gateway.start()
    gateway.home.write(".hermes/config.yaml", "a: b\nc: [\n")
    status, result = fix(gateway.home, gateway.id, "restart")
    assert status == 3 and "near line 2" in result["summary"]
    assert process.poll() is None


@only_openclaw
def test_a_restart_that_loses_a_working_gateway_says_so(gateway):
    gateway.start()
    (gateway.folder / "broken").touch()
    _, result = fix(gateway.home, gateway.id, "restart")
    assert (result["effect"], result["command"]) == ("failed", "openclaw gateway run")
    assert result["summary"].count("This made things worse.") == 1


def test_a_container_that_mounts_the_config_is_guarded_and_a_backup_job_is_not(home, engine):  # noqa: F811
    path = home.write(".openclaw/openclaw.json", "{\n  a: 1\n  b: 2\n}")
    mounts = {"Mounts": [{"Source": str(path.parent)}]}
    looping = container("restarting", 900, started=2, ended=1, ExitCode=78) | mounts
    engine.containers |= {"openclaw": looping, "backup": looping}
    checked = home.check("--only", "units,setup")
    own, other = (checked.row(subject=name, state="crash-loop") for name in engine.containers)
    assert (own["cause"], other["cause"]) == ("setup/openclaw/openclaw.json", None)
    status, result = fix(home, own["id"], "restart")
    assert status == 3 and "near line 3" in result["summary"]
    assert not [request for request in engine.requests if request.startswith("POST")]
    assert home.run("fix", other["id"], "restart", "--dry-run").returncode == 0


@only_openclaw
@pytest.mark.rig("with-systemd")
def test_a_unit_of_any_name_is_guarded_and_its_failure_points_to_the_config(gateway):
    home, row = gateway.home, "units/systemd/user/bot.service"
    manager = Manager(home, config="agent_words = []")
    manager.start(bot=f"ExecStart={gateway.program.path} gateway run; Environment=HOME={home.path}")
    eventually(lambda: gateway.starts)
    edit(gateway, prot=1)
    status, result = fix(home, row, "restart")
    assert status == 3 and "because of gateway.prot" in result["summary"]
    assert int(manager.get("bot.service", "MainPID")) == gateway.starts[0][0]

    home.write(".openclaw/openclaw.json", "{,}")
    manager.ctl("restart", "bot.service")
    manager.wait("bot.service", "ActiveState", "failed".__eq__)
    failed = home.check("--only", "units,setup").row(id=row)
    assert failed["cause"] == "setup/openclaw/openclaw.json"
    assert failed["really"].startswith("openclaw.json is not valid JSON5 near line 1.")


def plain_restart(scope):
    plan = Preview(target="bot", steps=[], lock="bot", fingerprint="")
    return SimpleNamespace(preview=lambda options: plan)


@pytest.mark.parametrize(("state", "warned"), [("timed-out", True), ("absent", False)])
def test_the_preview_says_when_a_config_could_not_be_read_in_time(home, state, warned):
    scope, probe = scope_of(home), SimpleNamespace(panes=("setup",))
    source = SimpleNamespace(name="claw", state=state, scope=scope, probe=probe, outcome=Outcome())
    preview = checked_first(plain_restart, None, [source])(scope).preview(Options())
    assert ("Reading claw timed out." in " ".join(preview.could_lose)) == warned
