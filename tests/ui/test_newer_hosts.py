"""A pane, state or fix that this release does not know is shown as it is."""

import pytest
from msgspec.structs import replace

from notgreen.config import keys
from notgreen.model.fixes import Options
from notgreen.ui.kiosk import KioskApp
from tests.ui.fake_box import FakeBox, row, shown


def box(pane="weather", fix="defrost"):
    odd = replace(row("roof", "failed"), id=f"{pane}/roof", pane=pane, state="iced", fixes=[fix])
    return FakeBox([row("gateway"), row("nightly", "failing", pane="jobs"), odd])


@pytest.mark.parametrize("pane", ["weather", "logs", "3.d [b]"])
async def test_its_pane_has_a_tab_that_the_tab_key_reaches(pane):
    async with shown(box(pane)) as ui:
        assert f" {pane} 1 fail" in ui.text
        await ui.press("shift+tab", "shift+tab")
        assert ui.app.main.viewing.pane == pane and ui.selected == "roof"
        assert "iced" in ui.text and "nightly" not in ui.text


async def test_its_pane_is_on_the_overview_and_opens_by_a_click_and_from_the_palette():
    async with shown(box(), size=(160, 40)) as ui:
        assert "FAIL Weather iced" in ui.text
        await ui.pilot.click("#tabs", offset=(ui.text.splitlines()[1].index("weather"), 0))
        assert ui.app.main.viewing.pane == "weather"
        await ui.press("0", "colon", *"weather")
        await ui.sees("the Weather pane")
        await ui.press("enter")
        assert ui.app.main.viewing.pane == "weather"


async def test_the_kiosk_shows_its_alarm():
    async with shown(box(), kind=KioskApp) as ui:
        assert "FAIL Weather roof" in ui.text


@pytest.mark.parametrize("fix", ["defrost", "demo"])
async def test_its_fix_runs_from_the_palette_and_its_row_can_be_acknowledged(fix):
    newer = box(fix=fix)
    async with shown(newer) as ui:
        await ui.press("shift+tab", "shift+tab", "a", "x", "enter")
        await ui.press("enter")
        await ui.sees(f"Choose {fix} in the command palette.")
        assert f": {fix}" in ui.text
        await ui.press("colon", *f"{fix}ro")
        await ui.sees("a fix that its host offers")
        await ui.press("enter")
        await ui.sees("Stop it")
        await ui.press("y")
        await ui.sees("FIXED")
    assert newer.asked == [("acknowledge", "roof", "x", 86400), (fix, "roof", Options())]


def test_a_later_default_gives_way_to_a_chosen_key_and_a_first_one_does_not(monkeypatch):
    monkeypatch.setitem(keys.ACTIONS, "weather", ("F", "the Weather pane"))
    monkeypatch.setitem(keys.ACTIONS, "tides", ("", "the Tides pane"))
    assert keys.keymap({})["weather"] == ["F"] and keys.keymap({})["tides"] == []
    given_way = keys.keymap({"logs": "F"})
    assert (given_way["logs"], given_way["weather"]) == (["F"], [])
    with pytest.raises(ValueError, match="already the key of"):
        keys.keymap({"logs": "F", "weather": "F"})
    with pytest.raises(ValueError, match="already the key of restart"):
        keys.keymap({"logs": "r"})


async def test_a_pane_whose_key_gave_way_is_in_the_tabs_the_help_and_the_palette(monkeypatch):
    monkeypatch.setattr(keys, "_RESERVED", keys._RESERVED - {"2"})
    async with shown(box(), size=(80, 90), config='[keys]\nhelp = "2"') as ui:
        assert "1 ok jobs 1 fail" in " ".join(ui.text.split())
        await ui.press("2")
        assert ui.app.main.viewing.pane is None
        assert ui.text.splitlines()[ui.line_of("the Jobs pane")].split()[:2] == ["no", "key"]
        await ui.press("colon", *"jobs")
        await ui.press("enter")
        await ui.sees("nightly")
        assert ui.app.main.viewing.pane == "jobs"
