import os
import subprocess

import pytest

from notgreen.access.accounts import calling_user
from notgreen.config import Config
from notgreen.model.fixes import Options, Refused
from notgreen.readings.scope import Scope
from notgreen.systems.mounts.fstab import read_fstab
from notgreen.systems.mounts.remount import Remount
from notgreen.systems.mounts.table import current_table
from notgreen.systems.mounts.targets import target_at

pytestmark = pytest.mark.rig("dead-mount")


def remount(home, rig, name):
    done = home.run("fix", rig.id(name), "remount", "--yes")
    return done.returncode, done.stdout + done.stderr


def test_a_hung_mount_is_mounted_again_and_its_blocked_readers_are_freed(home, rig):
    rig.keep("hung")
    home.configure('[mounts]\nhung = "300ms"')
    blocked = subprocess.Popen(["stat", "-f", rig / "hung"], stderr=subprocess.DEVNULL)
    status, said = remount(home, rig, "hung")
    assert status == 0, said
    assert (rig / "hung/canary").read_text().startswith("alive")
    assert blocked.wait(30) != 0


def test_a_dead_and_an_unmounted_mount_are_mounted(home, rig):
    rig.keep("dead", "unmounted")
    for name in ("dead", "unmounted"):
        status, said = remount(home, rig, name)
        assert status == 0, said
        assert os.listdir(rig / name) == ["canary"]


def test_a_mount_that_fails_is_reported_with_its_cause(home, rig):
    rig.keep()
    rig.list("unmounted", "fuse.rig", "failing")
    status, said = remount(home, rig, "unmounted")
    assert status == 2
    assert "the export is gone" in said


def test_nothing_is_detached_that_could_not_be_mounted_again(home, rig, monkeypatch):
    scope = Scope(home=home.path, user=calling_user(), config=Config(), state_dir=home.path)
    listed = {entry.path: entry for entry in read_fstab(rig.fstab)[0]}

    def refusal(name):
        path = str(rig / name)
        with pytest.raises(Refused) as refused:
            Remount(scope, target_at(path, current_table(), listed[path], None)).preview(Options())
        return refused.value

    subprocess.run(["mount", "--bind", rig.fstab, rig / "ok/canary"], check=True)
    assert "mounted inside it" in refusal("ok").reason
    rig.helper.path.unlink()
    assert "rig is not installed" in refusal("dead").reason
    monkeypatch.setattr(os, "geteuid", lambda: 4242)
    assert refusal("dead").command.startswith("sudo umount --lazy")
