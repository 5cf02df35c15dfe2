import asyncio

from notgreen.config import Config
from notgreen.ui.feed import Feed
from tests.support.live import plan_for, running


async def test_reading_stops_even_if_asked_just_as_something_changes(home):
    for turns in range(1, 5):
        async with running(plan_for("--only", "budgets"), start=False) as box:
            feed = Feed(box, Config())
            for _ in range(turns):
                await asyncio.sleep(0)
            async with asyncio.timeout(30):
                await feed.stop()
            assert all(task.cancelled() for task in feed._tasks)
