from notgreen.model.pages import Page, Part
from tests.ui.fake_box import FakeBox, agent, row, shown

LONG = "".join(f"line {number}\n" for number in range(100)) + "the spare key\n" * 2
PAGE = Page(
    title="What main got",
    notes=["The model counted 9,000 tokens."],
    source="/home/me/store.db",
    parts=[
        Part(name="MEMORY.md", status="cut", verdict="warn", size=900, text=LONG, recorded=False),
        Part(name="History", size=30, parts=[Part(name="user", size=30, text="[bold]hello")]),
    ],
)


def box_with(read_only=False, **pages):
    session = row("chat", "ok", pane="sessions", owner="main")
    box = FakeBox([session], read_only, [agent("main", pages=list(pages))])
    box.pages = pages
    return box


async def test_a_page_is_read_only_when_opened_and_its_parts_open_in_turn():
    box = box_with(read=PAGE)
    async with shown(box) as ui:
        await ui.sees("R prompt")
        assert box.asked == []
        await ui.press("6", "R")
        await ui.sees("9,000 tokens")
        assert box.asked == [("page", "agents/toy/main", "read", "")]
        assert "~MEMORY.md" in ui.text and "900 characters" in ui.text and "Ask its" not in ui.text
        await ui.press("down", "enter", "enter")
        await ui.sees("[bold]hello")
        await ui.press("escape", "escape", "escape", "K")
        assert ui.app.screen is ui.app.main and len(box.asked) == 1


async def test_a_search_finds_the_part_and_then_the_line():
    async with shown(box_with(read=PAGE)) as ui:
        await ui.press("R", "/", *"hello")
        await ui.sees("History > user")
        assert "MEMORY.md" not in ui.text
        await ui.press("escape", "/", *"spare", "enter", "enter")
        await ui.sees("next match")
        await ui.sees("the spare key")
        assert "line 0" not in ui.text


async def test_an_entry_is_followed_through_every_stage():
    note = Part(name="a note", entry="7", text="Oat milk.")
    stages = [("search", [note]), ("budget", [])]
    parts = [Part(name=name, unit="entries", size=len(held), parts=held) for name, held in stages]
    async with shown(box_with(read=Page(title="A trace", parts=parts))) as ui:
        await ui.press("R")
        await ui.sees("1 entry")
        await ui.press("enter", "enter")
        await ui.sees("search  there")
        assert "budget  not there" in ui.text


async def test_a_question_goes_to_the_search_unless_read_only():
    hits = Page(title="Hits", parts=[Part(name="1. notes.md", status="0.81")])
    box = box_with(read=PAGE, search=hits)
    async with shown(box) as ui:
        await ui.press("R")
        await ui.sees("Ask its search")
        await ui.press("G", "enter", *"key", "enter")
        await ui.sees("1. notes.md")
        assert box.asked[-1] == ("page", "agents/toy/main", "search", "key")
    async with shown(box_with(read_only=True, read=PAGE, search=hits)) as ui:
        await ui.press("R")
        await ui.sees("MEMORY.md")
        assert "Ask its search" not in ui.text
