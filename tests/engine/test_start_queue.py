import asyncio

import pytest

from notgreen.engine.workers.start_queue import StartQueue


async def pass_time(monkeypatch, seconds):
    """Moves the loop's clock on, and lets everything run that became due."""
    loop = asyncio.get_running_loop()
    await asyncio.sleep(0)
    clock = loop.time
    monkeypatch.setattr(loop, "time", lambda: clock() + seconds)
    for _ in range(10):
        await asyncio.sleep(0)


@pytest.mark.parametrize(("cores", "at_once"), [(1, 1), (2, 1), (8, 7)])
async def test_while_a_core_is_spared_the_reads_keep_to_the_others(monkeypatch, cores, at_once):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    queue = StartQueue()
    queue.spare_a_core(3600)
    taking = [asyncio.create_task(queue.take(0)) for _ in range(20)]
    await pass_time(monkeypatch, 60)
    assert sum(each.done() for each in taking) == at_once
    taking[0].result()()
    await taking[at_once]


async def test_reads_that_never_answer_hold_up_no_other_once_that_is_over():
    queue = StartQueue()
    queue.spare_a_core(0.1)
    async with asyncio.timeout(30):
        assert all(await asyncio.gather(*(queue.take(0) for _ in range(20))))
