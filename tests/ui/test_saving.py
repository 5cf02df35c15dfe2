"""Saving a fact from the why page, on a real box."""

from tests.support.live import plan_for, running
from tests.support.openclaw_home import OpenClawHome, said
from tests.ui.fake_box import shown


def chatted(home):
    claw = OpenClawHome(home, "2026.9.6")
    claw.chat("main", said("The gate is green"))
    return claw.note("MEMORY.md", "- Old.\n")


async def test_the_fact_is_edited_previewed_saved_and_asked_about_again(home):
    path = chatted(home)
    async with running(plan_for("--only", "budgets"), start=False) as box, shown(box) as ui:
        await ui.press("w", *"gate", "enter")
        await ui.sees("M save to memory")
        await ui.press("M")
        await ui.sees("The fact")
        await ui.press("end", "!", "enter")
        await ui.sees("Ask why again")
        assert path.read_text() == "- Old.\n"
        await ui.press("y")
        await ui.sees("in-prompt  openclaw")
        assert "FIXED" in ui.text and "save to memory" not in ui.text
    assert path.read_text() == "- Old.\n- The gate is green!\n"


async def test_a_read_only_console_has_no_such_key(home):
    path = chatted(home)
    plan = plan_for("--only", "budgets", "--read-only")
    async with running(plan, start=False) as box, shown(box) as ui:
        await ui.press("w", *"gate", "enter")
        await ui.sees("only-in-chat")
        assert "save to memory" not in ui.text and "Press M" not in ui.text
        await ui.press("M")
        await ui.sees("read-only")
    assert path.read_text() == "- Old.\n"
