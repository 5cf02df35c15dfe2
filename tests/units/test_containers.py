"""Containers, on a stand-in that gives what Docker and Podman answered in `make test-box`."""

import copy
import json
import socketserver
import tempfile
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from notgreen.systems.containers.engine import Engine
from notgreen.systems.containers.units import log_lines
from notgreen.toolkit.units.gateways import container_behind
from tests.support.systemd import Manager

NEVER = "0001-01-01T00:00:00Z"
RECORDED = {
    path.stem: json.loads(path.read_text())
    for path in (Path(__file__).parent / "engines").glob("*.json")
}


def ago(seconds):
    return f"{datetime.fromtimestamp(time.time() - seconds, UTC):%Y-%m-%dT%H:%M:%S.%f}123Z"


def recorded(client, name):
    """The reply, as if given this moment. Only that for "steady" is recorded whole."""
    seen = copy.deepcopy(RECORDED[client]["containers"][name])
    state = seen["reply"]["State"]
    for field in ("StartedAt", "FinishedAt"):
        if state[field] != NEVER:
            state[field] = ago(seen["at"] - datetime.fromisoformat(state[field]).timestamp())
    whole = copy.deepcopy(RECORDED[client]["containers"]["steady"]["reply"]) | seen["reply"]
    del whole["Id"]
    return whole


def container(status="running", restarts=0, policy="always", started=9000, ended=None, **state):
    """A recorded one, changed into what would take hours to bring about."""
    found = recorded("docker", "steady") | {"RestartCount": restarts}
    times = {"StartedAt": ago(started), "FinishedAt": NEVER if ended is None else ago(ended)}
    found["State"] |= {"Status": status} | times | state
    found["HostConfig"]["RestartPolicy"]["Name"] = policy
    return found


def retried(restarts, most, **state):
    found = container("exited", restarts, "on-failure", ended=80, **state)
    found["HostConfig"]["RestartPolicy"]["MaximumRetryCount"] = most
    return found


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.server.requests.append(f"{self.command} {self.path}")
        known, (_, _, name, *action) = self.server.containers, self.path.split("?")[0].split("/")
        real = RECORDED[self.server.client]
        if name == "json":
            status, body = 200, [real["list"][0] | {"Id": n, "Names": [f"/{n}"]} for n in known]
        elif known.get(name) is None:
            status, body = 404, real["missing"]
        elif action == ["restart"]:
            known[name] = self.server.after_restart
            status, body = 204, b""
        elif action == ["logs"]:
            status, body = 200, real["log"].encode("latin-1")
        else:
            status, body = 200, {"Id": name} | known[name]
        encoded = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def engine(home, monkeypatch, request):
    client = getattr(request, "param", "docker")
    monkeypatch.setenv("NOTGREEN_WITHOUT", "systemd,cron")
    # A socket's path may be only about a hundred bytes long.
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/{client}.sock", Handler) as server,
    ):
        server.containers, server.requests, server.client = {}, [], client
        home.configure(
            f'[units]\nsettle = "300ms"\ncontainer_sockets = ["{server.server_address}"]'
        )
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("engine", ["docker", "podman"], indirect=True)
def test_what_a_real_engine_answered_is_read_right(home, engine):
    client = engine.client
    home.configure(f'[units]\nsettle = "60s"\ncontainer_sockets = ["{engine.server_address}"]')
    expected = {
        "steady": "running",
        "once-fell": "restarted",
        "sick": "down",
        "loop-running": "crash-loop",
        **dict.fromkeys(["gave-up", "out-of-memory"], "failed"),
        **dict.fromkeys(["one-off", "stopped", "paused"], "stopped"),
    }
    if client == "docker":
        expected |= {"loop-restarting": "crash-loop", "no-program": "failed"}
    else:
        expected |= {"loop-stopped": "crash-loop", "no-program": "stopped"}
    engine.containers = {name: recorded(client, name) for name in expected}

    rows = {row["subject"]: row for row in home.check("--only", "units").rows(system=client)}

    assert {name: row["state"] for name, row in rows.items()} == expected
    assert rows["sick"]["quote"] == "connection refused"
    # It died so soon that the engine dates its end before its start.
    assert rows["one-off"]["facts"]["exit"] == "exit status 1"


def test_each_container_gets_its_state_and_looking_changes_nothing(home, engine):
    home.configure(f'[units]\nsettle = "60s"\ncontainer_sockets = ["{engine.server_address}"]')
    sick = {"Status": "unhealthy", "Log": [{"ExitCode": 1, "Output": "connection refused\n"}]}
    expected = {
        "steady": (container(), "running"),
        "once-fell": (container(restarts=40, ended=9001), "restarted"),
        "backing-off": (container("restarting", 912, started=9, ended=8, ExitCode=1), "crash-loop"),
        "exits-0": (container("restarting", 912, started=9, ended=8), "crash-loop"),
        "caught-up": (container(restarts=12, started=0, ended=1), "crash-loop"),
        "sick": (container(Health=sick), "down"),
        "gave-up": (container("exited", 5, "on-failure", ended=80, ExitCode=1), "failed"),
        "port-taken": (container("exited", ended=80, ExitCode=128, Error="bind"), "failed"),
        "stopped": (container("exited", 3, "unless-stopped", ended=80, ExitCode=137), "stopped"),
        "one-off": (container("exited", policy="no", ended=80, ExitCode=1), "stopped"),
        "paused": (container("paused"), "stopped"),
        "podman-loop": (container("exited", 4000, started=2, ended=1, ExitCode=1), "crash-loop"),
        "loop-stopped": (container("exited", 4000, started=81, ended=80, ExitCode=1), "stopped"),
        "killed-5-times": (retried(5, 5, ExitCode=137), "failed"),
        "retries-left": (retried(1, 5, ExitCode=137), "stopped"),
        "warming-up": (container(started=3, Health={"Status": "starting"}), "starting"),
        "odd": (container("levitating"), "unknown"),
    }
    engine.containers = {name: reply for name, (reply, _) in expected.items()} | {"removed": None}

    checked = home.check("--only", "units")

    rows = {row["subject"]: row for row in checked.rows(system="docker")}
    assert {name: row["state"] for name, row in rows.items()} == {
        name: state for name, (_, state) in expected.items()
    }
    assert rows["backing-off"]["really"].endswith("(exit status 1): 912 restarts, 59 an hour.")
    assert rows["sick"]["quote"] == "connection refused"
    assert "hunter2" not in json.dumps(checked)
    assert all(request.startswith("GET ") for request in engine.requests)


def test_a_named_engine_that_does_not_answer_is_unknown(home, engine):
    home.configure(f'[units]\ncontainer_sockets = ["{engine.server_address}.gone"]')
    assert [row["state"] for row in home.check("--only", "units").alarms()] == ["unknown"]


def test_a_restart_is_judged_by_whether_the_container_stays_up(home, engine):
    looping = container("restarting", 9, started=2, ended=1.9, ExitCode=1)
    engine.containers, engine.after_restart = {"api": looping}, looping
    fix = ("fix", "units/docker/user/api", "restart", "--yes")
    assert home.run(*fix).returncode == 2
    engine.after_restart = container(started=0)
    assert home.run(*fix).returncode == 0
    assert engine.requests.count("POST /containers/api/restart") == 2


@pytest.mark.parametrize("engine", ["docker", "podman"], indirect=True)
def test_the_log_is_taken_out_of_its_frames(engine):
    engine.containers = {"api": container()}
    lines = log_lines(None, Engine(engine.server_address, "user"), "api")
    assert [line.partition("Z ")[2] for line in lines] == ["up", "crashed"] * 3
    assert all(line[:4].isdecimal() for line in lines)


@pytest.mark.parametrize(
    ("prefix", "name"),
    [("docker exec -u node claw", "claw"), ("sudo podman exec claw", "claw"), ("ssh nas", "")],
)
def test_a_command_prefix_names_its_container(prefix, name):
    assert container_behind(tuple(prefix.split())) == name


def test_a_containers_secrets_are_masked_and_its_name_is_not(home, engine):
    sick = {"Status": "unhealthy", "Log": [{"Output": "qdrant refused hunter2-hunter2"}]}
    engine.containers = {"db": container(Health=sick)}
    engine.containers["db"]["Config"]["Env"] = ["API_KEY=hunter2-hunter2", "DB_PASSWORD=qdrant"]
    engine.containers["db"]["Config"]["Image"] = "qdrant:1"
    assert home.check("--only", "units").row(subject="db")["quote"] == "qdrant refused [redacted]"


@pytest.mark.rig("with-systemd")
def test_a_container_is_measured_only_if_its_pid_is_in_its_own_group(home, engine):
    manager = Manager(home, config=f'container_sockets = ["{engine.server_address}"]')
    manager.start(docker_4f2a="ExecStart=/bin/sleep 600")
    manager.wait("docker-4f2a", "SubState", "running".__eq__)
    pid = int(manager.get("docker-4f2a", "MainPID"))
    engine.containers = {"4f2a": container(Pid=pid), "in-a-vm": container(Pid=pid)}
    checked = home.check("--only", "units")
    here, elsewhere = (checked.row(subject=name)["facts"] for name in engine.containers)
    assert here["memory_bytes"] > 0 and elsewhere["memory_bytes"] is None
    assert here["started_at"] and elsewhere["started_at"]
