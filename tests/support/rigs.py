"""Runs a test marked `rig` inside the rigs that it names.

    @pytest.mark.rig("with-systemd")
    @pytest.mark.rig("with-systemd -u")
    @pytest.mark.rig("dead-mount", "with-systemd", MOUNT_CACHE="600")

The test is run again by a pytest in there, so it and its fixtures see the rig's variables.
That takes seconds, so it counts as `slow`.
"""

import os
import re
import subprocess
import sys

import pytest

from tests.support import IN_RIG, ROOT, need
from tests.support.needs import need_another_user, need_programs

CANNOT_RUN_HERE = 77


def pytest_configure(config):
    config.addinivalue_line("markers", "rig(*names, **env): run inside these rigs")


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    if os.environ.get(IN_RIG):
        return
    for item in items:
        if marker := item.get_closest_marker("rig"):
            item.add_marker("slow")
            item.setup = lambda: None  # its fixtures belong inside
            item.runtest = lambda item=item, marker=marker: run_inside(item, marker)


def run_inside(item, marker):
    need_programs("setpriv", "unshare")
    rigs = []
    for rig in marker.args:
        name, *flags = rig.split()
        if name == "with-systemd":
            need_programs("systemctl", "dbus-daemon")
        if "-u" in flags:
            need_another_user()
        rigs += [str(ROOT / "tests/rigs" / name), *flags]
    plugins = ["-p", "pytest_asyncio.plugin", "-p", "pytest_timeout", "-p", "no:cacheprovider"]
    done = subprocess.run(
        [*rigs, sys.executable, "-m", "pytest", "-q", *plugins, item.nodeid],
        env={**os.environ, **marker.kwargs, IN_RIG: "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    need(done.returncode != CANNOT_RUN_HERE, done.stdout.strip().rpartition("\n")[2])
    if done.returncode:
        pytest.fail(done.stdout, pytrace=False)
    if skipped := re.search(r"(?m)^ +1 skipped: (.*)", done.stdout):
        pytest.skip(skipped[1])
    assert "1 passed" in done.stdout, done.stdout
