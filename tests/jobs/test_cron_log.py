"""What cron's log proves, on a stand-in journal with hours of past in it."""

import json
import time

import pytest

from notgreen.systems.cron import evidence, jobs
from tests.support.in_process import judged, scope_of, states_of
from tests.support.stand_ins import program


@pytest.fixture
def read(home, monkeypatch):
    """Judges the user's crontab against (minutes ago, message) pairs."""
    monkeypatch.setenv("PATH", str(home / ".local/bin"))
    monkeypatch.setattr(evidence, "find_scheduler", lambda: evidence.Scheduler(1, 1.0))
    monkeypatch.setattr(evidence, "has_slept", lambda: False)
    scope = scope_of(home, f'[jobs]\ncron_folder = "{home / "etc"}"')

    def judge(table, *log):
        minute = int(time.time() // 60)
        entries = [
            {
                "__REALTIME_TIMESTAMP": str((minute - ago) * 60_000_000),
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
