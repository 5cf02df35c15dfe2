"""The real user manager of the with-systemd rig."""

import importlib.util
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import eventually, need

NO_PYSTEMD = (
    "needs pystemd, which a new .venv gets where it can be built"
    " (apt install gcc libsystemd-dev pkg-config python3-dev)"
)
both_backends = pytest.mark.parametrize("backend", ["pystemd", "systemctl"])


class Manager:
    def __init__(self, home, backend="auto", config=""):
        need(backend != "pystemd" or importlib.util.find_spec("pystemd"), NO_PYSTEMD)
        self.folder = Path(os.environ["UNIT_DIR"])
        self.pid = int(os.environ["MANAGER_PID"])
        home.configure(f'[units]\nbackend = "{backend}"\nsettle = "1s"\n{config}')

    def ctl(self, *arguments):
        owner = self.folder.stat().st_uid
        done = subprocess.run(
            ["systemctl", "--user", *arguments], capture_output=True, text=True, user=owner
        )
        return done.stdout.strip()

    def get(self, unit, name):
        return self.ctl("show", "--value", "-p", name, unit)

    def wait(self, unit, name, holds):
        eventually(lambda: holds(self.get(unit, name)))

    def write(self, kind, **units):
        """Each unit's settings are split at semicolons."""
        names = [f"{name.replace('_', '-')}.{kind}" for name in units]
        for name, settings in zip(names, units.values(), strict=True):
            lines = [f"[{kind.title()}]", *settings.split("; "), ""]
            (self.folder / name).write_text("\n".join(lines))
        self.ctl("daemon-reload")
        return names

    def start(self, kind="service", **units):
        self.ctl("start", "--no-block", *self.write(kind, **units))


def by_name(checked, pane):
    rows = checked.rows(pane=pane, system="systemd")
    return {row["subject"].rpartition(".")[0]: row for row in rows}


def states(rows):
    return {name: row["state"] for name, row in rows.items()}
