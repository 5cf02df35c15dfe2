"""A loop, a poller, or restarts that are over."""

import pytest

from notgreen.readings.units import JournalExcerpt, Service
from notgreen.systems.systemd.units import read_service
from notgreen.toolkit.systemd import journal
from notgreen.toolkit.systemd.endings import cause_in
from notgreen.toolkit.systemd.manager import Manager
from notgreen.toolkit.systemd.show import parse_show
from tests.support.in_process import judged, scope_of

NOW = 1_800_000_000
NAMES = {"system": "systemd", "owner": "user", "subject": "api.service"}


def verdict(phase="up", up_for=0, journal=(), history=(), crashed=True, **fields):
    """`journal` and `history` hold (seconds ago, count of restarts)."""
    service = Service(**NAMES, phase=phase, says="active", started_at=NOW - up_for, **fields)
    logged = [(NOW - ago, count) for ago, count in journal]
    past = {(service.id, "restarts"): [(NOW - ago, count) for ago, count in history]}
    readings = [service, JournalExcerpt(**NAMES, restarts=logged, crashed=crashed)]
    return judged("units", readings, NOW, past=past)["api.service"]


def waiting(**fields):
    return verdict("waiting", **{"ran_for": 0.01, "clean_exit": False, "exit": "exit 1"} | fields)


def test_the_pace_of_a_loop_comes_from_its_wait():
    finding = waiting(restarts=38_590, delay=5)
    assert finding.really == "It keeps crashing (exit 1): 38,590 restarts, 720 an hour."


@pytest.mark.parametrize(
    ("restarts", "up_for", "state"),
    [(3, 2, "crash-loop"), (2, 2, "restarted"), (900, 86_400, "restarted"), (0, 2, "running")],
)
def test_one_look_needs_three_restarts_and_a_fresh_start(restarts, up_for, state):
    assert verdict(restarts=restarts, up_for=up_for).state == state


def test_a_unit_that_lasts_minutes_between_crashes_loops():
    finding = verdict(restarts=9, up_for=100, journal=[(340, 7), (220, 8), (100, 9)])
    assert (finding.state, finding.facts["restarts_per_hour"]) == ("crash-loop", 30)


def test_a_unit_that_falls_once_a_week_does_not_loop_just_after_a_fall():
    weekly = [(weeks * 604_800 + 2, 9 - weeks) for weeks in (2, 1, 0)]
    assert verdict(restarts=9, up_for=2, journal=weekly).state == "restarted"


def test_a_count_that_was_reset_is_no_recovery():
    history = [(40, 500), (30, 501), (20, 502), (10, 0)]
    assert verdict(restarts=1, up_for=1, history=history).state == "crash-loop"


@pytest.mark.parametrize(
    ("delay", "clean", "state"),
    [(60, True, "poller"), (5, True, "crash-loop"), (60, False, "crash-loop")],
)
def test_only_clean_exits_a_minute_apart_are_a_poller(delay, clean, state):
    assert waiting(restarts=40, delay=delay, clean_exit=clean).state == state


def test_a_poller_caught_at_work_is_no_loop():
    assert verdict(restarts=40, up_for=1, delay=300, crashed=False).state == "poller"


def test_a_journal_that_was_read_a_while_ago_gives_the_same_verdict_as_a_fresh_one():
    history, old = [(700, 0), (60, 9)], [(90, 5), (80, 6)]
    for logged in (old, [*old, (70, 7), (60, 8), (50, 9)]):
        assert verdict(restarts=9, up_for=50, journal=logged, history=history).state == "restarted"


@pytest.mark.parametrize(("status", "result"), [(1, "exit-code"), (0, "success")])
def test_a_wait_that_grows_in_steps_sets_the_pace_and_makes_no_poller(home, status, result):
    shown = (
        "Id=api.service LoadState=loaded ActiveState=activating SubState=auto-restart NRestarts=40 "
        f"RestartUSec=1s RestartUSecNext=5min ExecMainStatus={status} Result={result}"
    )
    manager = Manager("system", home.path, "")
    service = read_service(scope_of(home), manager, parse_show(shown.replace(" ", "\n"))[0], True)
    found = judged("units", [service])["api.service"]
    assert (found.state, found.facts["restarts_per_hour"]) == ("crash-loop", 12)


EXITED = "api.service: Main process exited, code=exited, status=1/FAILURE"
BAD_KEY = 'openclaw.json:73 — agents.defaults.heartbeat: Unrecognized key: "evry"'


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (
            [
                "2026-12-27T13:19:22.219+00:00 Gateway failed to start: Invalid config at /x:",
                BAD_KEY,
                'Run "openclaw doctor --fix" to repair, then retry.',
                '2026-12-27T13:19:22.227+00:00 Run "openclaw doctor --fix" to repair the config',
                EXITED,
            ],
            BAD_KEY,
        ),
        (["Invalid config:", "- port: too big", EXITED], "Invalid config: - port: too big"),
        (["TypeError: x", "    at onError (a.js:1)", "Node.js v24", EXITED], "TypeError: x"),
        (["port 80 is taken", "Try --help if the error persists", EXITED], "port 80 is taken"),
        (["listening", "api.service: Main process exited, code=killed, status=9/KILL"], ""),
    ],
)
def test_the_line_that_names_the_cause_is_quoted_and_not_a_hint(lines, cause):
    entries = [journal.Entry(NOW, line, {}) for line in lines]
    long_ago = journal.Entry(NOW - 3600, "ConnectionError: retrying", {})
    failed = journal.Entry(NOW, "Failed with result", {"MESSAGE_ID": journal.UNIT_FAILED})
    assert cause_in([long_ago, *entries, failed]) == cause
