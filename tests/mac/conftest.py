import json
import os
import plistlib
import subprocess
import sys

import pytest

from notgreen.systems.launchd.survey import survey
from notgreen.toolkit.launchd import plists
from tests.support import ROOT
from tests.support.in_process import judged, scope_of

DOMAIN = f"gui/{os.getuid()}"


class Launchd:
    """Plists in the test's home, and the state of the stand-in `launchctl`."""

    def __init__(self, home):
        self.home = home

    def define(self, label, command=("/bin/sh",), **keys):
        content = plistlib.dumps({"Label": label, "ProgramArguments": list(command), **keys})
        return self.home.write(f"Library/LaunchAgents/{label}.plist", content)

    def stage(self, label, state="not running", runs=1, code=None, domain=DOMAIN, **more):
        """Have launchctl say this of it. Underscores in a field's name stand for spaces."""
        plist = self.home / f"Library/LaunchAgents/{label}.plist"
        fields = {"path": str(plist), "state": state, "runs": runs}
        if plist.exists():
            fields["arguments"] = plistlib.loads(plist.read_bytes())["ProgramArguments"]
        fields["last exit code"] = "(never exited)" if code is None else code
        fields |= {name.replace("_", " "): value for name, value in more.items()}
        self.home.write(f".launchd/{domain.replace('/', ':')}:{label}.json", json.dumps(fields))

    def load(self, plist):
        subprocess.run(["launchctl", "bootstrap", DOMAIN, plist], check=True)

    def unload(self, label):
        subprocess.run(["launchctl", "bootout", f"{DOMAIN}/{label}"], check=True)

    def rows(self, pane="units", config="", owner="user", **moment):
        readings = survey(scope_of(self.home, config), owner).readings
        return judged(pane, [r for r in readings if r.pane == pane], config=config, **moment)

    @property
    def changes(self):
        return (self.home / ".launchd/changes").read_text().replace(f"{DOMAIN}/", "").splitlines()


@pytest.fixture
def launchd(home, monkeypatch):
    ahead = f"{ROOT / 'tests/rigs/mac'}:{os.path.dirname(sys.executable)}"
    monkeypatch.setenv("PATH", f"{ahead}:{os.environ['PATH']}")
    monkeypatch.setattr(plists, "LIBRARY", home.path.parent / "Library")
    return Launchd(home)


@pytest.fixture
def young():
    """The pid of a process that has just started."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process.pid
