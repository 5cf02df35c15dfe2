"""Agents in containers, found with no `[[home]]`."""

import json
import os
import time

import pytest

from notgreen.systems.containers.podman_command import PodmanCommand
from notgreen.systems.containers.units import read_containers
from tests.homes.conftest import CLIENT, iso
from tests.index.conftest import install_worker, mem, stage, worker  # noqa: F401
from tests.support import Home
from tests.support.in_process import scope_of
from tests.support.stand_ins import http_server, program

pytestmark = pytest.mark.slow

INSIDE = "/home/node/.openclaw"
BUN = """
    if args[0] != "-e":
        import runpy
        sys.exit(runpy.run_path(args[0], run_name="__main__") and 0)
    from urllib.request import Request, urlopen
    url, method = args[1].split('"')[1:4:2]
    try:
        print(200, urlopen(Request(url, method=method)).read().decode(), sep=os.linesep)
    except OSError:
        sys.exit(7)
"""


@pytest.fixture
def gateway():
    with http_server({"/healthz": {"ok": True}}) as server:
        yield server


@pytest.fixture
def srv(tmp_path):
    return Home(tmp_path / "srv")


def openclaw_state(home, name, **more):
    settings = {"agents": {"defaults": {"workspace": f"{INSIDE}/workspace"}}, **more}
    return home.write(f"{name}/openclaw.json", settings).parent


def hermes_home(home, name, starts=(9000,), beat=5, says="running"):
    home.write(f"{name}/gateway_state.json", {"pid": 2**22, "gateway_state": says})
    home.write(f"{name}/state/gateway.heartbeat", {"updated_at": iso(beat)})
    home.write(f"{name}/gateway-starts.log", "\n".join(str(time.time() - ago) for ago in starts))
    return home.write(f"{name}/config.yaml", "").parent


def gateways(checked):
    return {row["id"]: row["state"] for row in checked.rows() if row["id"].endswith("/gateway")}


def test_the_users_own_home_keeps_its_ids_and_is_read_as_its_container_sees_it(
    home, engine, gateway, srv
):
    state = openclaw_state(home, ".openclaw")
    notes = srv.write("notes/MEMORY.md", "The bins go out on Tuesday.\n" * 2000)
    engine.openclaw("cli", state, command="")
    home.write(".openclaw-auth-profile-secrets/key", "named like a profile")
    engine.openclaw("claw", state, gateway.port, notes.parent)

    checked = home.check()

    assert gateways(checked) == {"units/openclaw/gateway": "running"}
    row = checked.row(id="units/openclaw/gateway")
    assert row["facts"]["run_by"] == "units/docker/user/claw"
    assert checked.row(pane="budgets", subject="MEMORY.md")["verdict"] in ("warn", "fail")
    assert checked["homes"] == [str(home.path)]
    # Its container is asked for even where Units is not.
    assert home.check("--only", "budgets").rows(subject="MEMORY.md")
    assert str(notes) in home.run("why", "bins go out", "--json").stdout


def test_each_folder_is_shown_once_whoever_shares_or_names_it(home, engine, gateway, srv):
    for name in ("shared", "named", "copied"):
        openclaw_state(srv, name)
    (srv / "link").symlink_to(srv / "shared")
    engine.openclaw("a-cli", srv / "link", command="")
    engine.openclaw("shop", srv / "shared", gateway.port)
    engine.openclaw("old-shop", srv / "shared", status="exited")
    engine.openclaw("b", srv / "named", gateway.port)
    engine.openclaw("c", openclaw_state(home, ".openclaw-work"), gateway.port)
    engine.run("backup", "restic", "restic backup /data", {"/root/.openclaw": srv / "copied"})
    engine.run("openclaw-sbx", "openclaw-sandbox", "sleep infinity", {"/workspace": srv / "copied"})
    engine.hermes("hermes", hermes_home(srv, "ada"))
    engine.hermes("a-dashboard", srv / "ada", "dashboard")
    engine.configure(f'[[home]]\npath = "{srv / "named"}"\nname = "mine"')

    checked = home.check("--only", "units")

    assert gateways(checked) == {
        "units/openclaw@shop/gateway": "running",
        "units/openclaw@mine/gateway": "running",
        "units/openclaw@work/gateway": "running",
        "units/hermes@hermes/default/gateway": "running",
    }
    assert not checked.alarms()
    assert str(srv / "ada") in checked["homes"]


def test_a_copy_or_saved_files_find_nothing_on_the_box(home, engine, gateway, srv):
    engine.openclaw("shop", openclaw_state(srv, "shop"), gateway.port)
    (srv / "copy").mkdir()
    for flags in (("--home", srv / "copy"), ("--now", "2026-12-25T02:54:39Z")):
        assert not [row for row in home.check(*flags).rows() if row.get("place")]
    assert not gateway.requests


def test_a_gateway_is_judged_by_its_port_only_where_that_leads_to_it(home, engine, gateway, srv):
    needed = {"channels": {"irc": {}}}
    engine.openclaw("closed", openclaw_state(srv, "closed"))
    engine.openclaw("shy", openclaw_state(srv, "shy"), 1, command="gateway --bind loopback")
    engine.openclaw("mute", openclaw_state(srv, "mute"), 1)
    engine.openclaw("off", openclaw_state(srv, "off", **needed), gateway.port, status="exited")
    on_ours = f"gateway --bind loopback --port {gateway.port}"
    engine.openclaw("ours", openclaw_state(srv, "ours"), command=on_ours, NetworkMode="host")

    states = gateways(home.check("--only", "units"))

    assert {id.split("@")[1].split("/")[0]: state for id, state in states.items()} == {
        "closed": "unwatched",
        "shy": "unwatched",
        "mute": "down",
        "off": "down",
        "ours": "running",
    }


def test_a_loop_under_s6_is_seen_while_the_container_stays_up(home, engine, srv):
    expected = {
        "at-once": ({"starts": (50, 40, 30, 20, 10), "beat": 9000}, "crash-loop"),
        "beats-between": ({"starts": (280, 220, 160, 100, 40)}, "crash-loop"),
        "recovered": ({"starts": (340, 330, 320, 310, 300)}, "running"),
        "restarted-once": ({"starts": (9000, 3), "beat": 20}, "starting"),
        "hung": ({"beat": 900}, "down"),
        "steady": ({}, "running"),
    }
    for name, (files, _) in expected.items():
        engine.hermes(name, hermes_home(srv, name, **files))
    srv.write("steady/profiles/spare/config.yaml", "")

    checked = home.check("--only", "units")

    assert gateways(checked) == {
        f"units/hermes@{name}/default/gateway": state for name, (_, state) in expected.items()
    } | {"units/hermes@steady/spare/gateway": "stopped"}
    assert not checked.alarms(system="docker")
    assert checked.row(id="units/hermes@at-once/default/gateway")["really"] == (
        "It keeps crashing: 5 starts in the last 10 min. Its container, at-once, stays up."
    )


def test_a_model_server_is_asked_where_this_box_reaches_it(home, engine, srv):
    with http_server({"/v1/models": {"data": [{"id": "m"}]}}) as server:
        urls = {
            "host": f"http://host.docker.internal:{server.port}/v1",
            "peer": "http://llm:8080/v1",
            "inner": f"http://127.0.0.1:{server.port}/v1",
        }
        for name, url in urls.items():
            config = f"model: {{default: m, provider: custom, base_url: '{url}'}}"
            engine.hermes(name, srv.write(f"{name}/config.yaml", config).parent)
        published = {"8080/tcp": [{"HostIp": "127.0.0.1", "HostPort": str(server.port)}]}
        engine.run("llm", "llama", "serve", {}, PortBindings=published)
        network = {"NetworkSettings": {"Networks": {"ai": {}}}}
        engine.file.write_text(json.dumps({n: c | network for n, c in engine.containers.items()}))

        checked = home.check("--only", "models")

    asked = {each["name"].split("/")[0] for each in checked["sources"] if "/list-" in each["name"]}
    assert asked == {"hermes@host", "hermes@peer"}
    assert not checked.alarms()
    assert "inside the container" in checked.row(pane="models", place="inner")["really"]


def test_a_restart_checks_the_config_inside_and_restarts_the_container(home, engine, gateway):
    state = openclaw_state(home, ".openclaw")
    engine.openclaw("claw", state, gateway.port)
    node = program(
        home,
        "node",
        """
        broken = "prot" in Path(os.environ["OPENCLAW_CONFIG_PATH"]).read_text()
        print(json.dumps({"valid": not broken, "issues": [{"path": "prot", "message": "odd"}]}))
        """,
    )
    fix = ("fix", "units/openclaw/gateway", "restart", "--yes")

    done = home.run(*fix)
    assert done.returncode == 0, done.stdout + done.stderr
    assert node.calls[0] == ["dist/index.js", "config", "validate", "--json"]
    as_owner = ["exec", "-u", f"{os.getuid()}:{os.getgid()}", "claw", "env"]
    aimed = ["--host", f"unix://{engine.socket}", *as_owner, f"OPENCLAW_STATE_DIR={INSIDE}"]
    assert aimed in [call[: len(aimed)] for call in engine.client.calls]

    openclaw_state(home, ".openclaw", prot=1)
    assert home.run(*fix).returncode != 0
    assert [call[2:] for call in engine.client.calls].count(["restart", "claw"]) == 1


def test_restarting_a_gateway_that_cannot_be_asked_warns_of_its_turns(home, engine):
    engine.openclaw("claw", openclaw_state(home, ".openclaw"), 1)
    program(home, "node", "print(json.dumps({'valid': True}))")
    done = home.run("fix", "units/openclaw/gateway", "restart", "--dry-run")
    assert "the turns and jobs" in done.stdout


def test_under_s6_only_that_profiles_gateway_is_restarted(home, engine):
    engine.hermes("hermes", hermes_home(home, ".hermes"))
    hermes_home(home, ".hermes/profiles/ada")
    home.write("pid", "7")
    program(home, "s6-svstat", "print(f\"up (pid {(Path.home() / 'pid').read_text()}) 9 seconds\")")
    hermes = program(home, "hermes", "'restart' in args and (Path.home() / 'pid').write_text('8')")

    done = home.run("fix", "units/hermes/ada/gateway", "restart", "--yes")

    assert done.returncode == 0, done.stdout + done.stderr
    assert hermes.calls[-1] == ["-p", "ada", "gateway", "restart"]
    assert ["restart", "hermes"] not in [call[2:] for call in engine.client.calls]


def test_a_job_runs_in_the_container_that_has_its_folder(home, engine, srv):
    job = {"id": "j1", "name": "digest", "schedule": {"kind": "interval", "minutes": 60}}
    job["next_run_at"] = iso(-600)
    for name in ("ada", "bob"):
        srv.write(f"{name}/cron/jobs.json", {"jobs": [job]})
        engine.hermes(name, hermes_home(srv, name))
    program(home, "hermes", "(Path(os.environ['HERMES_HOME']) / 'ran').write_text(str(args))")

    row = home.check("--only", "jobs").row(place="bob")
    done = home.run("fix", row["id"], "run", "--yes")

    assert "docker exec bob hermes -p default cron run j1" in done.stdout
    assert "j1" in (srv / "bob/ran").read_text() and not (srv / "ada/ran").exists()


def test_claude_mems_worker_is_asked_stopped_and_started_inside(home, engine, mem, worker):  # noqa: F811
    program(home, "bun", BUN)
    engine.run("other", "claude-mem", "sleep infinity", {"/work": home.path})
    engine.run("dev", "claude-mem", "sleep infinity", {"/home/node": home.path})
    first = worker.start()
    assert home.check("--only", "units").row(id="units/claude-mem/worker")["state"] == "running"

    done = home.run("fix", "index/claude-mem/billing/observations", "rebootstrap", "--yes")

    assert done.returncode == 0, done.stdout + done.stderr
    assert worker.process.pid != first.pid
    inside = [call[2:] for call in engine.client.calls]
    as_owner = ["exec", "-u", f"{os.getuid()}:{os.getgid()}", "dev"]
    assert [call[:4] for call in inside if call[-1] == "start"] == [as_owner]
    assert [call[:4] for call in inside if "/shutdown" in call[-1]] == [as_owner]


def test_podman_without_a_socket_is_asked_through_its_command(home, engine):
    program(home, "podman", CLIENT)
    engine.openclaw("openclaw", openclaw_state(home, ".openclaw"), 18789)
    outcome = read_containers(scope_of(home), PodmanCommand("podman", "user"))
    assert [reading.id for reading in outcome.readings] == ["units/podman/user/openclaw"]
    assert outcome.homes[0].enclosure.exec_prefix() == ("podman", "exec", "openclaw")


def test_with_home_pointing_elsewhere_an_engine_that_is_not_named_adds_no_home(home, engine, srv):
    program(home, "podman", CLIENT)
    engine.openclaw("shop", openclaw_state(srv, "shop"))
    assert not read_containers(scope_of(home), PodmanCommand("podman", "user")).homes
