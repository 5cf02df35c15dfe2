"""Uptime, CPU and memory, of real processes."""

import sys
import time
from datetime import datetime

import pytest

from notgreen.readings.usage import Usage
from notgreen.systems.systemd.inventory import Inventory
from notgreen.toolkit.systemd.manager import find_manager
from notgreen.toolkit.systemd.systemctl import Systemctl
from notgreen.toolkit.units import usage
from tests.support import eventually
from tests.support.in_process import scope_of
from tests.support.live import plan_for, row, running, until
from tests.support.systemd import Manager, both_backends, by_name

HOLDS_60_MB = """
import pathlib, signal
held = b"x" * 60_000_000
signal.signal(signal.SIGUSR1, lambda *_: None)
pathlib.Path(__file__ + ".ready").touch()
signal.pause()
while True: pass
"""


def sample(at, cpu_seconds, memory=100_000_000, started_at=0):
    return Usage(
        started_at=started_at, at=at, cpu_seconds=cpu_seconds, cpu_percent=1.0, memory_bytes=memory
    )


def test_cpu_is_the_share_since_the_read_before_and_jitter_changes_nothing():
    first = sample(1000, 10)
    busy = sample(1030, 25, 150_000_000).after(first)
    assert (busy.cpu_percent, busy.memory_bytes) == (50, 150_000_000)
    quiet = sample(1030, 10.35, 100_900_000).after(first)
    assert (quiet.cpu_percent, quiet.memory_bytes) == (1, 100_000_000)
    restarted = sample(1030, 0.1, started_at=1020)
    assert restarted.after(first) == restarted


def test_the_files_that_a_group_has_read_are_not_its_memory(tmp_path, monkeypatch):
    (tmp_path / "api").mkdir()
    (tmp_path / "api/cpu.stat").write_text("usage_usec 2500000\nuser_usec 2000000\n")
    (tmp_path / "api/memory.stat").write_text("anon 700\nfile 9000\nfile_mapped 50\nanon_thp 9\n")
    monkeypatch.setattr(usage, "_ROOTS", [str(tmp_path)])
    found = usage.group_usage("/api", time.time() - 100)
    assert (found.memory_bytes, found.cpu_percent) == (750, 2.5)
    assert usage.group_usage("/gone", 0) is None


def test_a_gateway_has_its_uptime_cpu_and_memory_only_while_it_runs(gateway):
    assert gateway.row()["facts"]["memory_bytes"] is None
    gateway.start()
    found = gateway.row()
    assert abs(datetime.fromisoformat(found["facts"]["started_at"]).timestamp() - time.time()) < 99
    assert found["facts"]["memory_bytes"] > 1e6 and found["facts"]["cpu_percent"] >= 0


@pytest.mark.rig("with-systemd")
@both_backends
def test_a_services_memory_includes_its_children(home, backend):
    manager, script = Manager(home, backend), home.write("hold.py", HOLDS_60_MB)
    manager.write("service", at_rest="ExecStart=/bin/true")
    manager.start(
        big=f'ExecStart=/bin/sh -c "{sys.executable} {script} & wait"',
        small="ExecStart=/bin/sleep 600",
    )
    eventually((home / "hold.py.ready").exists)
    rows = by_name(home.check("--only", "units"), "units")
    big, small, at_rest = (rows[name]["facts"] for name in ("big", "small", "at-rest"))
    assert 0 < small["memory_bytes"] < 20e6 and 60e6 < big["memory_bytes"] < 120e6
    assert small["started_at"] and not at_rest["started_at"]
    assert list(rows["big"]["measures"]) == ["restarts"]


@pytest.mark.rig("with-systemd")
async def test_an_open_console_sees_a_service_get_busy(home):
    manager = Manager(home, "systemctl", 'every = "1s"')
    manager.start(api=f"ExecStart={sys.executable} {home.write('hold.py', HOLDS_60_MB)}")
    eventually((home / "hold.py.ready").exists)
    async with running(plan_for("--only", "units")) as box:
        await until(lambda: row(box, subject="api.service").facts["cpu_percent"] < 1)
        manager.ctl("kill", "--signal=USR1", "api")
        await until(lambda: row(box, subject="api.service").facts["cpu_percent"] > 3)
        manager.ctl("stop", "api")


@pytest.mark.rig("with-systemd")
def test_a_service_at_rest_is_not_measured_again_and_its_next_burst_is_not_averaged_away(
    home, monkeypatch
):
    manager = Manager(home, "systemctl")
    manager.start(api=f"ExecStart={sys.executable} {home.write('hold.py', HOLDS_60_MB)}")
    eventually((home / "hold.py.ready").exists)
    scope = scope_of(home, '[units]\nevery = "30s"')
    found = find_manager(scope, "user")
    inventory = Inventory(scope, found, Systemctl(found), 1)

    def after_half_a_minute():
        monkeypatch.setattr(time, "time", lambda clock=time.time: clock() + 30)
        inventory.survey()
        return next(r.usage for r in inventory.outcome("").readings if r.subject == "api.service")

    resting = [after_half_a_minute() for _ in range(15)]
    assert resting[-1].cpu_percent < 0.5 and resting[-1] is resting[-9]
    manager.ctl("kill", "--signal=USR1", "api")
    group = next(r.group for r in inventory.outcome("").readings if r.subject == "api.service")
    eventually(lambda: usage.group_cpu_seconds(group) > resting[-1].cpu_seconds + 0.6)
    assert after_half_a_minute().cpu_percent > 1.5
