import os
import subprocess
from pathlib import Path

import pytest

from tests.box import image
from tests.box.machine import Box, booted
from tests.support.needs import need_capture, need_programs, need_root


@pytest.fixture(scope="session")
def box():
    """One box serves every test, so each takes away what it has set up."""
    need_root()
    need_programs("debootstrap", "mke2fs", "qemu-system-x86_64", "ssh", "unshare")
    if folder := os.environ.get("NOTGREEN_BOX_RUNNING"):
        running = Box(Path(folder))
        running.install()
        yield running
        return
    image.build()
    with booted() as running:
        yield running


@pytest.fixture
def afterwards(box):
    """Takes a login and a script, to be run when the test ends. History is forgotten too."""
    scripts = [(box.root, "rm -rf /home/*/.local/state/notgreen /home/*/.config/notgreen")]
    yield lambda login, script: scripts.append((login, script))
    for login, script in reversed(scripts):
        login.attempt(f"set +e; {script}")


@pytest.fixture
def load(box, afterwards):
    """Gives an engine an image. Every container of that engine is removed when the test ends."""

    def give(client, archive):
        box.demo.run(f"{client} load --quiet", archive)
        at_once = "--time 0 --depend" * (client == "podman")
        afterwards(box.demo, f"{client} rm --force {at_once} $({client} ps --all --quiet)")

    return give


@pytest.fixture
def captured(afterwards):
    """Copies a folder that a real program wrote into an account's home."""

    def copy(login, capture, folder):
        packed = subprocess.check_output(["tar", "--create", "-C", need_capture(capture), folder])
        afterwards(login, f"rm -rf {folder}")
        login.run(f"tar --extract; chmod -R u+w {folder}; chmod 700 {folder}", packed)

    return copy
