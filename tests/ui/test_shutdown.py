"""However the terminal is lost, the console ends its workers and tidies up."""

import os
import pty
import select
import signal
import termios
from contextlib import suppress

import psutil
import pytest

from tests.support import NOTGREEN, eventually
from tests.support.budget import plant_budget
from tests.support.terminal import are_gone, terminal

pytestmark = pytest.mark.slow


@pytest.fixture
def temporary(home, tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    return folder


@pytest.fixture
def demo(temporary):
    """On a bare pseudo-terminal, which the test reads, stalls or closes."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "TMPDIR": str(temporary), "TERM": "xterm-256color"}
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    process = psutil.Popen([*NOTGREEN, "demo"], env=env, start_new_session=True, **streams)
    with open(ours, "r+b", buffering=0) as screen, open(theirs, "rb") as line:
        yield process, screen, line
    with suppress(psutil.NoSuchProcess):
        process.kill()
    process.wait()


def stall_while_drawing(screen, line):
    """As a dead network does. Returns once the console can draw, and so read, no more."""
    seen = bytearray()

    def has_drawn():
        while select.select([screen], [], [], 0)[0]:
            seen.extend(screen.read(1 << 16))
        return b"FAIL" in seen

    eventually(has_drawn)
    termios.tcflow(line, termios.TCOOFF)
    for key in b"12345678" * 6:
        screen.write(bytes([key]))
        select.select([], [], [], 0.04)


@pytest.mark.parametrize("command", [[], ["kiosk"], ["demo"]])
@pytest.mark.parametrize("signalled", [True, False])
def test_a_hang_up_leaves_nothing_behind(home, temporary, command, signalled):
    plant_budget(home)
    apart = [] if signalled else ["setsid", "--wait"]
    with terminal([*apart, *NOTGREEN, *command], TMPDIR=temporary) as window:
        window.wait_for("FAIL")
        processes = window.processes
    assert len(processes) > 1
    eventually(lambda: are_gone(processes))
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("ending", ["closed", signal.SIGHUP, signal.SIGTERM])
def test_a_terminal_that_takes_no_more_does_not_keep_it(demo, temporary, ending):
    process, screen, line = demo
    stall_while_drawing(screen, line)
    workers = process.children(recursive=True)
    screen.close() if ending == "closed" else process.send_signal(ending)
    assert process.wait(30) >= 0, "it was killed, rather than leaving"
    eventually(lambda: are_gone(workers))
    assert not list(temporary.iterdir())


def test_hang_ups_from_the_start_to_the_end_leave_nothing_behind(demo, temporary):
    process, _, _ = demo
    eventually(lambda: any(temporary.glob("*/home")))
    while process.poll() is None:
        process.send_signal(signal.SIGHUP)
        with suppress(psutil.TimeoutExpired):
            process.wait(0.002)
    assert not list(temporary.iterdir())
