"""Containers in every state, under Docker and under rootless Podman."""

import os
import shlex

import pytest

from tests.box import container_images
from tests.box.container_images import BUSYBOX
from tests.box.image import HERE
from tests.box.machine import until

SOCKETS = {"docker": "/run/docker.sock", "podman": "/run/user/1000/podman/podman.sock"}
FOREVER = "trap exit TERM; sleep 9999999 & wait"
CRASH = "echo up; sleep 0.1; echo crashed >&2; exit 1"
HEALTH = "--health-cmd 'echo connection refused; exit 1' --health-interval"
CONTAINERS = {
    "steady": ("--restart always --env KEY=hunter2-hunter2", FOREVER, "running"),
    "once-fell": ("--restart always", f"mkdir /fell && exit 1; {FOREVER}", "restarted"),
    "gave-up": ("--restart on-failure:2", CRASH, "failed"),
    "out-of-memory": ("--restart on-failure:1 --memory 8m", "exec tail /dev/zero", "failed"),
    "no-program": ("--restart always --entrypoint /gone", "", "failed"),
    "one-off": ("", "exit 1", "stopped"),
    "stopped": ("--restart unless-stopped", "exec sleep 9999999", "stopped"),
    "paused": ("", FOREVER, "stopped"),
    "sick": (f"{HEALTH} 10s --health-retries 1", FOREVER, "down"),
    "warming-up": (f"{HEALTH} 1h", FOREVER, "starting"),
    "loop": (
        "--restart always",
        f"test -e /tmp/repaired && {{ {FOREVER}; }}; sleep 2; {CRASH}",
        "crash-loop",
    ),
}


def record(box, client):
    if os.environ.get("NOTGREEN_RECORD"):
        script = (HERE / "ask_engine.py").read_bytes()
        answers = box.demo.run(f"python3 - {SOCKETS[client]}", script)
        (HERE.parent / f"units/engines/{client}.json").write_text(answers + "\n")


@pytest.mark.parametrize("client", SOCKETS)
def test_each_container_gets_its_state_and_a_loop_is_restarted(box, load, afterwards, client):
    demo = box.demo

    def value(name, field):
        return demo.run(f"{client} inspect --format '{{{{{field}}}}}' {name}")

    afterwards(demo, "systemctl --user stop podman.socket podman.service")
    load(client, container_images.busybox())
    afterwards(demo, f"{client} unpause paused")
    if client == "podman":
        demo.run("systemctl --user start podman.socket")
    for name, (options, script, _) in CONTAINERS.items():
        run = f"{client} run --detach --network none --name {name} {options} {BUSYBOX}"
        started = demo.attempt(f"{run} sh -c {shlex.quote(script)}")
        assert started.returncode == 0 or name == "no-program", started.stderr
    demo.run(f"{client} stop --time 0 stopped; {client} pause paused")
    until(lambda: value("sick", ".State.Health.Status") == "unhealthy")
    until(lambda: int(value("loop", ".RestartCount")) >= 3)
    record(box, client)

    checked = demo.check("units,jobs")
    states = {row["subject"]: row["state"] for row in checked.rows(system=client)}
    expected = {name: state for name, (_, _, state) in CONTAINERS.items()}
    if client == "podman":  # it keeps no record of a start that failed
        expected["no-program"] = "stopped"
    assert states == expected
    assert checked.alarms() == checked.alarms(system=client)

    demo.run(f"{client} kill sick")  # its health checks would slow the rest
    until(lambda: demo.attempt(f"{client} exec loop touch /tmp/repaired").returncode == 0)
    fixed = demo.notgreen("fix", checked.row(subject="loop")["id"], "restart", "--yes")
    assert fixed.returncode == 0
