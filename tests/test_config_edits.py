"""Our own config is edited while notgreen runs."""

import asyncio
import subprocess
import urllib.request

import pytest

from notgreen.config.loading import load_config
from notgreen.model.fixes import Refused
from tests.support import NOTGREEN, eventually
from tests.support.budget import ID, plant_budget
from tests.support.live import plan_for, row, running, until
from tests.support.sshd import free_port
from tests.support.stand_ins import http_server
from tests.support.terminal import terminal
from tests.ui.fake_box import shown

pytestmark = pytest.mark.slow

CONFIG = ".config/notgreen/config.toml"
QUICK = '[refresh]\npoll = "1s"\n[watch]\ndebounce = 0\nrecover_after = 0\n'


def edit(home, old, new):
    path = home / CONFIG
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


async def test_a_good_edit_applies_and_a_bad_one_keeps_the_old_config_and_says_so(home):
    plant_budget(home)
    async with running(plan_for("--only", "budgets,setup")) as box:
        assert row(box, id=ID, state="truncated") and not row(box, pane="setup")
        edit(home, "max_chars = 100", "max_chars = 9000")
        await until(lambda: row(box, id=ID, state="ok"))

        edit(home, "max_chars", "max_char")
        broken = await until(lambda: row(box, pane="setup", state="invalid"))
        assert "max_char: unknown key" in broken.really and "older config" in broken.really
        (home / CONFIG).unlink()
        await until(lambda: "No such file" in row(box, pane="setup").really)
        assert row(box, id=ID, state="ok")

        plant_budget(home)
        await until(lambda: row(box, id=ID, state="truncated") and not row(box, pane="setup"))


async def test_a_quiet_box_is_read_often_enough_for_a_short_stale_after(home):
    plant_budget(home, before='refresh.poll = "1h"\nconsole.stale_after = "1s"')
    async with running(plan_for("--only", "budgets")) as box:
        settled = box.alive_at + 3
        await until(lambda: box.alive_at > settled)


@pytest.mark.parametrize(("flags", "read_only"), [([], False), (["--read-only"], True)])
async def test_an_edit_cannot_undo_the_read_only_flag(home, flags, read_only):
    plant_budget(home, before="read_only = true")
    plan = plan_for("--only", "budgets", *flags)
    async with running(plan) as box:
        edit(home, "true", "false")
        await until(lambda: not plan.scope.config.read_only)
        assert box.read_only == read_only


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
async def test_a_row_is_ignored_for_good_from_the_console(home, encoding, newline):
    plant_budget(home, after="# café")
    path = home / CONFIG
    before = path.read_text().replace("\n", newline).encode(encoding)
    path.write_bytes(before)
    async with running(plan_for("--only", "budgets"), start=False) as box, shown(box) as ui:
        await ui.sees("notes.md")
        await ui.press("a", *"mine", "tab", "tab", "space", "enter")
        await until(lambda: row(box, id=ID, ignored="mine"))
    assert path.read_bytes().startswith(before)
    (entry,) = load_config(path, required=True).ignore
    assert (entry.id, entry.state, entry.reason) == (ID, "truncated", "mine")


@pytest.mark.parametrize(
    ("before", "reason"), [("ignore = []", "cannot be added"), ("read_only = true", "read-only")]
)
async def test_a_config_that_cannot_take_an_ignore_is_left_as_it_is(home, before, reason):
    plant_budget(home, before=before)
    text = (home / CONFIG).read_text()
    async with running(plan_for("--only", "budgets")) as box:
        with pytest.raises(Refused, match=reason):
            await asyncio.wait_for(box.ignore(row(box, id=ID), "mine"), 30)
    assert (home / CONFIG).read_text() == text


def test_watch_takes_new_channels_and_ports_and_tells_of_a_bad_edit(home):
    with http_server({"/a": "ok", "/b": "ok"}) as server:

        def heard(path):
            return [each.json() for each in server.requests if each.path == path]

        plant_budget(home, before=QUICK, after=f'[[alert]]\nwebhook = "{server.url}/a"\n')
        with subprocess.Popen([*NOTGREEN, "watch"], stdout=subprocess.DEVNULL) as watch:
            try:
                eventually(lambda: heard("/a"))
                port = free_port()
                second = f'listen = "{port}"\n[[alert]]\nname = "b"\nwebhook = "{server.url}/b"\n'
                edit(home, QUICK, QUICK + second)
                assert "notes.md" in eventually(lambda: heard("/b"))[0]["title"]
                edit(home, "debounce", "debunce")
                eventually(lambda: len(heard("/a")) > 1)
                assert [each["findings"][0]["subject"] for each in heard("/a")] == [
                    "notes.md",
                    "config.toml",
                ]
                with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as metrics:
                    assert b"notgreen_" in metrics.read()
            finally:
                watch.terminate()


@pytest.mark.parametrize("command", [[], ["kiosk"]])
def test_a_screen_starts_again_for_new_keys_and_shows_a_bad_edit(home, command):
    plant_budget(home, after="[keys]\n")
    with terminal([*NOTGREEN, *command], (100, 30)) as window:
        window.wait_for("notes.md")
        edit(home, "[keys]", "[kees]")
        window.wait_for("kees: unknown key")
        edit(home, "[kees]", '[console]\nglyphs = "ascii"\n[keys]\nquit = "Z"')
        eventually(lambda: (text := window.text).isascii() and "notes.md" in text)
        window.press("Z")
        window.wait_for("EXIT 0")
