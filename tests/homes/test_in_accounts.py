"""Agents that other accounts run, on real accounts, units and processes."""

import json
import os
import signal
import time

import psutil
import pytest

from notgreen.demo.index_stores import ClaudeMemStore
from notgreen.demo.stage import Stage
from tests.index.conftest import StandInWorker
from tests.support import eventually
from tests.support.accounts import accounts, sh  # noqa: F401
from tests.units.conftest import Gateway
from tests.upstream.program import free_port

pytestmark = pytest.mark.rig("with-systemd")


@pytest.fixture
def add(accounts):  # noqa: F811
    return accounts.add


@pytest.fixture
def admin(add):
    admin = add("admin")
    admin.configure('[units]\nsettle = "300ms"')
    admin.take_home()
    return admin


def installed(user, name):
    """Where no PATH of ours leads, as with Nix."""
    gateway = Gateway(user, name)
    (user / "store").mkdir()
    gateway.program.path = gateway.program.path.rename(user / f"store/{name}")
    gateway.command = f"ExecStart={gateway.program.path} gateway run"
    user.take_home()
    return gateway


def by_hand(user, name, **variables):
    gateway = installed(user, name)
    env = {"PATH": f"{user / 'store'}:{os.defpath}", **variables}
    gateway.children.append(user.spawn(name, "gateway", "run", env=env))
    eventually(lambda: gateway.starts)
    return gateway


def agents_rows(checked):
    rows = checked["findings"]
    return {row["id"]: row["state"] for row in rows if row["system"] not in ("mounts", "systemd")}


def fix(admin, *arguments):
    done = admin.as_root("fix", *arguments, "--yes")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_each_closed_home_is_one_row_and_root_reads_them_all(add, admin):
    lingering, packaged, manual = add("claw"), add("nix"), add("ada")
    first, second = installed(lingering, "openclaw"), installed(packaged, "hermes")
    lingering.user_unit("openclaw-gateway", first.command)
    moved = second.folder.rename(packaged / "data")
    variables = packaged.write("variables", f"HERMES_HOME={moved}")
    packaged.system_unit("bot", second.command, f"EnvironmentFile={variables}")
    by_hand(manual, "hermes")
    eventually(lambda: first.starts and second.starts)

    checked = admin.check()
    places = ("openclaw@claw", "hermes@nix", "hermes@ada")
    assert agents_rows(checked) == {f"units/source/{place}": "unknown" for place in places}
    for row in checked.alarms(pane="units"):
        assert row["evidence"]["snippet"].startswith("sudo /") and "notgreen check" in row["really"]

    gateways = ("openclaw@claw", "hermes@nix-data/default", "hermes@ada/default")
    checked = admin.check_as_root()
    assert {checked.row(id=f"units/{each}/gateway")["state"] for each in gateways} == {"running"}
    assert not checked.alarms(pane="units")

    sh("systemctl --user stop bot")  # its unit alone now says where it is
    sh(f"rm -r {admin / '.local/state'}")
    assert admin.check_as_root().row(id=f"units/{gateways[1]}/gateway")["state"] == "down"
    fix(admin, f"units/{gateways[1]}/gateway", "restart")
    assert len(second.starts) == 2
    for user in (admin, lingering, packaged, manual):
        assert not user.strangers_files()


def test_a_folder_that_cannot_be_told_is_one_row_too(add, admin):
    user = add("nix", 0o755)
    gateway = installed(user, "hermes")
    variables = user.write("variables", f"HERMES_HOME={gateway.folder.rename(user / 'data')}")
    variables.chmod(0o600)
    user.system_unit("bot", gateway.command, f"EnvironmentFile={variables}")
    eventually(lambda: gateway.starts)
    row = admin.check().row(system="hermes")
    assert row["state"] == "unknown" and "To read it, run: sudo " in row["really"]


def test_a_loop_of_another_accounts_user_unit_is_seen_and_not_laid_on_ours(add, admin):
    user = add("claw")
    gateway, own = installed(user, "openclaw"), installed(admin, "openclaw")
    broken = user.write(".openclaw/broken", "")
    user.write(".config/systemd/user/music.service", "[Service]\nExecStart=/bin/false")
    user.user_unit("openclaw-gateway", gateway.command, "Restart=always", "RestartSec=500ms")
    user.systemctl("start", "music")
    unit = "units/systemd/user-claw/openclaw-gateway.service"

    checked = eventually(lambda: (seen := admin.check_as_root()).rows(state="crash-loop") and seen)
    assert [row["id"] for row in checked.rows(owner="user-claw")] == [unit]
    assert "--user -M claw@" in checked.row(id=unit)["evidence"]["command"]
    assert checked.row(id="units/openclaw@claw/gateway")["cause"] == unit
    assert checked.row(id=own.id)["state"] == "stopped"

    broken.unlink()
    eventually(lambda: gateway.starts)
    said = fix(admin, "units/openclaw@claw/gateway", "restart")
    assert "sudo systemctl --user -M claw@ restart openclaw-gateway.service" in said
    assert ["config", "validate", "--json"] in gateway.program.calls
    assert not user.strangers_files()


def test_root_writes_and_runs_only_as_the_owner_and_keeps_its_keys(add, admin):
    user = add("ada")
    user.write(".hermes/memories/MEMORY.md", "The bins go out on Tuesday.")
    gateway = by_hand(user, "hermes")
    user.take_home()
    admin.check_as_root()
    gateway.children[0].send_signal(signal.SIGKILL)
    gateway.children[0].wait()

    row = admin.check_as_root().row(id="units/hermes@ada/default/gateway")
    assert row["state"] == "down"
    typed = f"sudo -Hu ada {gateway.program.path} -p default gateway run"
    assert row["evidence"]["snippet"] == typed
    os.chown(gateway.folder, 0, user.uid)  # as a package may leave it
    gateway.folder.chmod(0o770)
    fix(admin, row["id"], "restart")
    pid, key = gateway.starts[-1]
    assert (psutil.Process(pid).uids().effective, key) == (user.uid, "None")
    assert user.strangers_files() == [gateway.folder]

    os.chown(gateway.folder, user.uid, user.uid)
    memory, shorter = (
        "budgets/hermes@ada/default/MEMORY.md",
        admin.write("new.md", "Bins: Tuesday."),
    )
    admin.take_home()
    fix(admin, memory, "compact", "--content", shorter)
    fix(admin, memory, "save", "--fact=The boiler is new.")
    saved = (gateway.folder / "memories/MEMORY.md").read_text()
    assert saved.startswith("Bins: Tuesday.") and "boiler is new" in saved
    assert not user.strangers_files() and not admin.strangers_files()


def test_another_accounts_worker_is_started_as_that_account_without_our_keys(add, admin):
    user = add("ada")
    user.write(".claude-mem/settings.json", {"CLAUDE_MEM_WORKER_PORT": str(free_port())})
    ClaudeMemStore(Stage(user.path, time.time())).store("docs", 3, age=60)
    worker = StandInWorker(user)
    user.take_home()

    fix(admin, "units/claude-mem@ada/worker", "restart")

    process = psutil.Process(json.loads((worker.data / "worker.pid").read_text())["pid"])
    assert process.uids().effective == user.uid and "API_KEY" not in process.environ()
    assert not user.strangers_files()


def test_an_ordinary_box_gets_no_row_and_a_copy_is_read_alone(add, admin):
    own, other = by_hand(admin, "openclaw"), add("bob")
    other.spawn("sh", "-c", "sleep 600; pgrep -f openclaw gateway")
    other.spawn("python3", "-c", "import time; time.sleep(600)", "hermes", "gateway", "status")
    other.user_unit("openclaw-backup", "ExecStart=/bin/sleep 600")
    other.system_unit("hermes-relayer", "ExecStart=/bin/sleep 600")
    without = {"NOTGREEN_WITHOUT": "cron,containers,accounts"}
    plain = agents_rows(admin.check(env=without))
    assert plain[own.id] == "running"
    for checked in (admin.check(), admin.check_as_root()):
        assert agents_rows(checked) == plain and checked["homes"] == [str(admin.path)]

    by_hand(add("ada"), "hermes")
    copy = admin / "copy"
    sh(f"mkdir {copy}; cp -a {own.folder} {copy}; chown {admin.uid} {copy}")
    root = type(admin)("root", 0, copy)
    for checked in (
        admin.check("--home", copy),
        admin.check(env={"HOME": str(copy)}),
        admin.check_as_root("--home", copy),
        root.check(),
    ):
        assert checked["homes"] == [str(copy)]
        assert not checked.rows(system="hermes") and not checked.rows(owner="user-bob")
        assert checked.row(id=own.id)["state"] != "running"
