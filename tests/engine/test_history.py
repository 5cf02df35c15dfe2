import asyncio
import random
import sqlite3
import subprocess
import tracemalloc

import pytest

from notgreen.access.accounts import calling_user
from notgreen.engine.fixing.audit import attempts
from notgreen.engine.history import History
from notgreen.engine.history.records import Record
from notgreen.engine.history.series import MOST_SAMPLES, add_sample
from notgreen.engine.history.store import Store
from notgreen.model.fixes import Refused
from notgreen.readings.base import Reading
from tests.support import ROOT

DAY = 86400
START = 1_798_000_000.0


def finding(state="gap", name="a", pane="index", **measures):
    reading = Reading(pane=pane, system="s", owner="o", subject=name)
    return reading.finding(state, says="", really="", measures=measures)


async def visit(path, now, *findings, looking=False):
    """One launch that sees these findings; returns them with their past."""
    history = History(path, calling_user())
    history.visiting = looking
    await history.sync(now)
    seen = history.timeline.observe(list(findings), now)
    history.timeline.note_departures(seen, ["index"], now)
    await history.close(now)
    assert not history.problem
    return seen


async def acknowledge(path, now, row, seconds=DAY):
    history = History(path, calling_user())
    await history.acknowledge(row, "known", seconds, now)
    await history.close(now)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state/history.sqlite"


async def test_since_survives_a_restart_and_a_spell_of_unknown(path):
    await visit(path, START, finding())
    await visit(path, START + 10, finding("unknown"))
    (row,) = await visit(path, START + DAY, finding())
    assert row.since.timestamp() == START


@pytest.mark.parametrize("between", [[finding("ok")], []])
async def test_since_starts_again_after_a_recovery_or_an_absence(path, between):
    await visit(path, START, finding())
    await visit(path, START + 10, *between)
    (row,) = await visit(path, START + DAY, finding())
    assert row.since.timestamp() == START + DAY


async def test_changes_are_counted_from_the_last_visit_and_not_from_a_check(path):
    await visit(path, START, finding("ok", "a"), finding("gap", "b"), looking=True)
    later = finding("burnt", "a"), finding("gap", "b"), finding("gap", "c"), finding("ok", "d")
    await visit(path, START + 60, *later)
    rows = await visit(path, START + 120, *later, looking=True)
    assert [row.was for row in rows] == ["ok", None, "new", None]
    assert [row.was for row in await visit(path, START + 180, *later)] == [None] * 4


async def test_judging_an_earlier_time_sees_nothing_of_the_future(path):
    await visit(path, START + DAY, finding(gap=9))
    (row,) = await visit(path, START, finding(gap=5))
    assert (row.since.timestamp(), row.trend) == (START, [])


async def test_the_trend_is_the_first_measure(path):
    for day, gap in enumerate([9, 7, 4]):
        (row,) = await visit(path, START + day * DAY, finding(gap=gap, stored=100))
    assert row.trend == [9, 7, 4]


@pytest.mark.parametrize(
    ("later", "after", "silent"),
    [
        (finding(gap=110), 60, True),
        (finding("backlog", gap=100), 60, True),
        (finding(gap=200), 60, False),
        (finding("burnt", gap=100), 60, False),
        (finding("unknown"), 60, False),
        (finding(gap=100), DAY + 1, False),
    ],
)
async def test_an_acknowledgement_holds_until_it_expires_or_things_get_worse(
    path, later, after, silent
):
    await acknowledge(path, START, finding(gap=100))
    (row,) = await visit(path, START + after, later)
    assert row.alarming != silent
    assert row.verdict == later.verdict


async def test_a_climbing_restart_count_is_the_same_fault(path):
    await acknowledge(path, START, finding("crash-loop", pane="units", restarts=5))
    (row,) = await visit(path, START + 60, finding("crash-loop", pane="units", restarts=500))
    assert row.acknowledged.reason == "known"


async def test_a_relapse_alarms_again(path):
    await acknowledge(path, START, finding())
    await visit(path, START + 10, finding("ok"))
    (row,) = await visit(path, START + 20, finding())
    assert row.alarming


async def test_an_acknowledgement_can_be_taken_back(path):
    await acknowledge(path, START, finding())
    await acknowledge(path, START + 1, finding(), seconds=0)
    (row,) = await visit(path, START + 2, finding())
    assert row.alarming


async def test_launches_that_start_together_lose_none_of_each_others_samples(path):
    async def watch(offset):
        history = History(path, calling_user())
        await history.sync(START - 1)
        for step in range(5):
            now = START + 100 * step + 10 * offset
            history.timeline.observe([finding(gap=now)], now)
            await history.sync(now)
        await history.close(now + DAY)
        return history.problem

    assert await asyncio.gather(*map(watch, range(4))) == [""] * 4
    (row,) = await visit(path, START + DAY, finding(gap=0))
    assert len(row.trend) == 21


def test_thinning_keeps_the_first_sample_the_recent_ones_and_where_a_level_began():
    series = []
    for minute in range(20_000):
        add_sample(series, 60.0 * minute, -1 if 9_000 <= minute < 19_990 else minute)
    assert len(series) <= MOST_SAMPLES
    assert {(0, 0), (60 * 9_000, -1), (60 * 19_998, 19_998)} <= set(series)


@pytest.mark.slow
async def test_a_year_of_500_findings_stays_under_50_mb(path):
    history, noise = History(path, calling_user()), random.Random(1)
    for day in range(0, 366, 3):
        rows = [
            finding(noise.choice(["gap", "ok"]), str(name), gap=noise.random(), n=noise.random())
            for name in range(500)
        ]
        history.timeline.observe(rows, START + day * DAY)
        if day % 180 == 0:
            await history.sync(START + day * DAY)
    await history.close(START + 366 * DAY)
    longest = max(map(len, history.timeline.past.samples.values()))
    assert MOST_SAMPLES * 0.8 < longest <= MOST_SAMPLES  # more frequent samples would add nothing
    assert 1e6 < sum(file.stat().st_size for file in path.parent.iterdir()) < 50e6


async def test_the_store_is_private(path):
    await visit(path, START, finding())
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "not a database"),
        ("CREATE TABLE theirs (x)", "another program's database"),
        ("PRAGMA application_id = 0x6E67726E; PRAGMA user_version = 99", "newer notgreen"),
    ],
)
async def test_a_file_that_is_not_ours_is_left_alone(tmp_path, script, cause):
    path = tmp_path / "history"
    if script:
        sqlite3.connect(path).executescript(script).connection.close()
    else:
        path.write_bytes(b"junk" * 1000)
    before = path.read_bytes()
    history = History(path, calling_user())
    (row,) = history.timeline.observe([finding()], START)
    await history.sync(START)
    with pytest.raises(Refused, match=cause):
        await history.acknowledge(row, "known", 60, START)
    await history.close(START)
    assert cause in history.problem
    assert path.read_bytes() == before


@pytest.mark.rig("with-systemd")  # for its private mount namespace
async def test_a_full_disk_is_reported_and_nothing_is_lost_once_there_is_room(tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "small", tmp_path], check=True)
    subprocess.run(["dd", "if=/dev/zero", f"of={tmp_path}/filler"], capture_output=True)
    history = History(tmp_path / "history", calling_user())
    history.timeline.observe([finding()], START)
    await history.sync(START)
    assert "full" in history.problem or "disk" in history.problem
    (tmp_path / "filler").unlink()
    await history.sync(START + 5)
    await history.close(START + 5)
    (row,) = await visit(tmp_path / "history", START + 60, finding())
    assert row.since.timestamp() == START


async def test_format_1_opens_whole(tmp_path):
    path = tmp_path / "history"
    dump = (ROOT / "tests/engine/history-format-1.sql").read_text()
    sqlite3.connect(path).executescript(dump).connection.close()
    (row,) = await visit(path, START + 120, finding(gap=90))
    assert (row.since.timestamp(), row.trend, row.was) == (START + 60, [0, 100, 90], "ok")
    assert row.acknowledged.reason == "known"
    store = Store(path, calling_user())
    assert [(each.fix, each.result.effect) for each in await attempts(store)] == [
        ("reindex", "fixed")
    ]
    await store.close()


async def test_saving_many_rows_takes_hardly_more_memory_than_saving_few(tmp_path):
    async def peak_bytes(rows):
        samples = {"gap": [(START + 10 * look, float(look)) for look in range(MOST_SAMPLES)]}
        records = {f"index/s/{n}": Record(samples=samples, seen=START) for n in range(rows)}
        store = Store(tmp_path / f"{rows}.db", calling_user())
        await store.join_records(records)
        tracemalloc.start()
        try:
            await store.join_records(records)
            peak = tracemalloc.get_traced_memory()[1]
            assert await store.all("records", Record) == records
            return peak
        finally:
            tracemalloc.stop()
            await store.close()

    assert await peak_bytes(rows=1001) < 2 * await peak_bytes(rows=100)
