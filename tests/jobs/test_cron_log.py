"""What cron's log proves, on a stand-in journal with hours of past in it."""

import json
import os
import time

import pytest

from notgreen.systems.cron import evidence, jobs, tables
from tests.support import need
from tests.support.in_process import judged, scope_of, states_of
from tests.support.stand_ins import program


@pytest.fixture
def read(home, monkeypatch):
    """Judges the user's crontab against (minutes ago, message) pairs."""
    monkeypatch.setenv("PATH", str(home / ".local/bin"))
    monkeypatch.setattr(evidence, "find_scheduler", lambda: evidence.Scheduler(1, 1.0))
    scope = scope_of(home, f'[jobs]\ncron_folder = "{home / "etc"}"')

    def judge(table, *log, slept=0):
        """`slept` is for how many minutes the box was asleep, an hour ago."""
        booted = time.time() - time.monotonic()
        minute = int(time.time() // 60)
        entries = [
            {
                "__REALTIME_TIMESTAMP": str((minute - ago) * 60_000_000),
                "__MONOTONIC_TIMESTAMP": int(
                    ((minute - ago + (slept if ago > 60 else 0)) * 60 - booted) * 1e6
                ),
                "MESSAGE": message.replace("USER", scope.user.name),
            }
            for ago, message in log
        ]
        program(home, "crontab", f"print({table!r})")
        program(home, "journalctl", f"print(*{list(map(json.dumps, entries))!r}, sep='\\n')")
        return judged("jobs", jobs.read_cron(scope).readings)

    return judge


def test_a_job_whose_starts_have_ceased_is_overdue(read):
    table = "* * * * * true a\n* * * * * true b\n* * * * * true c"
    found = read(table, (90, "(USER) CMD (true b)"), (1, "(USER) CMD (   true a)"))
    assert list(states_of(found).values()) == ["ok", "overdue", "unproven"]


def test_no_log_is_no_evidence_either_way(read):
    (job,) = read("* * * * * true").values()
    assert job.state == "unproven" and "cannot read cron's log" in job.really


def test_a_failure_shows_where_cron_is_told_to_log_it(read):
    found = read(
        "* * * * * exit 3\n* * * * * true",
        (1, "(USER) CMD ([41] exit 3)"),
        (1, "(USER) CMD ([42] true)"),
        (1, "(CRON) error (grandchild #41 failed with exit status 3)"),
    )
    assert list(states_of(found).values()) == ["failing", "ok"]
    assert found["crontab: exit 3"].really.endswith("status 3.")


def test_runs_that_fell_due_while_the_box_slept_are_not_missed(read):
    hour = time.gmtime(time.time() - 120 * 60)
    table = f"{hour.tm_min} * * * * true hourly\n*/2 * * * * true often"
    even = time.gmtime().tm_min % 2
    before = [(300 + even, "(USER) CMD (true often)"), (300, "(USER) CMD (true hourly)")]
    found = read(table, *before, (30, "(USER) CMD (true other)"), slept=260)
    assert list(states_of(found).values()) == ["ok", "overdue"]


@pytest.fixture
def cronie(monkeypatch):
    monkeypatch.setattr(tables, "installed_dialect", lambda: "cronie")


def test_cronie_skips_a_bad_line_and_has_signs_of_its_own(read, cronie):
    table = "MAILTO=\n61 * * * * true bad\n~ * * * * true random\n* * * * * -n true quiet"
    found = read(table, (1, "(USER) CMD (true random)"), (1, "(USER) CMD (true quiet)"))
    assert list(states_of(found).values()) == ["broken", "ok", "ok"]
    assert found["crontab: true random"].facts["next_run"]


def test_cronie_ignores_an_executable_file_and_logs_no_line_with_a_dash(home, read, cronie):
    need(os.geteuid() == 0, "needs root")
    for name, mode in (("plain.cron", 0o644), ("private", 0o600), ("executable", 0o755)):
        home.write(f"etc/cron.d/{name}", "* * * * * root true\n").chmod(mode)
    home.write("etc/cron.d/unlogged", "-* * * * * root true unlogged\n").chmod(0o644)
    found = read("", (90, "(root) CMD (true unlogged)"), (1, "(root) CMD (true)"))
    assert states_of(found) == {
        str(home / "etc/cron.d/executable"): "broken",
        "plain.cron: true": "ok",
        "private: true": "ok",
        "unlogged: true unlogged": "unproven",
    }
