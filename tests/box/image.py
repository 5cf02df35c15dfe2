"""Builds the box's disk, and keeps it outside the repository for later runs."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from tests.support.needs import ROOT

HERE = Path(__file__).parent
CACHE = Path(os.environ.get("NOTGREEN_BOX", Path.home() / ".cache/notgreen-box"))
DEBIAN, SYSTEM, DISK, KEY = (CACHE / name for name in ("debian", "system", "disk.img", "key"))
PREFIX = "opt/notgreen"


def build():
    """Does again only the steps whose input has changed."""
    CACHE.mkdir(parents=True, exist_ok=True)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needed = [*project["dependencies"], *extras["prices"], *extras["systemd"]]
    debian, setup = ((HERE / name).read_text() for name in ("debian.sh", "setup.sh"))
    _step("debian", debian, _lay_out_debian)
    _step("disk", repr((debian, setup, needed)), lambda: _make_disk(needed))


def installed_wheel():
    """This checkout's wheel as the box's own pip installs it, as a tar archive.

    pip runs in a chroot, where it takes seconds. Under emulation it takes minutes."""
    with tempfile.TemporaryDirectory(dir=SYSTEM / "tmp") as folder:
        _run(sys.executable, "-m", "pip", "wheel", "-qq", "--no-deps", "-w", folder, ROOT)
        wheel = "/" + str(next(Path(folder).glob("*.whl")).relative_to(SYSTEM))
        options = ["--quiet", "--no-index", "--no-deps", "--force-reinstall"]
        _inside(f"/{PREFIX}/bin/pip", "install", *options, wheel)
    ours = [
        *SYSTEM.glob(f"{PREFIX}/lib/*/site-packages/notgreen*"),
        SYSTEM / PREFIX / "bin/notgreen",
    ]
    names = [path.relative_to(SYSTEM) for path in ours]
    return subprocess.check_output(["tar", "--create", "-C", SYSTEM, *names])


def _step(name, inputs, make):
    stamp, digest = CACHE / f"{name}.made", hashlib.sha256(inputs.encode()).hexdigest()
    if not (stamp.exists() and stamp.read_text() == digest):
        stamp.unlink(missing_ok=True)
        make()
        stamp.write_text(digest)


def _lay_out_debian():
    _run("rm", "-rf", "--one-file-system", DEBIAN)
    _run("unshare", "--mount", "--fork", "sh", HERE / "debian.sh", DEBIAN)


def _make_disk(needed):
    _run("rm", "-rf", "--one-file-system", SYSTEM, DISK)
    _run("cp", "--archive", DEBIAN, SYSTEM)
    if not KEY.exists():
        _run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", KEY)
    shutil.copy(f"{KEY}.pub", SYSTEM)
    shutil.copy(HERE / "setup.sh", SYSTEM / "tmp")
    _run(sys.executable, "-m", "pip", "wheel", "-qq", "-w", SYSTEM / "wheels", *needed)
    _inside("sh", "/tmp/setup.sh")
    _run("mke2fs", "-q", "-t", "ext4", "-E", "lazy_itable_init=0", "-d", SYSTEM, DISK, "6G")


def _inside(*command):
    _run("chroot", SYSTEM, "env", "-i", "PATH=/usr/sbin:/usr/bin", *command)


def _run(*command):
    subprocess.run(list(map(str, command)), check=True, umask=0o022)


if __name__ == "__main__":
    build()
