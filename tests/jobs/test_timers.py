"""Timers under a real systemd: "triggered" is not "ran"."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import eventually, need
from tests.support.systemd import Manager, both_backends, by_name, states

pytestmark = pytest.mark.rig("with-systemd")
SOON = "OnActiveSec=10ms; OnCalendar=2099-01-01; AccuracySec=10ms"
WORKS = "Type=oneshot; ExecStart=/bin/true"


def fired(manager, *names):
    for name in names:
        manager.wait(name, "ConditionTimestampMonotonic", lambda at: at != "0")
    eventually(lambda: not manager.ctl("list-jobs", "--no-legend"))
    subprocess.run(["journalctl", "--sync"], check=True)


@both_backends
def test_every_kind_of_timer_gets_its_state(home, backend):
    manager = Manager(home, backend, '[[job]]\nname = "no-output.timer"\nwrites = "~/report.md"')
    gate = home.write("gate", "")
    triggered = {
        "healthy": WORKS,
        "no-output": WORKS,
        "fails": "Type=oneshot; ExecStart=/bin/false",
        "condition": f"{WORKS}; [Unit]; ConditionPathExists=/gone",
        "exec-condition": f"{WORKS}; ExecCondition=/bin/false",
        "ran-once": f"{WORKS}; [Unit]; ConditionPathExists={gate}",
        "no-program": "Type=oneshot; ExecStart=-/gone/sync",
        "stays-active": f"{WORKS}; RemainAfterExit=yes",
    }
    waiting = {
        "not-due": "OnCalendar=2099-01-01",
        "far-zone": "OnCalendar=2099-03-29 02:30 Pacific/Auckland",
        "no-first-run": "OnUnitActiveSec=1h",
        "past-date": "OnCalendar=2001-01-01",
        "stamped": "OnCalendar=2099-01-01; Persistent=true",
    }
    others = dict.fromkeys([*waiting, "never-started", "only-enabled"], WORKS)
    manager.write("service", **triggered, **others)
    installed = "OnCalendar=daily; [Install]; WantedBy=timers.target"
    manager.write("timer", never_started="OnCalendar=daily", only_enabled=installed)
    manager.ctl("enable", "only-enabled.timer")
    manager.start("timer", no_service="OnCalendar=daily")
    manager.start("timer", **dict.fromkeys(triggered, SOON), **waiting)
    fired(manager, *triggered)
    manager.ctl("restart", "stamped.timer")
    gate.unlink()
    manager.ctl("start", "ran-once")
    fired(manager)

    checked = home.check("--only", "jobs,units")
    rows = by_name(checked, "jobs")
    assert states(rows) == {
        "healthy": "ok",
        "no-output": "hollow",
        "fails": "failing",
        **dict.fromkeys(["condition", "exec-condition"], "never-ran"),
        "ran-once": "skipping",
        **dict.fromkeys(["not-due", "far-zone"], "not-due"),
        **dict.fromkeys(["no-first-run", "past-date", "no-service"], "broken"),
        **dict.fromkeys(["only-enabled", "stays-active", "no-program"], "broken"),
        "stamped": "unproven",
        "never-started": "disabled",
    }
    counts = {
        name: [rows[name]["facts"][fact] for fact in ("executed", "skip_streak", "error_streak")]
        for name in ("healthy", "fails", "condition", "ran-once")
    }
    assert counts == {
        "healthy": [1, 0, 0],
        "fails": [1, 0, 1],
        "condition": [0, 1, 0],
        "ran-once": [1, 1, 0],
    }
    assert "ConditionPathExists" in rows["condition"]["really"]
    assert rows["fails"]["cause"] == checked.row(subject="fails.service")["id"]


def test_a_hung_run_that_holds_up_a_frequent_timer_is_overdue(home):
    manager = Manager(home, config='[jobs]\ngrace = "1s"\nstuck_after = "1s"')
    hangs = "Type=oneshot; ExecStart=/bin/sleep 600"
    often = f"{SOON}; OnCalendar=*:*:0/2"
    timers = {"clock": often, "interval": f"{SOON}; OnUnitActiveSec=1s", "rare": SOON}
    manager.write("service", **dict.fromkeys(timers, hangs))
    manager.write("service", daemon="ExecStart=/bin/sleep 600; Restart=always")
    manager.start("timer", **timers, daemon=often)
    manager.start("timer", daily="OnCalendar=Mon..Fri 3:00", fifth="OnCalendar=*:0/5")
    expected = {"clock": "overdue", "interval": "overdue", "rare": "unproven", "daemon": "unproven"}

    def rows():
        return by_name(home.check("--only", "jobs"), "jobs")

    eventually(lambda: expected.items() <= states(rows()).items(), 60)
    words = {name: row["facts"]["schedule"] for name, row in rows().items()}
    assert (words["daily"], words["fifth"]) == ("every Mon to Fri at 03:00", "every 5 minutes")


def test_a_slow_journal_is_asked_first_where_it_decides_the_state(home):
    manager, gate = Manager(home), home.write("gate", "")
    gated = f"{WORKS}; [Unit]; ConditionPathExists={gate}"
    manager.write("service", aa=WORKS, ran_once=gated, zz=WORKS)
    manager.start("timer", aa=SOON, ran_once=SOON, zz=SOON)
    fired(manager, "aa", "ran-once", "zz")
    gate.unlink()
    manager.ctl("start", "ran-once")
    fired(manager)
    real = shutil.which("journalctl")
    slow = f'#!/bin/sh\ncase "$*" in *ran-once*) exec {real} "$@";; esac; exec sleep 30'
    (wrapper := home.write("bin/journalctl", slow)).chmod(0o755)

    checked = home.check("--only", "jobs", env={"PATH": f"{wrapper.parent}:{os.environ['PATH']}"})
    assert states(by_name(checked, "jobs")) == {"aa": "ok", "ran-once": "skipping", "zz": "ok"}


@both_backends
def test_the_distributions_own_timers_raise_no_alarm(home, backend):
    stock = Path("/usr/lib/systemd/system")
    timers = [path for path in stock.glob("*.timer") if "@" not in path.name]
    need(timers, "needs a distribution's timers")
    manager = Manager(home, backend)
    for timer in timers:
        # Their real work is swapped out, and a condition keeps even that from running.
        service = timer.with_suffix(".service")
        for unit in (timer, service):
            (manager.folder / unit.name).symlink_to(unit)
        (manager.folder / f"{service.name}.d").mkdir()
        harmless = "[Service]\nExecStartPre=\nExecStartPost=\nExecStart=\nExecStart=/bin/true\n"
        unmet = "[Unit]\nConditionPathExists=/gone\n"
        (manager.folder / f"{service.name}.d/test.conf").write_text(harmless + unmet)
    manager.ctl("daemon-reload")
    manager.ctl("start", *(timer.name for timer in timers))
    manager.ctl("start", *(timer.stem for timer in timers[::2]))

    checked = home.check("--only", "jobs")
    assert not checked.alarms()
    assert "resting" in states(by_name(checked, "jobs")).values()


def test_run_proves_a_repaired_job_and_has_no_effect_on_a_skipped_one(home):
    manager = Manager(home)
    script = home.write("job.sh", "exit 1")
    skipped = f"{WORKS}; [Unit]; ConditionPathExists=/gone"
    manager.write("service", report=f"Type=oneshot; ExecStart=/bin/sh {script}", skipped=skipped)
    manager.start("timer", report=SOON, skipped=SOON)
    fired(manager, "report", "skipped")

    def run(name):
        return home.run("fix", f"jobs/systemd/user/{name}.timer", "run", "--yes").returncode

    assert (run("report"), run("skipped")) == (2, 2)
    script.write_text(f"touch {home / 'done'}")
    assert run("report") == 0
    assert (home / "done").exists()
