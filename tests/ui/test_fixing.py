from msgspec.structs import replace

from notgreen.model.fixes import Options, Refused
from tests.support.budget import LONG, plant_budget
from tests.support.live import plan_for, running, until
from tests.ui.fake_box import FakeBox, row, shown


def box_with(fix="restart", **preview):
    box = FakeBox([row("looper", "crash-loop", fixes=[fix]), row("other", "failed")])
    box.previewed = replace(box.previewed, **preview)
    return box


async def test_a_fix_is_previewed_runs_on_y_and_leaves_the_console_usable():
    box = box_with()
    box.may_finish.clear()
    async with shown(box) as ui:
        assert "r restart" in ui.text
        await ui.press("r")
        await ui.sees("1. Stop it")
        assert box.asked == []
        await ui.press("y")
        await ui.sees("waiting for the queue")
        await ui.press("j")
        assert ui.selected == "other" and "r restart" not in ui.text
        box.may_finish.set()
        await ui.sees("FIXED")
        assert "cp /backups/old there" in ui.text
        await ui.press("escape")
        assert "FIXED" not in ui.text
    assert box.asked == [("restart", "looper", Options())]


async def test_any_other_key_cancels():
    box = box_with()
    async with shown(box) as ui:
        for key in ("n", "enter", "r", "q", "Y"):
            await ui.press("r")
            await ui.sees("1. Stop it")
            await ui.press(key)
            assert ui.app.screen is ui.app.main
    assert box.asked == []


async def test_a_name_must_be_typed_where_the_fix_asks_for_it():
    box = box_with("disable", type_to_confirm="looper")
    async with shown(box) as ui:
        await ui.press("s")
        await ui.sees("Type looper")
        await ui.press("y", "enter")
        assert box.asked == []
        await ui.press("backspace", *"looper", "enter")
        await ui.sees("FIXED")


async def test_confirm_false_skips_the_preview_only_where_nothing_is_lost():
    box = box_with()
    async with shown(box, config="confirm = false") as ui:
        await ui.press("r")
        await ui.sees("FIXED")
        box.previewed.could_lose = ["the queue"]
        await ui.press("r")
        await ui.sees("the queue")
    assert len(box.asked) == 1


async def test_confirm_false_still_asks_about_a_row_that_slid_under_the_cursor():
    box = box_with()
    async with shown(box, config="confirm = false") as ui:
        box.set([row("other", "failed", fixes=["restart"])])
        ui.app.main._displaced_at += 60
        await ui.press("r")
        await ui.sees("restart other")
    assert box.asked == []


async def test_keys_typed_ahead_go_where_they_would_have_gone_slowly():
    box = box_with()
    async with shown(box, config="confirm = false") as ui:
        ui.type_ahead("slash", *"loop", "enter", "a", *"rqs", "tab", "backspace", "w", "enter")
        await until(lambda: box.asked)
        assert ui.app.main.filter == "loop"
    assert box.asked == [("acknowledge", "looper", "rqs", 7 * 86400)]


async def test_a_y_typed_before_the_preview_is_no_answer():
    box = box_with()
    async with shown(box) as ui:
        ui.type_ahead("r", "y", "y")
        await ui.sees("1. Stop it")
        await ui.press()
        assert "1. Stop it" in ui.text and box.asked == []


async def test_the_end_of_a_long_preview_can_be_read_above_the_name_field():
    box = box_with("disable", type_to_confirm="looper", steps=[f"Do {n}" for n in range(40)])
    async with shown(box, size=(60, 16)) as ui:
        await ui.press("s")
        await ui.sees("the arrows show more")
        await ui.press(*["pagedown"] * 6)
        assert ui.line_of("Do 39") < ui.line_of("Type looper")


async def test_options_are_checked_and_previewed_again():
    box = box_with("compact", options=["max_lines"])
    plain = box.previewed
    box.previewed = lambda options: replace(plain, steps=[f"Keep {options.max_lines}"])
    async with shown(box) as ui:
        await ui.press("c")
        await ui.sees("Keep None")
        await ui.press("o")
        await ui.sees("Trim to")
        await ui.press("x", "enter")
        await ui.sees("not a whole number")
        await ui.press("backspace", "4", "0", "enter")
        await ui.sees("Keep 40")
        await ui.press("y")
        await ui.sees("FIXED")
    assert box.asked == [("compact", "looper", Options(max_lines=40))]


async def test_a_refusal_shows_what_to_type_instead():
    box = box_with()
    box.previewed = Refused("it belongs to root", "sudo systemctl restart looper")
    async with shown(box) as ui:
        await ui.press("r")
        await ui.sees("sudo systemctl restart looper")
        await ui.press("Y")
        assert ui.app.clipboard == "sudo systemctl restart looper"
    assert box.asked == []


async def test_a_preview_that_breaks_leaves_the_console_open():
    box = box_with()
    box.previewed = TypeError("a secret")
    async with shown(box) as ui:
        await ui.press("r")
        await ui.sees("failed at that: TypeError.")
        await ui.press("escape", "j")
        assert ui.selected == "other"


async def test_unpin_all_lists_and_clears_only_the_pinned():
    states = {"a": "pinned", "b": "pinned", "c": "pinned-default"}
    box = FakeBox([row(name, state, "sessions", fixes=["unpin"]) for name, state in states.items()])
    async with shown(box) as ui:
        await ui.press("U")
        await ui.sees("Clears 2 sessions")
        await ui.press("y")
        await ui.sees("FIXED  unpin sessions/toy/b")
    assert [asked[1] for asked in box.asked] == ["a", "b"]


async def test_acknowledging_needs_a_reason_and_takes_an_expiry():
    box = box_with()
    async with shown(box) as ui:
        await ui.press("a", "enter")
        await ui.sees("Give a reason")
        await ui.press(*"known", "tab", "backspace", "w", "enter")
    assert box.asked == [("acknowledge", "looper", "known", 7 * 86400)]


async def test_a_real_budget_is_edited_and_a_refused_text_is_not_lost(home):
    notes = plant_budget(home)
    async with running(plan_for("--only", "budgets"), start=False) as box, shown(box) as ui:
        await ui.sees("c compact")
        await ui.press("c")
        await ui.sees("240 over")
        await ui.press("x")
        await ui.sees("241 over")
        await ui.press("ctrl+s")
        await ui.sees("241 over the limit")
        await ui.press("escape")
        await ui.sees("xThe garage")
        await ui.press("escape")
        await ui.sees("Press esc again")
        assert notes.read_text() == LONG
        await ui.press("f7", *"Short", "ctrl+s")
        await ui.sees("Lines removed")
        assert "CHANGED WHILE" not in ui.text
        await ui.press("ctrl+c")
        await ui.sees("1  Short")
        notes.write_text(f"The agent's new entry\n{LONG}")
        await ui.press("ctrl+s")
        await ui.sees("CHANGED WHILE YOU EDITED")
        await ui.press("y")
        await ui.sees("FIXED")
        await ui.sees("Nothing is wrong.")
    assert notes.read_text() == "Short"
