import os
import signal
import sqlite3
import sys
from functools import partial
from importlib.util import find_spec

import psutil
import pytest
from msgspec.structs import replace

from notgreen.access.accounts import calling_user
from notgreen.engine.monitor import Monitor
from notgreen.engine.workers.read_lock import read_lock
from notgreen.engine.workers.wire import Task
from notgreen.model.fixes import Refused
from notgreen.readings.calls import call
from tests.engine.toy_reads import (
    count_rows,
    count_threads,
    follow_lines,
    keep_secret,
    leave_a_thread,
    load,
    obey,
    probe,
    say_depth,
    stay,
)
from tests.support import need
from tests.support.live import row, running, until
from tests.support.terminal import are_gone

pytestmark = pytest.mark.slow


async def once(plan):
    monitor = Monitor(plan)
    try:
        return await monitor.read_once()
    finally:
        monitor.close()


def source(report, name="toy"):
    return next(source for source in report.sources if source.name == name)


async def test_each_way_of_failing_is_unknown_and_spares_the_other_reads(home, plan):
    names = ("hang", "die", "bug", "fine")
    probes = [probe(obey, home.write(name, name), name=name) for name in names]
    report = await once(plan(*probes, probe(obey, home / "gone", name="gone")))
    states = {name: source(report, name).state for name in (*names, "gone")}
    assert states == {
        "hang": "timed-out",
        "die": "unreadable",
        "bug": "unreadable",
        "fine": "read",
        "gone": "absent",
    }
    really = {finding.subject: finding.really for finding in report.findings}
    assert really.keys() == set(names)
    assert really["die"] == "its worker died"
    assert really["hang"].startswith("no answer for")
    assert "KeyError" in really["bug"]


async def test_a_thousand_sources_are_all_read_by_a_few_workers(home, plan):
    path = home.write("f", "text")
    report = await once(plan(*(probe(obey, path, name=f"toy-{n}") for n in range(1000))))
    assert sum(each.state == "read" for each in report.sources if "toy" in each.name) == 1000
    assert len(set((home / "reads").read_text().split())) < 100


async def test_more_hung_reads_than_cores_hide_none_behind_them(home, plan):
    hung, fine = home.write("hung", "hang"), home.write("fine", "text")
    probes = [probe(obey, hung, name=f"hung-{n}") for n in range(10)]
    report = await once(plan(*probes, probe(obey, fine)))
    assert {source(report, each.name).state for each in probes} == {"timed-out"}
    assert source(report).state == "read"


async def test_a_worker_that_was_killed_while_idle_costs_no_read(home, plan, monkeypatch):
    monkeypatch.setattr("notgreen.engine.workers.pool._IDLE_SECONDS", 3600)
    async with running(plan(probe(obey, home.write("f", "text")))) as box:
        assert box.monitor.workers._idle
        for worker in box.monitor.workers._idle:
            os.kill(worker.pid, signal.SIGKILL)
        await box.monitor.tree.sources["toy"].read(once=True)
        assert box.monitor.tree.sources["toy"].state == "read"


async def test_a_read_inherits_no_files_and_no_thread_from_the_one_before(home, plan, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    reads = [probe(obey, home.write(name, name), name=name) for name in "ab"]
    async with running(plan(*reads, probe(leave_a_thread), probe(count_threads, name="n"))) as box:
        assert list(box.monitor.tree.sources["b"].stamps) == [str(home / "b")]
        assert row(box, really="1 thread")


async def test_a_read_that_is_computing_is_not_stuck(home, plan):
    report = await once(plan(probe(obey, home.write("f", "compute"))))
    assert source(report).state == "read"


async def test_a_changed_file_is_read_again_without_a_poll(home, plan):
    path = home / "not/yet/there"
    async with running(plan(probe(obey, path), config='[refresh]\npoll = "1h"')) as box:
        assert source(box.report).state == "absent"
        for text in ("first", "second"):
            home.write("not/yet/there", text)
            await until(lambda text=text: row(box, really=text))
        path.unlink()
        await until(lambda: not box.report.findings)


@pytest.mark.parametrize("writer_stays", [True, False])
async def test_our_own_database_reads_do_not_wake_the_watcher(home, plan, writer_stays):
    writer = sqlite3.connect(home / "t.db", isolation_level=None)
    writer.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x)")
    if not writer_stays:
        writer.close()
    marker, woken = home.write("marker", "before"), []
    probes = probe(count_rows, home / "t.db"), probe(obey, marker, name="marker")
    async with running(plan(*probes, config='[refresh]\npoll = "1h"')) as box:
        database = box.monitor.tree.sources["toy"]
        database.read_again = lambda: woken.append("by the watcher")
        await until(lambda: box.monitor.tree.watched)
        await database.read()
        # Events come in order: with this one seen, so are those that the read caused.
        marker.write_text("after")
        await until(lambda: row(box, really="after"))
        assert (database.state, woken) == ("read", [])
    writer.close()


async def test_a_stuck_read_leaves_old_data_marked_and_is_not_started_twice(home, plan):
    path = home.write("f", "before")
    async with running(plan(probe(obey, path))) as box:
        path.write_text("hang")
        await until(lambda: row(box, says="timed-out"))
        old = row(box, subject="f")
        assert (old.really, bool(old.as_of)) == ("before", True)
        started = (home / "reads").read_text()
        box.refresh()
        assert source(await once(plan(probe(obey, path)))).state == "timed-out"
        assert (home / "reads").read_text() == started
        path.write_text("after")
        await until(lambda: row(box, really="after", as_of=None))
        assert source(box.report).state == "read"


async def test_a_frozen_resident_is_old_and_a_killed_one_is_restarted(plan):
    async with running(plan(probe(stay, resident=True, every=0.2))) as box:
        pid = int(box.report.findings[0].really)
        os.kill(pid, signal.SIGSTOP)
        await until(lambda: source(box.report).state == "timed-out")
        os.kill(pid, signal.SIGCONT)
        await until(lambda: source(box.report).state == "read")
        os.kill(pid, signal.SIGKILL)
        await until(lambda: not row(box, really=str(pid)) and source(box.report).state == "read")


async def test_a_resident_that_answers_after_each_kill_never_turns_its_rows_unknown(plan):
    async with running(plan(probe(stay, resident=True, every=0.2))) as box:
        for _ in range(3):
            pid = row(box, subject="toy").really
            os.kill(int(pid), signal.SIGKILL)
            await until(lambda pid=pid: box.report.findings[1:] or not row(box, really=pid))
            assert source(box.report).state == "read"


async def test_a_resident_sends_only_what_is_new_and_every_change_arrives(home, plan):
    path = home.write("f", "a=up b=up c=up")
    async with running(plan(probe(follow_lines, path, resident=True, every=1))) as box:
        toy = box.monitor.tree.sources["toy"]

        async def after(text):
            home.write("next", text).replace(path)
            await until(lambda: toy.outcome.detail == text)
            assert [f"{r.subject}={r.reason}" for r in toy.outcome.readings] == text.split()
            return list(toy.outcome.readings)

        a, b, c = await after("a=up b=up c=up")
        same_c, new_b, same_a = await after("c=up b=down a=up")
        assert (same_a is a, new_b is b, same_c is c) == (True, False, True)
        for text in ("d=up b=up a=up a=up", "a=down d=up", "", "c=up", "b=down c=up e=up"):
            await after(text)


async def test_a_resident_that_dies_before_it_answers_is_unreadable(home, plan):
    path = home.write("f", "fine")
    async with running(plan(probe(obey, path, resident=True, every=0.2))) as box:
        path.write_text("die")
        await until(lambda: row(box, really="its worker died"))
        assert source(box.report).state == "unreadable"


async def test_a_killed_fork_server_is_replaced(home, plan):
    path = home.write("f", "before")
    async with running(
        plan(probe(obey, path), probe(stay, name="r", resident=True, every=1))
    ) as box:
        server = psutil.Process(int(row(box, subject="toy").really)).parent()
        orphans = server.children()
        server.kill()
        path.write_text("after")
        box.refresh()
        await until(lambda: row(box, really="after"))
    await until(lambda: are_gone(orphans))


async def test_the_watcher_ends_with_its_fork_server_and_another_takes_over(home, plan):
    path = home.write("f", "before")
    async with running(plan(probe(obey, path))) as box:
        await until(lambda: box.monitor.tree.watched)
        server = psutil.Process(box.monitor.workers._server.pid)
        orphans = server.children()
        server.kill()
        await until(lambda: are_gone(orphans))
        path.write_text("after")
        await until(lambda: row(box, really="after") and box.monitor.tree.watched)
    assert orphans


async def test_nothing_is_left_running_after_a_close(plan):
    async with running(plan(probe(stay, resident=True, every=1))) as box:
        resident = psutil.Process(int(box.report.findings[0].really))
        family = [resident, resident.parent()]
    await until(lambda: are_gone(family))


async def test_a_secret_that_one_read_saw_is_masked_in_all(home, plan):
    path = home.write("f", "login with hunter2-hunter2\x1b[2J failed")
    report = await once(plan(probe(obey, path), probe(keep_secret, name="config")))
    assert report.findings[0].really == "login with [redacted] failed"


async def test_a_deep_probe_runs_only_on_request(plan):
    async with running(plan(probe(say_depth, depth="deep"))) as box:
        box.refresh()
        assert "toy" not in [each.name for each in box.monitor.tree.active()]
        box.refresh(deep=True)
        await until(lambda: row(box, really="deep=True"))


async def test_a_read_only_box_refuses_deep_probes(plan):
    async with running(plan(probe(say_depth, depth="deep"), flags=["--read-only"])) as box:
        with pytest.raises(Refused, match="read-only"):
            box.refresh(deep=True)


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        ('id = "jobs/toy/*"', "ok"),
        ('id = "jobs/toy/f"\nstate = "unknown"', "ok"),
        ('id = "jobs/toy/f"\nstate = "failing"', "unknown"),
        ('id = "units/*"', "unknown"),
    ],
)
async def test_an_ignored_row_stays_and_stops_alarming(home, plan, rule, verdict):
    config = f'[[ignore]]\n{rule}\nreason = "meant"'
    report = await once(plan(probe(obey, home.write("f", "x")), config=config))
    assert report.verdict == verdict
    assert [row.ignored for row in report.findings] == ["meant" if verdict == "ok" else None]


async def test_a_frozen_fork_server_stops_no_caller_and_leaves_nothing_green(home, plan):
    paths = [home.write(f"f{number}", "text") for number in range(60)]
    probes = [probe(obey, path, name=path.name) for path in paths]
    async with running(plan(probe(stay, name="r", resident=True, every=1), *probes)) as box:
        server = psutil.Process(int(row(box, subject="toy").really)).parent()
        server.suspend()
        await until(lambda: not box.monitor.workers._idle)
        try:
            box.refresh()
            await until(lambda: all(source(box.report, p.name).state != "read" for p in paths))
        finally:
            server.resume()
        await until(lambda: all(source(box.report, p.name).state == "read" for p in paths))


async def test_a_watched_file_that_lies_still_is_polled_less_than_a_busy_one(home, plan):
    still, busy = home.write("still", "a"), home.write("busy", "b")
    os.utime(still, (0, 0))
    probes = [probe(obey, path, name=path.name) for path in (still, busy)]
    async with running(plan(*probes, config='[refresh]\npoll = "10s"')) as box:
        sources = box.monitor.tree.sources
        began = box.monitor.workers.starts._began
        await until(lambda: sources["still"]._next_read(began + 1) == pytest.approx(began + 50))
        assert sources["busy"]._next_read(began + 1) < began + 49


async def test_the_fork_server_keeps_the_readers_but_not_what_is_large_and_seldom_needed(plan):
    need(find_spec("genai_prices"), "needs the extra `prices`")
    monitor = Monitor(plan())

    async def in_a_shared_worker(function, *arguments):
        task = Task(call=call(function, *arguments), scope=monitor.plan.scope, deadline=30)
        events = monitor.workers.run(replace(task, shares_worker=True))
        return [event async for event in events][-1].value

    try:
        await in_a_shared_worker(load, "notgreen.access.http", "httpx")
        await in_a_shared_worker(load, "genai_prices")
        await in_a_shared_worker(load, "genai_prices.data", "notgreen.systems.hermes")
        kept = await monitor.workers.ask(call(load), monitor.plan.scope, 30)
    finally:
        monitor.close()
    assert {"httpx", "notgreen.systems.hermes"} <= kept
    assert not kept & {"genai_prices", "pydantic", "rich", "click"}


async def test_reads_that_fail_on_one_file_make_one_alarm(home, plan):
    one, other = (home.write(name, "not a database" * 99) for name in ("one", "other"))
    paths = {"a": one, "b": one, "c": other}
    report = await once(plan(*(probe(count_rows, paths[name], name=name) for name in paths)))
    assert [row.cause for row in report.findings] == [None, "jobs/source/a", None]


async def test_reads_give_way_and_the_caller_keeps_its_priority(plan):
    ours = os.nice(0)
    async with running(plan(probe(stay, resident=True, every=1))) as box:
        pid = int(box.report.findings[0].really)
        assert psutil.Process(pid).nice() == min(ours + 10, 19)
        assert os.sched_getscheduler(pid) == os.SCHED_BATCH
    assert os.nice(0) == ours


async def test_a_stuck_read_that_outlived_its_fork_server_still_ends_with_us(home, plan):
    async with running(plan(probe(obey, home.write("f", "hang")))):
        stuck = psutil.Process(int((home / "reads").read_text()))
        server = stuck.parent()
        server.kill()
        await until(lambda: server.status() == "zombie")
    await until(lambda: are_gone([stuck]))


def test_a_read_whose_caller_left_does_not_slip_past_the_lock(tmp_path):
    def tell_nobody(waiting):
        raise BrokenPipeError

    lock = partial(read_lock, str(tmp_path), calling_user(), 1.0, tell_nobody)
    with lock(), pytest.raises(BrokenPipeError), lock():
        pytest.fail("it ran beside the stuck read")


async def test_reading_again_interns_no_new_name(home, plan, monkeypatch):
    """Some Pythons never free an interned string, and the others grow their table of them."""
    path, interned, intern = home.write("f", "0"), set(), sys.intern
    monkeypatch.setattr(sys, "intern", lambda text: interned.add(text) or intern(text))
    async with running(plan(probe(obey, path))) as box:
        known = []
        for text in "12345":
            path.write_text(text)
            await until(lambda text=text: row(box, really=text))
            known.append(set(interned))
    assert known[-1] == known[1]
