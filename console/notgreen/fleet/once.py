"""A box that is read only for as long as one command needs it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from notgreen.model.box import Box
from notgreen.model.findings import Report


@asynccontextmanager
async def settled(box: Box) -> AsyncIterator[Report]:
    """The first report with nothing left to read. The box stays connected in the block."""
    complete = asyncio.Event()
    reading = asyncio.create_task(
        box.run(lambda report: None if report.reading else complete.set())
    )
    reading.add_done_callback(lambda _: complete.set())
    try:
        await complete.wait()
        if reading.done():
            reading.result()
        yield box.report
    finally:
        reading.cancel()
        await asyncio.wait([reading])


async def read_once(box: Box) -> Report:
    async with settled(box) as report:
        return report
