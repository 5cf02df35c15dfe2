import os
import signal
from contextlib import aclosing, asynccontextmanager

import psutil
import pytest
from msgspec.structs import replace

from notgreen.engine.fixing.placeholders import Placeholders
from notgreen.model.fixes import Options, Refused
from notgreen.text.redaction import Redactor
from tests.engine import toy_fixes
from tests.support import ROOT
from tests.support.live import plan_for, row, running, until

pytestmark = pytest.mark.slow


@pytest.fixture
def toy(home, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    @asynccontextmanager
    async def box_with(order, *flags):
        probe = toy_fixes.probe(home.write("toy", order))
        async with running(
            replace(plan_for("--only", "budgets", *flags), scripted=(probe,))
        ) as box:
            yield box

    return box_with


async def previewed(box):
    return await box.preview(row(box, subject="toy"), "compact", Options())


def started(box, preview):
    return box.fix(row(box, subject="toy"), "compact", Options(), preview)


async def result_of(attempts):
    return [attempt async for attempt in attempts][-1].result


async def until_it_has_begun(attempts):
    while not (await anext(attempts)).steps:
        pass


@pytest.mark.parametrize(
    ("order", "effect"),
    [("cure", "fixed"), ("pretend", "no effect"), ("spoil", "failed"), ("raise", "failed")],
)
async def test_a_fix_is_judged_by_reading_again_and_logged(toy, order, effect):
    async with toy(order) as box:
        result = await result_of(started(box, await previewed(box)))
        assert result.effect == effect and result.backups[0].restore == "leave it"
        assert [attempt.result for attempt in await box.audit()] == [result]


async def test_a_target_that_changed_since_the_preview_is_left_alone(home, toy):
    async with toy("cure") as box:
        preview = await previewed(box)
        home.write("toy", "another text")
        result = await result_of(started(box, preview))
    assert result.effect == "refused" and (home / "toy").read_text() == "another text"


@pytest.mark.parametrize("flags", [["--read-only"], ["--now", "2026-12-25T00:00:00Z"]])
async def test_the_gate_itself_refuses_where_fixes_are_off(home, toy, flags):
    async with toy("cure") as box:
        preview = await previewed(box)
    async with toy("cure", *flags) as box:
        with pytest.raises(Refused):
            await previewed(box)
        assert (await result_of(started(box, preview))).effect == "refused"
    assert (home / "toy").read_text() == "cure"


async def test_one_fix_at_a_time_across_consoles_and_it_outlives_its_own(home, toy):
    async with toy("wait") as second:
        async with toy("wait") as first, aclosing(started(first, await previewed(first))) as fixing:
            await until_it_has_begun(fixing)
        result = await result_of(started(second, await previewed(second)))
        assert "Another fix is already working" in result.summary
        home.write("go", "")
        await until(lambda: row(second, subject="toy", state="ok"))
        while not all(attempt.result for attempt in await second.audit()):
            pass
        assert {attempt.result.effect for attempt in await second.audit()} == {"fixed", "refused"}


async def test_a_fix_whose_process_is_killed_is_not_left_running_in_the_log(toy):
    async with toy("wait") as box:
        fixing = started(box, await previewed(box))
        await until_it_has_begun(fixing)
        for child in psutil.Process().children():
            if child.status() != psutil.STATUS_ZOMBIE and "runner" in child.cmdline()[-1]:
                os.kill(child.pid, signal.SIGKILL)
        assert "interrupted" in (await result_of(fixing)).summary
        while not (logged := (await box.audit())[0]).result:
            pass
        assert logged.result.effect == "failed" and logged.result.backups


def test_an_edited_text_gets_its_secrets_back_and_a_broken_token_is_refused():
    placeholders = Placeholders(Redactor(["hunter2-hunter2"]))
    text = "key hunter2-hunter2, bell \x07, and [*1*] as written"
    covered = placeholders.cover(text)
    assert "hunter2" not in covered and covered.isprintable()
    assert placeholders.uncover(covered) == text
    with pytest.raises(Refused):
        placeholders.uncover("[*9**]")
