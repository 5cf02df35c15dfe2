"""No screen may crash for want of room."""

import pytest

from notgreen.model.evidence import Attempts, Evidence, Lines, Pairs, Table
from notgreen.model.fixes import Editor, Preview
from notgreen.text import counting
from notgreen.ui.kiosk import KioskApp
from tests.ui.fake_box import FakeBox, row, shown

SIZES = [
    (80, 3),
    *(pytest.param(size, marks=pytest.mark.slow) for size in [(80, 2), (80, 1), (7, 3), (1, 1)]),
]
MOVES = ("down", "pagedown", "pageup", "up", "end", "home")
BLOCKS = [
    Pairs("Pairs", [("a", "b")]),
    Table("Table", ["a", "b"], [["c", "d"]]),
    Lines("Lines", ["a"], 1),
    Attempts("Attempts", ["ran", "failed"]),
]


def box():
    fields = {"has_logs": True, "fixes": ["restart"], "gauge": (1, 2), "trend": [1, 2]}
    looper = row("looper", "crash-loop", evidence=Evidence(blocks=BLOCKS), **fields)
    return FakeBox([looper, row("gateway")])


@pytest.mark.parametrize("size", SIZES)
async def test_the_palette_takes_every_move(size):
    async with shown(box(), size=size) as ui:
        await ui.press("colon")
        await ui.press(*MOVES, "escape")
        assert ui.app.screen is ui.app.main


@pytest.mark.slow
@pytest.mark.parametrize("size", SIZES)
async def test_every_screen_opens_takes_every_move_and_closes(size):
    tiny = box()
    async with shown(tiny, size=size) as ui:
        await ui.press(*MOVES, "tab", "o", "e", *MOVES, "0", "slash", "x", "escape", "Y")
        for key in ("enter", "l", "question_mark", "S", "A", "w", "a", "r"):
            await ui.press(key)
            assert ui.app.screen is not ui.app.main
            ui.type_ahead(*MOVES[:4])
            await ui.press("escape")
            assert ui.app.screen is ui.app.main
        editor = Editor(text="a\nb\n", cap=2, counting=next(iter(counting.COUNTINGS)))
        tiny.previewed = Preview(target="file", steps=[], lock="", editor=editor)
        await ui.press("r", *MOVES, "x", "ctrl+s", "y")
        assert [asked[0] for asked in tiny.asked] == ["restart"]


@pytest.mark.parametrize("size", SIZES)
async def test_the_kiosk_draws(size):
    async with shown(box(), size=size, kind=KioskApp) as ui:
        ui.app.turn()
        await ui.press("x")
        assert ui.app.is_running and ui.app.wall.lines
