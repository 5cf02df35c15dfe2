import os
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.support.needs import need_programs
from tests.support.stand_ins import Program

# What `mount` runs for the type fuse.rig: `rig SOURCE FOLDER -o OPTIONS`.
HELPER = f"""
    import runpy
    rig = runpy.run_path({str(ROOT / "tests/rigs/dead-mount")!r})
    source, folder, _, options = args
    if "failing" in options:
        sys.exit("the export is gone")
    mode = Path(folder + ".mode-2")
    mode.write_text("ok")
    fd = os.open("/dev/fuse", os.O_RDWR)
    who = "user_id=4242,group_id=4242" if "private" in options else "user_id=0,group_id=0"
    data = f"fd={{fd}},rootmode=40000,{{who}}".encode()
    assert rig["libc"].mount(source.encode(), folder.encode(), b"fuse.rig", 6, data) == 0
    if pid := os.fork():
        Path(folder + ".pid").write_text(str(pid))
    else:
        os.setsid()
        rig["serve"](fd, mode)
"""


class Rig:
    """The mounts of the dead-mount rig, and more of a test's own beside them."""

    def __init__(self):
        self.top = Path(os.environ["MOUNTS"])
        self.fstab = self.top / "fstab"

    def __truediv__(self, name):
        return self.top / name

    def id(self, name):
        return f"mounts/mounts{self / name}"

    def keep(self, *names):
        """Detach the others, so that no pass waits for them."""
        lines = self.fstab.read_text().splitlines()
        for name in {"slow", "stopped", "hung", "dead"} - set(names):
            subprocess.run(["umount", "-lci", self / name], check=True)
        self.fstab.write_text(
            "".join(f"{line}\n" for line in lines if line.split()[0][5:] in names)
        )

    def list(self, name, kind="tmpfs", options="defaults", source="none"):
        with self.fstab.open("a") as fstab:
            print(source, self / name, kind, options, 0, 0, file=fstab)

    def mount(self, name, *arguments):
        (self / name).mkdir(exist_ok=True)
        subprocess.run(["mount", *map(str, arguments), self / name], check=True)
        return self / name

    def rows(self, checked):
        inside = [row for row in checked["findings"] if row["subject"].startswith(f"{self.top}/")]
        return {row["subject"].removeprefix(f"{self.top}/"): row for row in inside}

    def states(self, checked):
        return {name: row["state"] for name, row in self.rows(checked).items()}


@pytest.fixture
def rig(home, monkeypatch):
    """Only for a test marked `rig`, whose mounts nothing outside it sees."""
    need_programs("mount.fuse")
    rig = Rig()
    rig.helper = Program(home / "bin", "rig", HELPER)
    monkeypatch.setenv("LIBMOUNT_FSTAB", str(rig.fstab))
    subprocess.run(["mount", "--bind", home / "bin", "/usr/local/sbin"], check=True)
    return rig
