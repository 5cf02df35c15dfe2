"""A box that is left running inside a test."""

import asyncio
from contextlib import asynccontextmanager, closing

from notgreen.cli.parser import build_parser
from notgreen.cli.planning import make_plan
from notgreen.engine.local_box import LocalBox


def plan_for(*flags):
    """The plan that `notgreen check FLAGS` would read."""
    return make_plan(build_parser().parse_args(["check", *map(str, flags)]))


async def until(look, seconds=30):
    """What `look` returns once that is true."""
    async with asyncio.timeout(seconds):
        while not (seen := look()):
            await asyncio.sleep(0.02)
    return seen


def row(box, **fields):
    """The first finding with these fields, or None."""
    for finding in box.report.findings:
        if all(getattr(finding, name) == value for name, value in fields.items()):
            return finding
    return None


@asynccontextmanager
async def running(plan, start=True):
    """Without `start`, it is for a screen to set reading."""
    box = LocalBox(plan)
    if not start:
        with closing(box):
            yield box
        return
    reading = asyncio.create_task(box.run(lambda report: None))
    try:
        await until(lambda: reading.done() or not box.report.reading)
        yield box
    finally:
        reading.cancel()
        await asyncio.wait([reading])
        box.close()
        if not reading.cancelled():
            reading.result()
