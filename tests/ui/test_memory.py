"""What was closed must be freed, in a console that stays open for months."""

import gc
import weakref
from collections import Counter
from contextlib import contextmanager

import pytest
from rich.cells import cached_cell_len
from textual.geometry import Region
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


@contextmanager
def no_collecting():
    """But for the collections that the console asks for."""
    gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


async def test_old_lines_are_freed_without_a_collection():
    async with shown(FakeBox([row(f"unit-{n}", "crash-loop") for n in range(60)])) as ui:
        with no_collecting():
            await ui.press(*"j" * 20)
            drawn = sum(type(each) is Strip for each in gc.get_objects())
            assert living(Strip).total() == drawn


async def test_a_closed_screen_is_freed_at_once():
    async with shown(box()) as ui:
        with no_collecting():
            await ui.press("question_mark")
            closed = weakref.ref(ui.app.screen)
            await ui.press("escape")
            await until(lambda: closed() is None)


async def test_toasts_and_places_are_forgotten_though_no_screen_closes(monkeypatch):
    monkeypatch.setattr(base_app, "_FORGET_SECONDS", 1.0)
    async with shown(box()) as ui:
        ui.app.say("Hello.")
        await ui.sees("Hello.")
        drawn = weakref.ref(ui.app.screen.query("Toast").first()._styles_cache)
        for x in range(1000):
            Region(x, 0, 1, 1).translate((1, 1))
        assert Region.translate.cache_info().currsize >= 1000
        await until(lambda: Region.translate.cache_info().currsize < 500)
        for number in range(ROUNDS):  # the last few layouts are cached
            ui.app.say(f"Toast {number}.")
            await ui.sees(f"Toast {number}.")
        await until(lambda: gc.collect() >= 0 and drawn() is None)
