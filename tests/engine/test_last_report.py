import asyncio
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from notgreen.engine.last_report_file import load
from tests.engine.toy_reads import obey, probe
from tests.support.live import row, running, until

_CONFIG = '[refresh]\ndeadline = "1h"\n[[budget]]\npath = "~/notes.md"\nmax_chars = 100'


@pytest.fixture
def live_plan(home, plan):
    home.write("notes.md", "short")
    made = plan(probe(obey, home.write("f", "broken")), config=_CONFIG)
    return replace(made, scope=replace(made.scope, now=None), panes=("jobs", "budgets"))


@asynccontextmanager
async def console_on(plan):
    async with running(plan, start=False) as box:
        box.start_from_last_report()
        reading = asyncio.create_task(box.run(lambda report: None))
        try:
            yield box
        finally:
            reading.cancel()
            await asyncio.wait([reading])


async def visit(plan):
    async with console_on(plan) as box:
        return await until(lambda: load(plan.scope)), box.report


async def test_an_old_alarm_is_shown_as_old_until_its_source_answers(home, live_plan):
    saved, seen = await visit(live_plan)
    assert "ok" in {each.verdict for each in seen.findings}
    assert [each.really for each in saved.findings] == ["broken"]
    home.write("f", "hang")
    async with console_on(live_plan) as box:
        old = await until(lambda: row(box, really="broken"))
        assert (old.as_of, old.fixes, box.report.verdict) == (saved.at, [], "unknown")
        assert not row(box.monitor, really="broken")
        home.write("f", "fixed")
        await until(lambda: row(box, really="fixed", as_of=None))
        assert not row(box, really="broken")


@pytest.mark.parametrize("damage", [b"", b'{"host": 3}', b"\xff" * 99])
async def test_a_damaged_file_is_replaced(live_plan, damage):
    await visit(live_plan)
    (path,) = (live_plan.scope.state_dir / "screen").iterdir()
    assert path.stat().st_mode & 0o077 == 0
    path.write_bytes(damage)
    saved, _ = await visit(live_plan)
    assert [each.really for each in saved.findings] == ["broken"]
