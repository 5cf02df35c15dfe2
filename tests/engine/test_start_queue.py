import asyncio
import time

import pytest

from notgreen.engine.workers.start_queue import (
    ASKED,
    SHARE_OF_A_CORE,
    StartQueue,
    Turn,
    first_read,
)


@pytest.fixture
def pass_time(monkeypatch):
    """Moves the clock on, and lets everything run that became due."""

    async def move_on(seconds):
        clock = time.monotonic
        monkeypatch.setattr(time, "monotonic", lambda: clock() + seconds)
        for _ in range(3):
            await asyncio.sleep(0)

    return move_on


def queue_on(monkeypatch, cores):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    return StartQueue()


def called(*turns):
    return [turn.called.done() for turn in turns]


@pytest.mark.parametrize(("cores", "spared", "later"), [(1, 1, 1), (2, 1, 2), (64, 3, 4)])
async def test_a_core_is_spared_for_a_while(monkeypatch, pass_time, cores, spared, later):
    queue = queue_on(monkeypatch, cores)
    queue.spare_a_core(30)
    turns = [Turn(queue, first_read()) for _ in range(20)]
    assert sum(called(*turns)) == spared
    await pass_time(31)
    assert sum(called(*turns)) == later


async def test_first_reads_go_before_a_second_read_however_overdue(monkeypatch):
    queue = queue_on(monkeypatch, 1)
    running, again = Turn(queue, first_read()), Turn(queue, time.monotonic() / 2)
    search, rows = Turn(queue, first_read(60)), Turn(queue, first_read())
    running.end()
    assert called(rows, search, again) == [True, False, False]
    rows.end()
    assert called(search, again) == [True, False]


async def test_an_alert_does_not_wait_for_the_reads_that_hold_every_core(monkeypatch):
    queue = queue_on(monkeypatch, 2)
    reads = [Turn(queue, first_read()) for _ in range(3)]
    assert called(*reads, Turn(queue, ASKED)) == [True, True, False, True]


async def test_reading_again_keeps_to_its_share_of_a_core(monkeypatch, pass_time):
    queue = queue_on(monkeypatch, 2)
    waiting, spent = [Turn(queue, time.monotonic() + 3600) for _ in range(500)], 0
    for _ in range(300):
        while waiting[0].called.done():
            waiting[0].charge(0.5)
            waiting.pop(0).end()
            spent += 0.5
        await pass_time(1)
    assert spent == pytest.approx(300 * SHARE_OF_A_CORE, rel=0.1)


async def test_a_spent_budget_holds_a_read_back_only_until_its_time(monkeypatch, pass_time):
    queue = queue_on(monkeypatch, 4)
    queue.charge(3600)
    poll, hurried = (Turn(queue, time.monotonic() + 60) for _ in range(2))
    assert called(poll, hurried, Turn(queue, first_read())) == [False, False, True]
    hurried.hurry(first_read())
    assert called(poll, hurried) == [False, True]
    await pass_time(61)
    assert poll.called.done()


async def test_a_turn_that_was_given_up_frees_no_core(monkeypatch):
    queue = queue_on(monkeypatch, 1)
    running, given_up, second, third = (Turn(queue, first_read()) for _ in range(4))
    for turn in (given_up, running, running):
        turn.end()
    assert called(second, third) == [True, False]


def test_polls_that_began_apart_fall_together_and_none_is_late():
    queue, now = StartQueue(), time.monotonic()
    beats = [queue.next_beat(now + ended, 30) for ended in (1, 12, 29)]
    assert beats == pytest.approx([beats[0]] * 3) and now + 29 < beats[0] <= now + 31
    assert queue.next_beat(beats[0] + 1, 30) == pytest.approx(queue.next_beat(now + 1, 60))
