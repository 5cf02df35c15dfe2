"""Memory and processes that pile up, with real processes."""

import os
import socket
import subprocess
import sys

import psutil
import pytest

from notgreen.config.units import Units
from notgreen.readings.units import Daemon
from notgreen.readings.usage import Usage
from notgreen.toolkit.units.leaks import most_copies
from tests.support import eventually
from tests.support.in_process import judged

NOW, MB, MINUTE = 1_800_000_000, 1_000_000, 60
NAMES = {"system": "agent", "owner": "", "subject": "gateway"}


def gateway_row(config="", past=None, **fields):
    daemon = Daemon(**NAMES, answer="answers", seen="it answers", says="running", **fields)
    return judged("units", [daemon], NOW, config, {(daemon.id, "memory_bytes"): past or []})[
        "gateway"
    ]


def with_memory(megabytes, step=5 * MINUTE, up_for=10**6, now=None):
    past = [(NOW - step * ago, mb * MB) for ago, mb in enumerate(reversed(megabytes))][::-1]
    used = (now or megabytes[-1]) * MB
    usage = Usage(started_at=NOW - up_for, at=NOW, cpu_seconds=0, cpu_percent=0, memory_bytes=used)
    return gateway_row(past=past, usage=usage)


RISING = list(range(500, 1900, 100))


@pytest.mark.parametrize(
    ("megabytes", "options", "state"),
    [
        (RISING, {}, "leaking"),
        (RISING, {"step": 300 * MINUTE}, "leaking"),
        ([mb + 900 * (n % 2) for n, mb in enumerate(RISING)], {}, "leaking"),
        (RISING, {"up_for": 20 * MINUTE}, "running"),
        ([300, 900, 1500] + [1600] * 11, {}, "running"),
        ([500, 2500] * 7, {}, "running"),
        (list(range(100, 380, 20)), {}, "running"),
    ],
    ids=["fast", "slow", "under-peaks", "restarted", "warmed-up", "busy", "small"],
)
def test_memory_leaks_when_its_lows_keep_rising(megabytes, options, state):
    assert with_memory(megabytes, **options).state == state


def test_the_history_is_given_memory_only_in_steps():
    assert with_memory([500], now=520).measures == {"memory_bytes": 500 * MB}
    assert with_memory([500], now=560).measures == {"memory_bytes": 560 * MB}


@pytest.fixture
def started():
    """The processes of one test, which are ended after it."""
    processes = []
    yield processes
    for process in processes:
        process.kill()


def test_copies_that_were_started_one_by_one_leak_and_a_pool_does_not(started):
    def start():
        started.append(psutil.Popen(["mcp-server-time", "300"], executable="/bin/sleep"))
        return started[-1].create_time()

    def state(spread):
        copies = most_copies(started, Units(leak_processes=4))
        return gateway_row(f'[units]\nleak_spread = "{spread}"', copies=copies)

    for _ in range(3):
        first = start()
    assert state("0s").state == "running"
    eventually(lambda: start() > first + 0.03)
    start(), start(), start()
    assert state("20ms").state == "leaking" and "copies of mcp-server-time" in state("20ms").really
    assert state("60s").state == "running"


LAUNCHER = """
import subprocess, sys
stdin = subprocess.PIPE if sys.argv[1] == "pipe" else subprocess.DEVNULL
quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "close_fds": False}
print(subprocess.Popen(sys.argv[2:], executable="/bin/sleep", stdin=stdin, **quiet).pid)
"""


def orphan(started, stdin, name, **options):
    """Its parent exits at once. `name` is its whole command line, as a process title is."""
    command = [sys.executable, "-c", LAUNCHER, stdin, name, "300"]
    started.append(psutil.Process(int(subprocess.check_output(command, **options))))
    return started[-1].pid


@pytest.mark.rig("with-systemd")
def test_an_mcp_server_whose_client_has_gone_is_leaking(home, started, monkeypatch):
    monkeypatch.setenv("NOTGREEN_WITHOUT", "systemd,cron,containers")
    started.append(psutil.Popen(["mcp-in-use", "300"], executable="sleep", stdin=subprocess.PIPE))
    orphan(started, "null", "mcp-run-with-nohup")
    orphan(started, "pipe", "mcp-of-another-home", env=os.environ | {"HOME": "/elsewhere"})
    with socket.create_server(("127.0.0.1", 0)) as port:
        orphan(started, "pipe", "mcp-over-http", pass_fds=[port.fileno()])
    assert not home.check("--only", "units").rows()

    pid = orphan(started, "pipe", "/opt/mcp-server-time")
    found = home.check("--only", "units").row(id="units/processes/orphans")
    assert (found["state"], found["evidence"]["snippet"]) == ("leaking", f"kill {pid}")
    assert found["really"].endswith(": mcp-server-time.")


@pytest.mark.rig("with-systemd")
def test_a_chroma_that_outlived_its_worker_is_one_alarm_on_the_workers_row(
    home, started, monkeypatch
):
    monkeypatch.setenv("NOTGREEN_WITHOUT", "systemd,cron,containers")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    home.write(".claude-mem/settings.json", {"CLAUDE_MEM_WORKER_PORT": port})
    home.write(".claude-mem/claude-mem.db", "")
    orphan(started, "null", "chroma-mcp --data-dir /elsewhere/chroma")
    assert not home.check("--only", "units").alarms()

    pid = orphan(started, "pipe", f"chroma-mcp --data-dir {home / '.claude-mem/chroma'}")
    (found,) = home.check("--only", "units").alarms()
    assert (found["id"], found["state"]) == ("units/claude-mem/worker", "leaking")
    assert found["evidence"]["snippet"] == f"kill {pid}"
