"""Reads the mount points of one file system, in a process that may never come back."""

import os

from notgreen.readings.base import Reading
from notgreen.readings.calls import call
from notgreen.readings.mounts import MountPoint, TimedRead
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.mounts.hosts import check_host
from notgreen.systems.mounts.remount import Remount, remount_command
from notgreen.systems.mounts.table import current_table
from notgreen.systems.mounts.targets import Target, target_at
from notgreen.systems.mounts.timed_read import timed_read

SYSTEM = "mounts"


def read_volume(scope: Scope, targets: tuple[Target, ...]) -> Outcome:
    # Asked again, since a bare directory passes every read and a resting automount would wake.
    table = current_table()
    settings = scope.config.mounts
    readings: list[Reading] = []
    for known in targets:
        target = target_at(known.path, table, known.listed, known.wanted)
        point = describe(target)
        if target.entry:
            point.read = _read(target, point.canary, settings.slow)
        if point.read and point.read.error == "ENOTDIR" and not point.read.at_canary:
            if not target.named:
                continue  # a single file, such as a container's /etc/hosts
            point.read.error = ""
        if point.presence == "missing" and not target.named:
            continue
        if point.presence == "missing" or (point.read and _went_wrong(point.read)):
            point.host = check_host(target, settings.host_timeout)
        readings.append(point)
    return Outcome(readings=readings, examined=len(readings))


def unanswered(scope: Scope, targets: tuple[Target, ...]) -> Outcome:
    points = [describe(target) for target in targets]
    points[0].host = check_host(targets[0], scope.config.mounts.host_timeout)
    return Outcome(readings=[*points], examined=len(points))


def describe(target: Target) -> MountPoint:
    """All that is known of it without touching it."""
    described = target.entry or target.listed
    canary = target.wanted.canary if target.wanted else ""
    command = remount_command(target)
    return MountPoint(
        system=SYSTEM,
        owner="",
        subject=target.path,
        key="rootfs" if target.path == "/" else "",
        presence=target.presence,
        device=described.device if described else "",
        type=described.type if described else "",
        volume=target.volume,
        listed_in=str(target.listed.file) if target.listed else "",
        configured=target.wanted is not None,
        canary=canary and os.path.join(target.path, os.path.expanduser(canary)),
        read_only=target.read_only,
        should_be_writable=target.should_be_writable,
        remount_command=command,
        offers={"remount": call(Remount, target)} if command else {},
    )


def _read(target: Target, canary: str, slow_seconds: float) -> TimedRead:
    assert target.entry
    private_to = None if "allow_other" in target.entry.options else target.fuse_owner
    if private_to and not _become(*private_to):
        # The kernel would answer statvfs itself, with zeros, and never ask the server.
        return TimedRead(error="EACCES", error_text=f"it is private to uid {private_to[0]}")
    read = timed_read(target.path, canary, slow_seconds)
    if target.entry.remote:
        read.inodes = None  # servers make these up
    return read


def _become(uid: int, gid: int) -> bool:
    """FUSE refuses even root, unless every one of its ids is the owner's. There is no way back,
    so the worker ends after this read."""
    if (os.getuid(), os.getgid()) == (uid, gid):
        return True
    try:
        os.setgroups([])
        os.setgid(gid)
        os.setuid(uid)
    except OSError:
        return False
    return True


def _went_wrong(read: TimedRead) -> bool:
    return read.error not in ("", "EACCES", "EPERM")
