"""Which mounts get a row, from tables that a test cannot mount."""

import os
import socket
import threading

import pytest

from notgreen.access.accounts import calling_user
from notgreen.access.mount_table import mount_table
from notgreen.config.loading import parse_config
from notgreen.model.past import Past
from notgreen.readings.mounts import HostCheck, MountPoint, TimedRead, Usage
from notgreen.readings.scope import Scope
from notgreen.rules.base import Moment, Readings
from notgreen.rules.mounts import judge
from notgreen.systems.mounts import mounts, reader
from notgreen.systems.mounts.fstab import read_fstab
from notgreen.systems.mounts.hosts import check_host, server_of
from notgreen.systems.mounts.table import Table
from notgreen.systems.mounts.targets import choose_targets

ROOT = "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
AUTOMOUNT = "2 1 0:40 / /mnt/nas rw - autofs systemd-1 rw,timeout=600,direct\n"


class Box:
    def __init__(self, home, mountinfo="", fstab="", config=""):
        self.table = Table(mount_table(home.write("mountinfo", ROOT + mountinfo)))
        self.fstab = home.write("fstab", fstab)
        config = parse_config(f'[mounts]\nfstab = "~/fstab"\n{config}')
        self.scope = Scope(home=home.path, user=calling_user(), config=config, state_dir=home.path)

    @property
    def targets(self):
        chosen = choose_targets(self.scope, self.table, read_fstab(self.fstab)[0])
        return {target.path: target for target in chosen}

    def survey(self, monkeypatch):
        monkeypatch.setattr(mounts, "current_table", lambda: self.table)
        return mounts.survey(self.scope)


def judged(*points):
    moment = Moment(now=100, config=parse_config(""), past=Past())
    return {row.subject: row for row in judge(Readings(points), moment)}


def point(path, **fields):
    return MountPoint(system="mounts", owner="", subject=path, **fields)


def test_plumbing_gets_no_row(home):
    mountinfo = """\
2 1 0:2 / /proc rw - proc proc rw
3 1 0:3 / /run rw - tmpfs tmpfs rw
4 1 7:0 / /snap/core22/1380 ro - squashfs /dev/loop0 ro
5 1 0:5 / /var/lib/docker/overlay2/ab/merged rw - overlay overlay rw
6 1 0:6 / /var/lib/docker/zfs/graph/ab rw - zfs tank/docker/ab rw
7 3 0:7 / /run/user/1000/doc rw - fuse.portal portal rw,user_id=1000,group_id=1000
8 1 8:1 /srv/hosts /etc/hosts rw - ext4 /dev/sda1 rw
9 1 0:9 / /tmp/.mount_editAb ro - fuse.edit edit.AppImage ro,user_id=1000,group_id=1000
10 1 8:17 / /srv/old/disk rw - ext4 /dev/sdb1 rw
11 1 8:33 / /srv/old rw - ext4 /dev/sdc1 rw
12 3 8:49 / /run/media/me/my\\040disk rw - exfat /dev/sdd1 rw
"""
    box = Box(home, mountinfo, "proc /proc proc defaults 0 0\n/swapfile none swap sw 0 0\n")
    assert set(box.targets) == {"/", "/srv/old", "/run/media/me/my disk"}


def test_a_resting_automount_and_noauto_are_idle_and_not_read(home, monkeypatch):
    fstab = "/dev/sdb1 /mnt/nas ext4 x-systemd.automount\n/dev/sr0 /media/cdrom udf noauto\n"
    indirect = "3 1 0:41 / /net rw - autofs /etc/auto.net rw,indirect\n"
    box = Box(home, AUTOMOUNT + indirect, fstab, '[[mount]]\npath = "/net/share"')
    outcome = box.survey(monkeypatch)
    states = {path: row.state for path, row in judged(*outcome.readings).items()}
    assert states == dict.fromkeys(("/mnt/nas", "/media/cdrom", "/net", "/net/share"), "idle")
    assert [str(probe.path) for probe in outcome.probes] == ["/"]


def test_a_mounted_automount_is_read_seldom_enough_to_expire(home, monkeypatch):
    box = Box(home, AUTOMOUNT + "3 2 0:41 / /mnt/nas rw - nfs4 127.0.0.1:/x rw\n")
    assert box.survey(monkeypatch).probes[1].every > 600


def test_the_datasets_of_a_pool_share_one_read(home, monkeypatch):
    datasets = "".join(f"{n} 1 0:{n} / /tank/{n} rw - zfs tank/{n} rw\n" for n in range(2, 300))
    assert len(Box(home, datasets).survey(monkeypatch).probes) == 2


@pytest.mark.parametrize(
    ("at_mount", "own", "in_fstab", "fault"),
    [
        ("rw", "ro", None, True),
        ("rw", "rw,emergency_ro", "defaults", True),
        ("ro", "ro", "defaults,errors=remount-ro", True),
        ("ro", "ro", "ro", False),
        ("ro", "ro", None, False),
        ("ro", "rw", "defaults", False),
    ],
)
def test_read_only_is_a_fault_only_by_accident(home, at_mount, own, in_fstab, fault):
    fstab = f"/dev/sdb1 /data ext4 {in_fstab}" if in_fstab else ""
    target = Box(home, f"2 1 8:17 / /data {at_mount} - ext4 /dev/sdb1 {own}\n", fstab).targets[
        "/data"
    ]
    described = reader.describe(target)
    described.read = TimedRead(steps=[("statvfs", 1)], space=Usage(100, 0))
    assert judged(described)["/data"].state == ("read-only" if fault else "ok")


def test_another_users_private_mount_is_idle_unless_we_are_told_to_watch_it(home, monkeypatch):
    def refuse(groups):
        raise PermissionError

    mountinfo = "".join(
        f"{n} 1 0:{n} / /mnt/{n} rw - fuse.rclone drive: rw,user_id=4242,group_id=4242\n"
        for n in (2, 3)
    )
    box = Box(home, mountinfo, config='[[mount]]\npath = "/mnt/3"')
    monkeypatch.setattr(os, "setgroups", refuse)
    monkeypatch.setattr(reader, "current_table", lambda: box.table)
    rows = judged(*reader.read_volume(box.scope, tuple(box.targets.values())).readings)
    assert (rows["/mnt/2"].state, rows["/mnt/3"].state) == ("idle", "unknown")


def test_a_bound_file_gets_no_row(home, monkeypatch):
    box = Box(home, f"2 1 8:17 /hosts {home.write('hosts', '')} rw - ext4 /dev/sdb1 rw\n")
    monkeypatch.setattr(reader, "current_table", lambda: box.table)
    assert reader.read_volume(box.scope, (box.targets[str(home / "hosts")],)).readings == []


@pytest.mark.parametrize(
    ("line", "server"),
    [
        ("nas:/export /m nfs4 defaults", ("nas", 2049)),
        ("[::1]:/export /m nfs port=0", ("::1", 2049)),
        ("//nas.lan/share /m cifs addr=127.0.0.2", ("127.0.0.2", 445)),
        ("me@nas:notes /m fuse.sshfs port=2222", ("nas", 2222)),
        ("sshfs#me@nas: /m fuse defaults", ("nas", 22)),
        ("backup:/photos /m fuse.rclone defaults", None),
        ("/mnt/a:/mnt/b /m fuse.mergerfs defaults", None),
        ("UUID=12-34 /m vfat defaults", None),
    ],
)
def test_only_a_real_server_is_named(home, line, server):
    assert server_of(Box(home, fstab=line).targets["/m"]) == server


def test_a_closed_port_is_an_answer_and_a_stuck_lookup_is_none(home, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        line = f"127.0.0.1:/x /m nfs port={closed.getsockname()[1]}"
        target = Box(home, fstab=line).targets["/m"]
        assert check_host(target, 10).result == "closed"
    over = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: over.wait() and [])
    assert check_host(target, 0.05).answers is None
    over.set()


def test_one_cause_makes_one_alarm():
    silent = HostCheck(host="nas", port=2049, result="silent")
    full = TimedRead(steps=[("statvfs", 1)], space=Usage(96, 4))
    rows = judged(
        point("/a", stuck_since=59, host=silent),
        point("/a/inner", presence="missing"),
        point("/b", stuck_since=59, host=silent),
        point("/c", read=full, volume="tank"),
        point("/d", read=full, volume="tank"),
        point("/e", read=full, volume="8:1"),
    )
    assert rows["/a"].really == "It has not answered for 41 s. Its server does not answer."
    first, pool = rows["/a"].id, rows["/c"].id
    assert [row.cause for row in rows.values()] == [None, first, first, None, pool, None]


def test_a_bad_fstab_line_does_not_hide_its_neighbours(home):
    fstab = f"\ufeff# disks\r\nnonsense\r\nLABEL=x {home / 'my'}\\040disk ext4 nofail 0 2\r\n"
    env = {"LIBMOUNT_FSTAB": str(home.write("fstab", fstab))}
    checked = home.check("--only", "mounts", env=env)
    assert checked.row(subject=str(home / "my disk"))["state"] == "unmounted"
    assert checked.row(subject=f"{home / 'fstab'}:2")["state"] == "unknown"


@pytest.mark.parametrize(("fifo", "cause"), [(False, "no such file"), (True, "not a regular file")])
def test_an_fstab_that_cannot_be_read_is_unknown(home, monkeypatch, fifo, cause):
    box = Box(home)
    box.fstab.unlink()
    if fifo:
        os.mkfifo(box.fstab)
    assert cause in box.survey(monkeypatch).readings[0].reason


def test_saved_files_have_no_mounts(home):
    assert home.check("--only", "mounts", "--now", "2026-01-01T00:00:00Z")["findings"] == []
