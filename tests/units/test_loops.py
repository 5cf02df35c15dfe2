"""A loop, a poller, or restarts that are over."""

import pytest

from notgreen.readings.units import JournalExcerpt, Service
from tests.support.in_process import judged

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
    assert (finding.state, finding.really) == ("crash-loop", "38,590 restarts, 720/h: exit 1")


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
