import gc
import os

import pytest

from tests.support import ROOT, Home
from tests.support.needs import need_capture

pytest_plugins = ["pytester", "tests.support.needs", "tests.support.rigs", "tests.support.sshd"]


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left to `make test-slow`")


def pytest_collection_finish():
    """What has been imported by now stays, so no collection of garbage need walk through it."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home that notgreen takes for the user's own."""
    path = tmp_path / "home"
    path.mkdir()
    moved = ("OPENCLAW_", "HERMES_", "CLAUDE_", "SUDO_", "XDG_CONFIG", "XDG_STATE", "XDG_DATA")
    for name in [name for name in os.environ if name.startswith(moved)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("TZ", "UTC")
    # The only manager that a test may read is the one in the with-systemd rig.
    in_rig = "UNIT_DIR" in os.environ and "MANAGER_PID" in os.environ
    monkeypatch.setenv(
        "NOTGREEN_WITHOUT", "cron,containers,accounts" + ("" if in_rig else ",systemd")
    )
    return Home(path)


@pytest.fixture
def capture(home):
    """Copies a home that a real program wrote into the test's home."""

    def copy(name):
        need_capture(name)
        return home.fill_from(name)

    return copy


@pytest.fixture
def documented():
    """The block of code on a page of the manual that holds some text."""

    def block(page, text):
        blocks = (ROOT / "docs" / page).read_text().split("```")[1::2]
        return next(block for block in blocks if text in block).partition("\n")[2]

    return block
