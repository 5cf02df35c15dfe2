"""launchd's jobs in Units and Jobs, as a stand-in `launchctl` reports them."""

import plistlib
import time

import psutil
import pytest
from msgspec.structs import replace

from notgreen.access import launchctl
from notgreen.model.errors import Unreadable
from notgreen.readings.account import Account
from notgreen.systems.launchd import missed
from notgreen.systems.launchd.survey import unmatched
from notgreen.toolkit.launchd.plists import definitions
from tests.mac.conftest import DOMAIN
from tests.support.in_process import judged, scope_of, states_of

NIGHTLY = {"StartCalendarInterval": {"Hour": 3, "Minute": 0}}


def test_faults_are_found_beside_their_healthy_look_alikes(launchd, home, young):
    log = home.write("err.log", "listening\nError: port 80 is taken\n    at main.js:3\n")
    for label in ("loop", "up", "parked", "unloaded", "off"):
        launchd.define(label, KeepAlive=True, StandardErrorPath=str(log))
    launchd.define("ghost", ["/opt/gone/node"], KeepAlive=True, StandardErrorPath=str(log))
    launchd.define("done", KeepAlive={"SuccessfulExit": False})
    launchd.define("on-demand", WatchPaths=["/tmp"])
    launchd.define("once", RunAtLoad=True)
    launchd.define("updater", ["/Applications/X.app/Contents/MacOS/x"], RunAtLoad=True)
    launchd.stage("loop", "spawn scheduled", 5, 1)
    launchd.stage("up", "running", pid=young, domain=DOMAIN.replace("gui", "user"))
    launchd.stage("parked", runs=0)
    launchd.stage("ghost", "spawn scheduled", 9, "78: EX_CONFIG", job_state="spawn failed")
    launchd.stage("done", code=0)
    launchd.stage("on-demand", "running", 400, 0, pid=young)
    launchd.stage("once", last_terminating_signal="Segmentation fault: 11")
    launchd.stage("updater", code=1)
    home.write(".launchd/disabled", "off")
    rows = launchd.rows()
    assert states_of(rows) == {
        "loop": "crash-loop",
        "up": "running",
        "parked": "failed",
        "unloaded": "stopped",
        "off": "stopped",
        "ghost": "ghost",
        "done": "stopped",
        "on-demand": "running",
        "once": "failed",
    }
    assert rows["loop"].really == "It keeps crashing (exit status 1): 4 restarts, 360 an hour."
    assert (rows["loop"].quote, rows["ghost"].quote) == ("Error: port 80 is taken", "")
    assert rows["once"].really == "It failed (killed by SIGSEGV)."
    assert rows["unloaded"].really == "launchd has not loaded it."
    assert rows["up"].facts["memory_bytes"]
    assert not [row for row in rows.values() if "system" in repr(row).replace("system=", "")]


def test_a_restart_by_hand_is_no_loop_until_the_count_keeps_rising(launchd, young):
    launchd.define("api", KeepAlive=True)
    launchd.stage("api", "running", 5, 0, pid=young)
    config, now = '[units]\nslowest_loop = "15s"', psutil.Process(young).create_time() + 1
    assert launchd.rows(config=config, now=now)["api"].state == "restarted"
    past = {("units/launchd/user/api", "restarts"): [(now - 28, 2), (now - 14, 3)]}
    assert launchd.rows(config=config, now=now, past=past)["api"].state == "crash-loop"
    launchd.stage("api", "running", 5, 1, pid=young)
    assert launchd.rows(config=config, now=now)["api"].state == "crash-loop"


def test_a_daemon_that_must_run_is_down_with_the_command_that_loads_it(launchd, home):
    plist = home.write(
        "../Library/LaunchDaemons/db.plist",
        plistlib.dumps({"Label": "db", "Program": "/Library/db"}, fmt=plistlib.FMT_BINARY),
    )
    config = '[[unit]]\nname = "db"\nmust_run = true\n[[unit]]\nname = "typo"'
    row = launchd.rows(config=config, owner="system")["db"]
    assert row.state == "down"
    assert row.evidence.snippet.startswith(f"sudo launchctl bootstrap system {plist.resolve()}")
    assert states_of(judged("units", unmatched(scope_of(home, config)))) == {"typo": "failed"}


@pytest.mark.parametrize(
    "fields",
    [
        "",
        "\tstate = running\n\tpid = 7\n",
        "\tstate = running\n\truns = 1\n",
        "\tstate = dozing\n\truns = 1\n\tlast exit code = 0\n",
        "\tstate = not running\n\truns = 1\n\tlast exit code = fine\n",
        "\tstate = not running\n\truns = 1\n\tlast exit reason = OS_REASON_CODESIGNING\n",
    ],
)
def test_output_that_we_do_not_know_is_an_error(fields):
    with pytest.raises(Unreadable, match="unknown format"):
        launchctl.parse_status("system/a", f"system/a = {{\n{fields}}}\n")


def test_a_bad_plist_or_answer_is_unknown_and_hides_no_other(launchd, home):
    home.write("Library/LaunchAgents/cut.plist", "<?xml version='1.0'?><plist><dict><key>")
    home.write("Library/LaunchAgents/left-behind.plist", plistlib.dumps({}))
    launchd.define("typed", StartInterval="60")
    launchd.define("odd")
    launchd.define("fine")
    launchd.stage("odd", "dozing")
    assert states_of(launchd.rows()) == {
        "cut": "unknown",
        "typed": "unknown",
        "odd": "unknown",
        "fine": "stopped",
    }


def test_a_wrappers_file_of_variables_says_which_folder_it_serves(launchd, home):
    variables = home.write("a.env", "export APP_STATE_DIR='/srv/b c'\nexport TOKEN='x'\n")
    launchd.define("a", ["/bin/sh", "/wrapper.sh", str(variables), "app", "gateway"])
    (definition,) = definitions(scope := scope_of(home), "user")
    expected = {"HOME": str(home.path), "APP_STATE_DIR": "/srv/b c"}
    assert definition.starter(scope).variables == expected


def test_scheduled_jobs(launchd, home):
    for label in ("ok", "fails", "new", "unloaded", "off"):
        launchd.define(label, **NIGHTLY)
    launchd.define("moved", ["/bin/sh", "/gone/backup.sh"], StartInterval=3600)
    launchd.define("never", StartCalendarInterval={"Hour": 25})
    for label, runs, code in (("ok", 3, 0), ("fails", 3, 2), ("new", 0, None), ("moved", 1, 0)):
        launchd.stage(label, runs=runs, code=code)
    launchd.stage("never", runs=0)
    home.write(".launchd/disabled", "off")
    rows = launchd.rows("jobs")
    assert states_of(rows) == {
        "ok": "ok",
        "fails": "failing",
        "new": "unproven",
        "unloaded": "broken",
        "off": "disabled",
        "moved": "broken",
        "never": "unknown",
    }
    assert rows["ok"].facts["schedule"] == "every day at 03:00 (0 3 * * *)"
    assert rows["moved"].facts["schedule"] == "every hour"
    home.write(".launchd/logged-out", "")
    assert "nobody is logged in" in launchd.rows("jobs")["ok"].really


@pytest.mark.parametrize("schedule", [NIGHTLY, {"StartInterval": 3600}])
def test_a_run_is_missed_only_while_the_mac_is_awake(launchd, monkeypatch, schedule):
    class Clock:
        wall, awake = time.time() - 3 * 86400, 1000.0
        time, monotonic = lambda: Clock.wall, lambda: Clock.awake

    def after(asleep=0, awake=0):
        Clock.wall, Clock.awake = Clock.wall + asleep + awake, Clock.awake + awake
        return launchd.rows("jobs")["backup"].state

    monkeypatch.setattr(missed, "time", Clock)
    launchd.define("backup", **schedule)
    launchd.stage("backup", runs=3, code=0)
    assert [after(), after(asleep=2 * 86400), after(awake=3 * 3600)] == ["ok", "ok", "overdue"]
    launchd.stage("backup", runs=4, code=0)
    assert after() == "ok"


def test_another_accounts_agent_belongs_to_that_accounts_login(launchd, home):
    launchd.define("ai.openclaw.gateway")
    scope = replace(scope_of(home), owner=Account("claw", 777, 777, home.path))
    assert [each.domains for each in definitions(scope, "user")] == [["gui/777", "user/777"]]
