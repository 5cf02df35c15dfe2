"""With no config, agents are found in containers and in a service account."""

import pytest

from tests.box import container_images
from tests.box.container_images import HERMES, OPENCLAW
from tests.box.image import HERE
from tests.box.machine import until

OPENCLAWS_HOME = (
    "--env HOME=/home/node --env OPENCLAW_HOME=/home/node"
    " --env OPENCLAW_STATE_DIR=/home/node/.openclaw"
    " --volume ~/.openclaw:/home/node/.openclaw"
    " --volume ~/.openclaw/workspace:/home/node/.openclaw/workspace"
)
UNIT = """\
[Service]
ExecStart=/usr/local/bin/openclaw gateway
[Install]
WantedBy=default.target
"""


def gateway(checked, system):
    return checked.row(subject=f"{system} gateway")


def started_at(box, client, name):
    return box.demo.run(f"{client} inspect --format '{{{{.State.StartedAt}}}}' {name}")


@pytest.mark.parametrize(("client", "options"), [("docker", ""), ("podman", "--userns keep-id")])
def test_openclaw_in_a_container_is_found_and_restarted(box, load, captured, client, options):
    """Podman has no socket here, as on most boxes that use it."""
    demo = box.demo
    captured(demo, "openclaw-2026.9.6", ".openclaw")
    load(client, container_images.openclaw())
    run = f"{client} run --detach {options} {OPENCLAWS_HOME}"
    command = "node dist/index.js gateway --bind lan --port 18789"
    served = "--restart unless-stopped --publish 127.0.0.1:28789:18789"
    demo.run(f"{run} --name openclaw-gateway {served} {OPENCLAW} {command}")
    beside = "--network container:openclaw-gateway"
    demo.run(f"{run} --name openclaw-cli {beside} {OPENCLAW} sleep 9999999")
    until(lambda: demo.attempt("busybox wget -qO- 127.0.0.1:28789/healthz").stdout)
    assert gateway(demo.check("units"), "openclaw")["state"] == "running"

    # A silent gateway in so young a container would be given time to start.
    demo.write(".config/notgreen/config.toml", '[units]\ngateway_start = "15s"')
    box.root.run("pkill --signal STOP --full '^busybox httpd'")
    before = started_at(box, client, "openclaw-gateway")
    row = gateway(demo.check("units"), "openclaw")
    assert row["verdict"] == "fail"
    assert demo.notgreen("fix", row["id"], "restart", "--yes").returncode == 0
    assert started_at(box, client, "openclaw-gateway") != before


def test_hermes_looping_under_s6_is_found_and_restarted_inside(box, load, captured):
    demo = box.demo
    captured(demo, "hermes-0.19.0", ".hermes")
    load("docker", container_images.hermes())
    demo.run(
        "cd .hermes; : > gateway-starts.log; touch crash;"
        " docker run --detach --name hermes --restart unless-stopped --network host"
        f" --env HERMES_UID=1000 --env HERMES_GID=1000 --volume ~/.hermes:/opt/data {HERMES}"
    )
    until(lambda: int(demo.run("wc -l < .hermes/gateway-starts.log")) >= 5)
    before = started_at(box, "docker", "hermes")

    checked = demo.check("units")
    assert checked.row(system="docker", subject="hermes")["state"] == "running"
    row = gateway(checked, "hermes")
    assert row["state"] == "crash-loop"

    demo.run("rm .hermes/crash")
    assert demo.notgreen("fix", row["id"], "restart", "--yes").returncode == 0
    assert started_at(box, "docker", "hermes") == before


def test_a_service_accounts_agent_is_found_and_restarted(box, captured, afterwards):
    account, root = box.openclaw, box.root
    afterwards(root, "loginctl disable-linger openclaw; loginctl terminate-user openclaw")
    captured(account, "openclaw-2026.9.6", ".openclaw")
    afterwards(account, "systemctl --user disable --now openclaw-gateway; rm -r .config/systemd")
    root.write("/usr/local/bin/openclaw", (HERE / "stand_ins/openclaw").read_text())
    root.run("chmod +x /usr/local/bin/openclaw; loginctl enable-linger openclaw")
    account.write(".config/systemd/user/openclaw-gateway.service", UNIT)
    account.run("systemctl --user enable --now openclaw-gateway")
    until(lambda: root.attempt("busybox wget -qO- 127.0.0.1:28100/healthz").stdout)

    [closed] = box.demo.check().alarms()
    assert closed["verdict"] == "unknown" and "openclaw" in closed["really"]
    assert "sudo /opt/notgreen/bin/notgreen check" in str(closed)

    checked = root.check()
    assert gateway(checked, "openclaw")["state"] == "running"
    assert checked.rows(pane="sessions", system="openclaw")

    def restart(systemctl):
        pid = f"{systemctl} show --value -p MainPID openclaw-gateway"
        before, row = root.run(pid), gateway(checked, "openclaw")["id"]
        assert root.notgreen("fix", row, "restart", "--yes").returncode == 0
        assert root.run(pid) != before
        assert root.run(f"ps -o user= -p $({pid})") == "openclaw"

    restart("systemctl --user -M openclaw@")

    # The same account's gateway as a system unit, as on NixOS.
    root.run("systemctl --user -M openclaw@ disable --now openclaw-gateway")
    path = "/etc/systemd/system/openclaw-gateway.service"
    afterwards(root, f"systemctl stop openclaw-gateway; rm {path}")
    root.write(path, UNIT.replace("[Install]", "User=openclaw\n[Install]"))
    root.run("systemctl start openclaw-gateway")
    until(lambda: root.attempt("busybox wget -qO- 127.0.0.1:28100/healthz").stdout)
    restart("systemctl")
    assert root.run("find /home/openclaw ! -user openclaw") == ""
