"""One crontab line at a time: its syntax, its command, and its scheduled runs."""

import subprocess
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from notgreen.access.mount_table import mount_table
from notgreen.readings.jobs import Run
from notgreen.systems.cron.commands import mangled, unrunnable
from notgreen.systems.cron.missed_runs import missed_run
from notgreen.systems.cron.syntax import parse
from tests.support.needs import need_programs

SCHEDULES = """
    5/10 * * * *|*/0 * * * *|*/90 * * * *|5-1 * * * *|0 0 * * monday|0 0 * * MON-fri|0 0 L * *
    0 0 * jan,feb *|0 0 * * 1#2|0 0 ? * *|0 0 0 * *|0 0 * * 8|0 0 * * 7|1,,2 * * * *|1, * * * *
    0 0 * * fri-sun|@Daily|@midnight|@reboot|@every|1~5 * * * *|*-5 * * * *|0 24 * * *|1- * * * *
    1-70 * * * *|0 0 * * mon/2|0 0 * * * *|1-30/5 * * * *|0 0 30 2 *|* * * *|007 * * * *|*/ * * * *
"""
TABLES = [
    *(f"{each} true\n" for row in SCHEDULES.strip().split("\n") for each in row.strip().split("|")),
    *("* * * * * true", "@daily true\n# end", "@daily true\nA=b", "@daily true\n  "),
    *("@daily true\r\n", "@daily true\r\n\r\n", "\ufeff# mine\n@daily true\n", "# é\n\t@daily é\n"),
    *("A=\n", 'A=""\n', "A = b c\n", 'A="b\n', "export A=b\n", "A='b' c\n", "A=b\r\n"),
    *(f"@daily {'x' * length}\n" for length in (998, 1001)),
]


def test_we_refuse_the_tables_that_debians_crontab_refuses(tmp_path):
    need_programs("cron", "crontab")

    def refused(table):
        (tmp_path / "table").write_bytes(table.encode())
        dry_run = subprocess.run(["crontab", "-n", tmp_path / "table"], capture_output=True)
        return dry_run.returncode != 0

    ours = {table for table in TABLES if any(line.fault for line in parse(table, "root"))}
    assert ours == set(filter(refused, TABLES))


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("0 0 30 2 *", ""),
        ("0 0 31 4,6 *", ""),
        ("0 22-2 * * *", ""),
        ("0 0 29 2 *", "0 0 29 2 *"),
        ("0 0 30 2 mon", "0 0 * 2 1"),
        ("*/15 9-11 * * Mon-Wed", "*/15 9,10,11 * * 1,2,3"),
    ],
)
def test_a_time_that_never_comes_has_no_expression(written, plain):
    assert parse(f"{written} true\n", "root")[0].expression == plain


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("tar cf /tmp/$(date +%F).tar .", "at a %"),
        ("cat a > b-$(date +%F)", "at a %"),
        (r"tar cf /tmp/$(date +\%F).tar .", None),
        ("cat >> notes%first line%second line", None),
        ("true # at 90% full", None),
        ("~/bin/gone.sh >> log 2>&1", "bin/gone.sh is missing"),
        ("TOKEN=x sh $HOME/gone.sh", "gone.sh is missing"),
        ("cd bin && ./gone.sh", "bin/gone.sh is missing"),
        ("cd ~/gone && ./there.sh", "gone is missing"),
        ("cd bin && ./there.sh > /gone/log", None),
        ("'bin/two words.sh'", None),
        ("bin/plain.sh", "is not executable"),
        ("sh bin/plain.sh", None),
        ("bin/windows.sh", "Windows line endings"),
        ("there.sh", "not on cron's PATH"),
        ("PATH=~/bin there.sh", None),
        (". ~/.profile; there.sh", None),
        ("[ -x /gone ] && /gone", None),
        ("/gone || true", None),
        ("$TOOLS/gone.sh", None),
        ("(cd /gone; true)", None),
    ],
)
def test_a_command_is_broken_only_where_that_is_certain(home, command, why):
    for name, ending in (("there", "\n"), ("two words", "\n"), ("windows", "\r\n")):
        home.write(f"bin/{name}.sh", f"#!/bin/sh{ending}").chmod(0o755)
    home.write("bin/plain.sh", "")
    reason = mangled(command) or unrunnable(command, {}, home.path, mount_table())
    assert why in reason.why if why else reason is None


def at(text):
    return datetime.fromisoformat(f"2027-{text}").timestamp()


@pytest.mark.parametrize(
    ("expression", "last", "since", "now", "missed"),
    [
        ("0 9 * * *", "06-01T09:00+02", "05-01T00:00Z", "06-02T12:00+02", "06-02T09:00+02"),
        ("0 9 * * *", "06-02T09:00+02", "05-01T00:00Z", "06-02T12:00+02", None),
        # The box was off at nine; cron keeps another zone; the clocks went forward, then back.
        ("0 9 * * *", "06-01T09:00+02", "06-02T10:00+02", "06-02T12:00+02", None),
        ("0 9 * * *", "06-01T09:00Z", "05-01T00:00Z", "06-02T10:00+02", None),
        ("30 2 * * *", "03-27T02:30+01", "03-01T00:00Z", "03-28T12:00+02", None),
        ("30 2 * * *", "10-31T02:30+02", "10-01T00:00Z", "10-31T12:00+01", None),
        ("0 9 * * *", "10-30T09:00+02", "10-01T00:00Z", "10-31T08:30+01", None),
        # With no start on record, one missed run is not enough.
        ("0 9 * * *", None, "06-01T12:00+02", "06-02T12:00+02", None),
        ("0 9 * * *", None, "06-01T08:00+02", "06-02T12:00+02", "06-01T09:00+02"),
        # The first missed run is named, however many have followed it.
        ("*/5 * * * *", "06-01T09:00+02", "05-01T00:00Z", "06-03T12:00+02", "06-01T09:05+02"),
        # cronie draws a time from the range, and draws again when it reloads the file.
        ("6~15 9 * * *", "06-01T09:07+02", "05-01T00:00Z", "06-02T09:14+02", None),
        ("6~15 9 * * *", "06-02T09:07+02", "05-01T00:00Z", "06-02T12:00+02", None),
        ("6~15 9 * * *", "06-01T09:14+02", "05-01T00:00Z", "06-02T09:16+02", "06-02T09:15+02"),
        ("~ 2~4 * * *", "06-01T03:30+02", "05-01T00:00Z", "06-02T04:50+02", None),
        ("~ 2~4 * * *", "06-01T03:30+02", "05-01T00:00Z", "06-02T05:00+02", "06-02T04:59+02"),
    ],
)
def test_a_run_is_missed_only_if_cron_stood_ready(expression, last, since, now, missed):
    (line,) = parse(f"{expression} true\n", "root", "cronie")
    runs = [Run("ran", at(last) + 1)] if last else []
    found = missed_run(line, ZoneInfo("Europe/Berlin"), runs, 1.0, [(at(since), at(now))])
    assert found == (missed and at(missed))
