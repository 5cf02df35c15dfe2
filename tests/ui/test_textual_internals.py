"""Each of these fails when Textual changes something private that we lean on."""

import gc
import re
import weakref
from pathlib import Path

import pytest
from textual._styles_cache import StylesCache
from textual.drivers import linux_driver

import notgreen
from notgreen.ui.textual_internals.escape import keep_escapes
from notgreen.ui.textual_internals.leaks import release_closed_screens
from tests.support.live import until
from tests.ui.fake_box import FakeBox, row, shown


def test_no_other_folder_imports_a_private_part_of_textual():
    private = re.compile(r"^\s*(from|import) textual\S*(\._|\.drivers| import .*\b_)", re.M)
    files = Path(notgreen.__file__).parent.rglob("*.py")
    assert {f.parent.name for f in files if private.search(f.read_text())} == {"textual_internals"}


@pytest.mark.parametrize(("alt", "keys"), [(False, ["escape", "x"]), (True, [])])
def test_the_drivers_parser_gives_up_an_escape_unless_alt_has_a_use(monkeypatch, alt, keys):
    monkeypatch.setattr(linux_driver, "XTermParser", linux_driver.XTermParser)
    keep_escapes(lambda character: alt)
    assert "XTermParser" in linux_driver.LinuxDriver.run_input_thread.__code__.co_names
    assert [event.key for event in linux_driver.XTermParser().feed("\x1bx")] == keys


async def test_drawing_fills_the_cache_that_we_empty():
    async with shown(FakeBox([row("gateway")])) as ui:
        await ui.press("question_mark")
        assert StylesCache.get_inner_outer.cache_info().currsize
        release_closed_screens()
        assert not StylesCache.get_inner_outer.cache_info().currsize


async def test_a_toast_has_a_holder_that_we_remove():
    async with shown(FakeBox([row("gateway")])) as ui:
        ui.app.say("Hello.")
        await ui.sees("Hello.")
        assert len(ui.app.screen.query("ToastHolder")) == 1
        ui.app.clear_notifications()
        await until(lambda: not ui.app.screen.query("ToastHolder"))


async def test_a_closed_filter_field_is_freed():
    async with shown(FakeBox([row("gateway")])) as ui:
        await ui.press("slash")
        field = weakref.ref(ui.app.focused)
        await ui.press("escape", *["slash", "escape"] * 4)  # the last few layouts are cached
        release_closed_screens()
        await until(lambda: gc.collect() >= 0 and field() is None)


async def test_copied_text_reaches_the_terminal_and_textuals_own_clipboard(monkeypatch):
    async with shown(FakeBox([row("gateway")])) as ui:
        written = []
        monkeypatch.setattr(ui.app._driver, "write", written.append)
        ui.app.copy_to_clipboard("hi")
        assert (written, ui.app.clipboard) == (["\x1b]52;c;aGk=\a"], "hi")
