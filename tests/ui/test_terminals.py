"""The real command in a real terminal."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import NOTGREEN, eventually
from tests.support.budget import SHORT, plant_budget
from tests.support.sshd import write_script
from tests.support.terminal import are_gone, terminal

pytestmark = pytest.mark.slow


@pytest.fixture
def notes(home):
    return plant_budget(home)


def test_a_change_on_disk_shows_and_resizing_redraws(notes):
    with terminal(NOTGREEN) as window:
        window.wait_for("FAIL truncated", "live")
        window.tmux("resize-window", "-x", 160, "-y", 45)
        window.wait_for("4 budgets 1 fail")
        notes.write_text(SHORT)
        window.wait_for("4 budgets 1 ok")
        window.press("q")
        window.wait_for("EXIT 0")


@pytest.mark.parametrize("command", [[], ["kiosk"]])
@pytest.mark.parametrize("locale", [{"LANG": "C"}, {"LC_ALL": "en_US.ISO-8859-1"}])
def test_a_locale_without_utf8_gets_ascii(notes, command, locale):
    with terminal([*NOTGREEN, *command], (150, 40), **locale) as window:
        assert window.wait_for("FAIL Budgets").isascii()


def test_the_linux_console_gets_16_colours_and_its_own_glyphs(notes):
    with terminal(NOTGREEN, (150, 40), TERM="linux") as window:
        window.wait_for("FAIL truncated").encode("cp437")
        assert "[31m" in window.styled and not re.search(r"[34]8;[25];", window.styled)


def test_without_colour_the_selected_row_still_stands_out(notes):
    with terminal(NOTGREEN, NO_COLOR="1") as window:
        window.wait_for("FAIL truncated", "live")
        codes = set(";".join(re.findall(r"\x1b\[([\d;]*)m", window.styled)).split(";"))
        assert codes <= {"", "0", "1", "2", "7", "22", "27", "39", "49"}
        selected = next(line for line in window.styled.splitlines() if "Budgets" in line)
        assert re.search(r"\x1b\[(\d+;)*7m", selected)


def test_copy_reaches_the_clipboard_through_tmux(notes):
    with terminal(NOTGREEN) as window:
        window.tmux("set", "-s", "set-clipboard", "on")
        window.wait_for("FAIL truncated")
        window.press("Y")
        assert "notes.md" in eventually(lambda: window.tmux("show-buffer"))


@pytest.mark.parametrize(
    ("opening", "opened", "following", "expected"),
    [
        ("?", "this row's log", "S", "Sources"),
        ("?", "this row's log", "5", "nothing to watch here"),
        ("/", "words that must", "5", "nothing to watch here"),
        ("a", "Reason", "Enter", "esc back"),
    ],
)
def test_an_escape_counts_although_a_key_comes_with_it(notes, opening, opened, following, expected):
    with terminal(NOTGREEN, (100, 50)) as window:
        window.wait_for("FAIL truncated", "live")
        window.press(opening)
        window.wait_for(opened)
        window.press("Escape", following)
        window.wait_for(expected)
        window.press("Escape")
        assert opened not in window.wait_for("FAIL truncated", "/ filter")


def test_alt_keys_that_have_a_use_are_not_taken_apart(home):
    plant_budget(home, before='keys.sources = "alt+s"')
    with terminal(NOTGREEN) as window:
        window.wait_for("c compact")
        window.press("M-s")
        window.wait_for("Sources")
        window.press("Escape", "c")
        window.wait_for("240 over")
        window.press("M-q", "F7", "BSpace")
        window.wait_for("100 free")


def test_without_a_terminal_it_says_what_to_use(home):
    done = home.run()
    assert done.returncode == 3 and "ssh -t" in done.stderr


def test_the_console_fixes_through_a_real_sshd_and_a_cut_leaves_nothing(ssh_host):
    host = ssh_host("lanbox", terminal=True)
    notes = plant_budget(host.home)
    with terminal(["ssh", "-t", "lanbox", host.program]) as window:
        window.wait_for("c compact")
        window.press("c")
        window.wait_for("240 over")
        window.press("F7", "BSpace")
        window.wait_for("100 free")
        window.press("S", "C-s")
        window.wait_for("y run")
        window.press("y")
        window.wait_for("FIXED")
        assert notes.read_text() == "S"
        processes = host.sessions
        host.cut()
        eventually(lambda: are_gone(processes))


def test_the_documented_forced_command_gives_the_kiosk_and_no_shell(ssh_host, documented):
    host = ssh_host("lanbox", terminal=True)
    plant_budget(host.home)
    options = documented("kiosk-and-ssh.md", "restrict,pty").partition(" ssh-ed25519")[0]
    options = options.replace("/home/you", str(host.home.path))
    host.authorized_keys.write_text(f"{options} {host.authorized_keys.read_text()}")
    proof = host.home / "a-shell-ran"
    with terminal(["ssh", "-t", "lanbox", shlex.join(["touch", str(proof)])]) as window:
        window.wait_for("FAIL: 1 fail", "READ-ONLY")
        window.press("C-z", "C-\\", "!", "q")
        window.wait_for("EXIT 0")
    assert not proof.exists()


@pytest.mark.rig("with-systemd")
def test_the_documented_unit_shows_the_kiosk_on_a_tty_and_comes_back(home, notes, documented):
    command = shlex.join(["env", "-u", "XDG_CONFIG_HOME", f"HOME={home.path}", *NOTGREEN])
    write_script(home / ".local/bin/notgreen", f'exec {command} "$@"')
    screen, device = os.openpty()
    os.set_blocking(screen, False)
    unit = documented("kiosk-and-ssh.md", "[Service]").replace("User=you", "")
    unit = unit.replace("/home/you", str(home.path)).replace("/dev/tty8", os.ttyname(device))
    unit = unit.replace("Environment=", "Environment=NOTGREEN_WITHOUT=cron,containers ")
    Path(os.environ["UNIT_DIR"], "kiosk.service").write_text(unit)
    for step in (["daemon-reload"], ["start", "kiosk"]):
        subprocess.run(["systemctl", "--user", *step], check=True)
    shown = bytearray()

    def starts():
        with suppress(OSError):
            while True:
                shown.extend(os.read(screen, 1 << 16))
        return sum(b"notes.md" in run for run in shown.split(b"\x1b[?1049h"))

    eventually(lambda: starts() == 1)
    os.write(screen, b"q")
    eventually(lambda: starts() == 2)


@pytest.mark.rig("dead-mount")
def test_a_workspace_on_a_hung_mount_freezes_nothing(home):
    mounts = Path(os.environ["MOUNTS"])
    settings = {"agents": {"defaults": {"workspace": str(mounts / "hung")}}}
    home.write(".openclaw/openclaw.json", settings)
    notes = plant_budget(home)
    with terminal(NOTGREEN, (200, 60)) as window:
        window.wait_for("hung", "FAIL Mounts", "FAIL Budgets")
        notes.write_text(SHORT)
        window.wait_for("FAIL Budgets", "FAIL truncated", gone=True)
        window.press("q")
        window.wait_for("EXIT 0")
