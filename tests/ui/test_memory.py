"""What was closed must be freed, in a console that stays open for months."""

import gc
from collections import Counter

import pytest
from rich.cells import cached_cell_len
from textual.strip import Strip
from textual.widget import Widget

from notgreen.ui import base_app
from notgreen.ui.console import ConsoleApp
from notgreen.ui.drawing.lines import wrapped_height
from notgreen.ui.kiosk import KioskApp
from tests.support.live import until
from tests.ui.fake_box import FakeBox, row, shown

pytestmark = pytest.mark.slow

ROUNDS = 8


def living(kind):
    gc.collect()
    return Counter(type(each) for each in gc.get_objects() if issubclass(type(each), kind))


def box():
    return FakeBox([row("looper", "crash-loop", has_logs=True, fixes=["restart"])])


@pytest.mark.parametrize(
    "keys",
    [
        "ctrl+r",
        "Y",
        "ctrl+r question_mark ctrl+r escape",
        "slash x escape",
        "enter l escape escape",
        "ctrl+p escape",
        "a escape",
        "w escape",
        "r y escape",
    ],
)
async def test_widgets_do_not_pile_up(keys):
    async with shown(box()) as ui:
        await ui.press(*keys.split())
        before = living(Widget)
        await ui.press(*keys.split() * ROUNDS)
        await until(lambda: max((living(Widget) - before).values(), default=0) < ROUNDS / 2)


async def test_the_lines_of_closed_screens_do_not_pile_up():
    async with shown(box()) as ui:
        await ui.press(*["question_mark", "escape"] * 2)
        before = living(Strip)
        await ui.press(*["question_mark", "escape"] * ROUNDS)
        assert (living(Strip) - before).total() < 100


@pytest.mark.parametrize("kind", [ConsoleApp, KioskApp])
async def test_texts_that_were_measured_do_not_pile_up(kind, monkeypatch):
    def remembered():
        return [cache.cache_info().currsize for cache in (wrapped_height, cached_cell_len)]

    monkeypatch.setattr(base_app, "_FORGET_SECONDS", 0.2)
    async with shown(box(), kind=kind):
        for times in range(2000):
            wrapped_height(f"It restarted {times} times.", 80)
        assert min(remembered()) >= 2000
        await until(lambda: max(remembered()) < 1000)
