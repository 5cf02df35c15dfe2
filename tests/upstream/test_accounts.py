"""The real programs as service accounts, and claude-mem behind a stand-in engine."""

import json
import os

import pytest

from tests.homes.conftest import engine  # noqa: F401
from tests.support.accounts import accounts, sh  # noqa: F401
from tests.upstream.hermes import Hermes
from tests.upstream.install import ROOT
from tests.upstream.openclaw import OpenClaw
from tests.upstream.program import wait_for


def open_to_all(folder):
    """Inside the rig only. The programs may be installed under /root, and know their own paths."""
    if folder.is_relative_to("/root"):
        sh(
            f"mkdir /run/upstream; mount -n --bind {folder} /run/upstream;"
            f"mount -n -t tmpfs -o mode=755 none /root; mkdir -p {folder};"
            f"mount -n --bind /run/upstream {folder}"
        )


@pytest.mark.rig("with-systemd", NOTGREEN_UPSTREAM=str(ROOT))
@pytest.mark.parametrize("program", [OpenClaw, Hermes])
def test_a_service_accounts_agent_is_found_read_and_fixed(accounts, model_server, program):  # noqa: F811
    open_to_all(ROOT)
    admin, user = accounts.add("admin"), accounts.add("bot")
    admin.configure('[units]\nsettle = "2s"')
    admin.take_home()
    with program(user.path, model_server) as rig:
        name = rig.command[0]
        rig.env.pop("NODE_COMPILE_CACHE", None)
        path = rig.env["PATH"].split(":")[0]
        variables = [f"Environment={variable}={value}" for variable, value in rig.env.items()]
        user.user_unit(f"{name}-gateway", f"ExecStart={path}/{name} gateway run", *variables)
        gateway = f"units/{name}@bot/{'default/' * (program is Hermes)}gateway"
        wait_for(lambda: admin.check_as_root().rows(id=gateway, state="running"), "it", 400)
        assert [row["id"] for row in admin.check().rows(system=name)] == [
            f"units/source/{name}@bot"
        ]

        making = ["cron", "create", "0 3 * * *", "go", "--name", "ping"]
        if program is OpenClaw:
            making = ["cron", "add", "--cron", "0 3 * * *", "--message", "go", "--name", "ping"]
            making.append("--no-deliver")
        made = user.shell(name, *making, env=rig.env)
        assert made.returncode == 0, made.stderr
        job = admin.check_as_root().row(pane="jobs", subject="ping")
        for arguments in ((job["id"], "run"), (gateway, "restart")):
            done = admin.as_root("fix", *arguments, "--yes")
            assert done.returncode == 0 and "could not be asked" not in done.stdout, done.stdout
        assert model_server.chats
        assert not admin.check_as_root().alarms(system=name)
        assert not user.strangers_files() and not admin.strangers_files()


def test_claude_mem_is_restarted_through_its_containers_engine(home, engine, claude_mem):  # noqa: F811
    claude_mem.wait_indexed(claude_mem.save("The bins go out on Tuesday."))
    engine.run("dev", "claude-mem", "/keep-worker-service-up", {"/home/node": claude_mem.home})
    # The stand-in runs a command with the variables that it was given itself.
    env = claude_mem.env | {
        "XDG_CONFIG_HOME": str(home / ".config"),
        "NOTGREEN_WITHOUT": os.environ["NOTGREEN_WITHOUT"],
        "PATH": f"{home / '.local/bin'}:{claude_mem.env['PATH']}",
    }
    pid_file = claude_mem.state_dir / "worker.pid"
    before = json.loads(pid_file.read_text())["pid"]

    done = home.run("fix", "units/claude-mem/worker", "restart", "--yes", env=env)

    assert done.returncode == 0 and "Start the worker in dev" in done.stdout, done.stdout
    assert json.loads(pid_file.read_text())["pid"] != before
