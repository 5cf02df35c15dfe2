import time

import pytest

from notgreen.model.evidence import Evidence, Lines, Table
from tests.ui.fake_box import NOW, FakeBox, row, shown

WIDE = (160, 45)


def mixed():
    return [
        row("looper", "crash-loop", has_logs=True, evidence=Evidence(snippet="systemctl edit x")),
        row("steady"),
        row("sync", "never-ran", "jobs"),
        row("old", "restarted", evidence=Evidence(remedy="Read its journal.")),
        row("/mnt/nas", "ok", "mounts"),
    ]


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_selection_and_scroll_hold_still_while_rows_come_and_go(size):
    rows = [row(f"unit-{number:03}") for number in range(200)]
    box = FakeBox(rows)
    async with shown(box, size) as ui:
        await ui.press("1")
        await ui.sees("REALLY")
        await ui.press("pagedown", "pagedown", "pagedown", "k", "k")
        subject = ui.selected
        line = ui.line_of(subject)
        box.set([row("a-new-failure", "ghost"), *rows[5:]])
        await ui.press()
        assert (ui.selected, ui.line_of(subject)) == (subject, line)


async def test_the_cursor_stays_on_the_worst_row_until_the_user_moves_it():
    ignored = row("old", "failed", ignored="retired")
    box = FakeBox([ignored])
    async with shown(box) as ui:
        box.set([ignored, row("first", "failed")])
        await ui.press()
        assert ui.selected == "first"
        await ui.press("j")
        box.set([ignored, row("first", "failed"), row("second", "failed")])
        await ui.press()
        assert ui.selected == "old"
        ui.app.main._pressed_at -= 600
        box.set([ignored, row("a-third", "failed"), row("first", "failed")])
        await ui.press()
        assert ui.selected == "a-third"


async def test_when_the_selected_row_goes_its_neighbour_is_selected():
    rows = [row(name) for name in "abc"]
    box = FakeBox(rows)
    async with shown(box) as ui:
        await ui.press("1", "j")
        box.set([rows[0], rows[2]])
        await ui.press()
        assert ui.selected == "c"


async def test_a_pane_remembers_its_selection():
    async with shown(FakeBox(mixed())) as ui:
        await ui.press("1", "G", "2", "1")
        assert ui.selected == "steady"


async def test_the_filter_narrows_as_one_types_and_its_letters_are_no_commands():
    async with shown(FakeBox(mixed())) as ui:
        await ui.press("/", *"stead")
        assert "steady" in ui.text and "looper" not in ui.text
        await ui.press("q")
        assert "Nothing matches 'steadq'" in ui.text
        await ui.press("backspace", "enter")
        assert ui.selected == "steady" and "/stead" in ui.text
        await ui.press("escape")
        assert "looper" in ui.text


async def test_problems_only_hides_healthy_rows():
    async with shown(FakeBox(mixed())) as ui:
        await ui.press("1", "p")
        assert "looper" in ui.text and "steady" not in ui.text


async def test_evidence_follows_its_row_and_says_when_that_is_gone():
    evidence = Evidence(says_from="the manager", command="systemctl show looper")
    box = FakeBox([row("looper", "crash-loop", evidence=evidence)])
    async with shown(box) as ui:
        await ui.press("enter")
        assert "the manager" in ui.text and "$ systemctl show looper" in ui.text
        box.set([row("looper")])
        await ui.sees("OK running")
        box.set([])
        await ui.sees("GONE")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (["l"], "line 99 of [bold]looper"),
        (["?"], "go back, or clear the filter"),
        (["S"], "no ~/.openclaw"),
        (["A"], "NO EFFECT  restart old-one"),
        (["w", *"code", "enter"], "MEMORY.md:7"),
    ],
)
async def test_each_page_opens_and_closes(keys, expected):
    async with shown(FakeBox(mixed())) as ui:
        await ui.press(*keys)
        await ui.sees(expected)
        await ui.press("escape")
        assert ui.app.screen is ui.app.main


async def test_the_palette_reaches_a_pane():
    async with shown(FakeBox(mixed())) as ui:
        ui.type_ahead("colon", *"mou", "enter")
        await ui.sees("/mnt/nas is ok")
        await ui.press("ctrl+p", *"zzz", "enter")
        assert "Nothing has that name." in ui.text


async def test_a_key_that_does_not_apply_says_why():
    async with shown(FakeBox([row("looper", "crash-loop", fixes=["restart"])])) as ui:
        await ui.press("m")
        await ui.sees("Remount does not apply to looper. Press r for restart.")


async def test_a_log_is_searched_wrapped_and_followed():
    box = FakeBox(mixed())
    lines = [f"line {number}" for number in range(100)] + ["long " * 30 + "tail"]

    async def logs(finding):
        return list(lines)

    box.logs = logs
    async with shown(box) as ui:
        await ui.press("l")
        await ui.sees("tail")
        assert "following" in ui.text
        await ui.press("W")
        assert "tail" not in ui.text
        await ui.press("g")
        await ui.sees("paused")
        await ui.press("/", *"77", "enter")
        assert "line 77" in ui.text and "line 78" not in ui.text
        lines.append("line 177")
        await ui.sees("line 177")


async def test_the_help_is_searched_and_gives_each_state_its_meaning():
    async with shown(FakeBox(mixed())) as ui:
        await ui.press("?", "/", *"ghost")
        assert "It cannot start" in ui.text and "crash-loop" not in ui.text


async def test_a_click_selects_a_row_or_opens_a_pane():
    async with shown(FakeBox(mixed())) as ui:
        await ui.pilot.click(offset=(30, ui.line_of("sync")))
        assert ui.selected == "sync"
        await ui.pilot.click(offset=(ui.text.splitlines()[1].index("mounts"), 1))
        await ui.press()
        assert ui.selected == "/mnt/nas"


async def test_copy_takes_the_remedy():
    async with shown(FakeBox(mixed())) as ui:
        await ui.press("Y")
        assert ui.app.clipboard == "systemctl edit x"


async def test_keys_can_be_remapped():
    box = FakeBox(mixed())
    async with shown(box, config='[keys]\ndown = "n"\nrefresh = "R"\nlogs = "L"') as ui:
        assert "L logs" in ui.text
        await ui.press("j", "ctrl+r")
        assert (ui.selected, box.asked) == ("looper", [])
        await ui.press("n", "R")
        assert (ui.selected, box.asked) == ("sync", [("refresh", False)])


async def test_the_theme_key_turns_the_screen_light():
    async with shown(FakeBox(mixed())) as ui:
        assert ui.app.screen.styles.background.brightness < 0.2
        await ui.press("T")
        assert ui.app.screen.styles.background.brightness > 0.8


async def test_old_data_and_a_reader_that_has_stopped_are_never_called_live():
    box = FakeBox([row("steady", "unknown", as_of=NOW)])
    async with shown(box) as ui:
        assert "old data" in ui.text and "live" not in ui.text
        box.alive_at = time.time() - 600
        box.set([row("steady")])
        await ui.sees("STALE 10m")


@pytest.mark.parametrize("rows", [[], [row("/", "ok", "mounts")]])
async def test_with_nothing_to_watch_it_says_where_it_looked_and_offers_the_demo(rows):
    async with shown(FakeBox(rows)) as ui:
        assert "no ~/.openclaw" in ui.text and "notgreen demo" in ui.text
        await ui.press("d")
        assert ui.app.return_value == "demo"


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_markup_stays_text_on_every_screen(size):
    name = "[red]x[/][@click=app.quit]"
    blocks = [Lines(name, [name]), Table(name, [name], [[name]])]
    odd = row(name, "ghost", fixes=["restart"], evidence=Evidence(blocks=blocks))
    async with shown(FakeBox([odd]), size) as ui:
        for key in ("0", "enter", "r", "a", "Y", "s"):
            await ui.press(key)
            await ui.sees(name)
            await ui.press("escape")
        await ui.press("ctrl+p", *"restart")
        await ui.sees(f"restart {name}")


@pytest.mark.parametrize("size", [(40, 10), (20, 5), (5, 2), (300, 80)])
async def test_every_size_is_survived_and_resizing_keeps_the_selection(size):
    rows = [*mixed(), row("日本語のユニット" * 9, "ghost", gauge=(5, 0), trend=[1, 1])]
    async with shown(FakeBox(rows)) as ui:
        await ui.press("j", "j")
        await ui.pilot.resize_terminal(*size)
        for key in ("enter", "?", "S", "a", "1"):
            await ui.press(key, "escape")
        await ui.pilot.resize_terminal(80, 24)
        await ui.press()
        assert ui.selected == "sync"
