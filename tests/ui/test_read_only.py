"""Every key, on every screen, on a live home that is full of things to fix."""

import string
import time

import pytest

from notgreen.config.keys import keymap
from notgreen.demo.building import build_demo
from notgreen.ui.bindings import CHANGING
from notgreen.ui.console import ConsoleApp
from notgreen.ui.kiosk import KioskApp
from tests.support import Home
from tests.support.live import plan_for, running, until
from tests.support.stand_ins import program
from tests.ui.fake_box import shown

KEYS = keymap({})
EVERY_KEY = [key for action in KEYS.keys() - {"quit"} for key in KEYS[action]]
CHANGING_KEYS = [key for action in CHANGING for key in (*KEYS[action], "y")]


def contents(home):
    return {
        path: path.read_bytes()
        for path in home.path.rglob("*")
        if path.is_file()
        and ".local" not in path.parts
        and not path.name.endswith(("-wal", "-shm"))
    }


@pytest.fixture
def untouched(home, tmp_path, monkeypatch):
    """Plants the demo's faults, and afterwards holds that nothing ran or changed."""
    planted = Home(build_demo(tmp_path, time.time()).scope.home)
    assert planted.path == home.path
    names = ("openclaw", "hermes", "systemctl", "mount", "umount", "bun", "node", "less", "vi")
    programs = [program(home, name) for name in names]
    monkeypatch.setenv("PATH", str(home / ".local/bin"))
    before = contents(home)
    yield
    assert [call for each in programs for call in each.calls] == []
    assert contents(home) == before


def saved_panes():
    """Models and Units would ask the ports that the demo's settings name."""
    return plan_for("--read-only", "--only", "jobs,budgets,index,sessions,upkeep")


@pytest.mark.slow
async def test_no_key_changes_anything_in_read_only_mode(untouched):
    async with running(saved_panes(), start=False) as box, shown(box, kind=ConsoleApp) as ui:
        await until(lambda: not box.report.reading)
        await ui.sees("READ-ONLY")
        assert not any(row.fixes for row in box.report.findings)
        for way_in in ("0", "e", "enter", "?", "S", "A", "w", "ctrl+p"):
            for key in sorted(EVERY_KEY):
                if ui.app.screen is ui.app.main and way_in != "0":
                    ui.app.main.action_do("back")
                    await ui.press(way_in)
                screen = ui.app.screen
                await ui.press(key)
                if ui.app.screen is not screen or ui.app.main.focused:
                    await ui.press("escape")
            ui.app.back_to_main()
        for pane in "24569":
            await ui.press(pane, *CHANGING_KEYS)
            assert ui.app.screen is ui.app.main
        await ui.press("ctrl+p")
        titles = {command.name.split()[0] for command in ui.app.screen.commands}
        assert "help" in titles and not titles & CHANGING
        assert await box.audit() == []


async def test_no_key_leaves_the_kiosks_one_screen(untouched):
    controls = [f"ctrl+{letter}" for letter in string.ascii_lowercase if letter != "c"]
    async with running(saved_panes(), start=False) as box, shown(box, kind=KioskApp) as ui:
        await ui.sees("FAIL")
        await ui.press(*EVERY_KEY, *controls, "y", "!", "f12")
        assert len(ui.app.screen_stack) == 1 and ui.app.return_code is None
        assert await box.audit() == []
