"""Our reading of cron expressions, against the libraries in the real schedulers."""

import json
from datetime import UTC, datetime

import pytest

from notgreen.systems.hermes.jobs import dialect as hermes_dialect
from notgreen.systems.hermes.jobs import timing as hermes_timing
from notgreen.systems.hermes.jobs.store import Job, Schedule
from notgreen.systems.openclaw.jobs import dialect as openclaw_dialect
from notgreen.toolkit.jobs import schedules
from tests.upstream.install import installed
from tests.upstream.openclaw import OpenClaw

DAYS = "* ? */2 1-31 1,15 13 31 L LW 15W 1W 31W 28-3 5-5 10-20/5"
WEEKDAYS = "* ? 1 0 7 */2 0-6 1-5 5-7 MON-FRI FRI-SUN SAT-MON sun,wed +1 1#2 5L 5#L L5"
EXPRESSIONS = [
    *(f"0 9 {day} * {weekday}" for day in DAYS.split() for weekday in WEEKDAYS.split()),
    *("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly", "@DAILY"),
    *("*/5 * * * *", "*/35 * * * *", "5/10 * * * *", "0 22-2 * * *", "50-10 * * * *", "? 9 * * *"),
    *(
        "0 0 1 NOV-FEB *",
        "0 0 1 jan,jul *",
        "0 0 1 */5 *",
        "0 0 29 2 *",
        "0 0 30 2 *",
        "0 0 30 2 1",
    ),
    *("30 9 * * * 0", "0 30 9 * * *", "*/20 * * * * *", "0 9 * * 1 30", "0 0 9 * * * *"),
    *("0 0 9 1 * * 2028", "0 9 1 * * 0 2028", "0 0 9 1 1 * 2027-2031/2", "0 0 9 1 1 * 2020"),
    *("61 * * * *", "0 24 * * *", "0 0 0 * *", "0 0 * 13 *", "0 0 * * 8", "* * * *", "*/0 * * * *"),
]
START, RUNS = datetime(2027, 1, 20, 12, tzinfo=UTC).timestamp(), 12

CRONER = """
const { Cron } = require(process.argv[1]);
const [expressions, start, runs] = JSON.parse(process.argv[2]);
console.log(JSON.stringify(expressions.map((expression) => {
  try {
    const cron = new Cron(expression, { timezone: "UTC", catch: false });
    return cron.nextRuns(runs, new Date(start * 1000)).map((time) => time / 1000);
  } catch { return []; }
})));
"""
CRONITER = """
import contextlib, croniter, json
answers = []
for expression in expressions:
    answers.append([])
    with contextlib.suppress(croniter.CroniterError):
        times = croniter.croniter(expression, start)
        for _ in range(runs):
            answers[-1].append(times.get_next())
print(json.dumps(answers))
"""


def our_runs(cron):
    times = [START]
    while len(times) <= RUNS and (due := schedules.due_after(cron, times[-1], UTC)):
        times.append(due)
    return times[1:]


def differences(read_cron, printed):
    """An expression that the scheduler refuses never becomes a job, so it may mean anything."""
    real = dict(zip(EXPRESSIONS, json.loads(printed), strict=True))
    assert sum(map(bool, real.values())) > 150
    return [text for text, times in real.items() if times and our_runs(read_cron(text)) != times]


@pytest.mark.parametrize("version", ["2026.9.6", "2026.7.1"])
def test_we_read_expressions_as_openclaw_does(tmp_path, model_server, version):
    croner = installed(f"openclaw-{version}") / "lib/node_modules/openclaw/node_modules/croner"
    with OpenClaw(tmp_path, model_server, version) as rig:
        done = rig.run("node", "-e", CRONER, croner, json.dumps([EXPRESSIONS, START, RUNS]))
    assert differences(openclaw_dialect.read_cron, done.stdout) == []


def test_we_read_expressions_as_hermes_does(hermes):
    done = hermes.python(f"expressions, start, runs = {(EXPRESSIONS, START, RUNS)!r}{CRONITER}")
    assert differences(hermes_dialect.read_cron, done.stdout) == []
    unusable = {
        text: times
        for text, times in zip(EXPRESSIONS, json.loads(done.stdout), strict=True)
        if hermes_timing.is_unusable(Job(id="", schedule=Schedule("cron", text)))
    }
    assert "0 0 30 2 *" in unusable and not any(unusable.values())
