"""A storage server that rebooted under its clients, beside mounts that are well."""

from notgreen.demo.stage import Stage
from notgreen.readings.calls import call
from notgreen.readings.mounts import HostCheck, MountPoint, TimedRead, Usage
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope

_GB = 10**9


def plant(stage: Stage) -> None:
    reading = call(read, stage.now, stage.everything)
    stage.scripted.append(Probe(name="mounts/demo", panes=("mounts",), read=reading))


def read(scope: Scope, now: float, everything: bool) -> Outcome:
    nas = _point("/mnt/nas", "nas:/export/agents", "nfs4")
    nas.stuck_since = now - 41
    nas.host = HostCheck(host="nas", port=2049, result="open", ms=0.115)
    journals = _point("/mnt/journals", "nas:/srv/journals", "fuse.sshfs")
    journals.read = TimedRead(
        steps=[("statvfs", 0.1)], error="ENOTCONN", error_text="transport endpoint is not connected"
    )
    journals.host = HostCheck(host="nas", port=22, result="open", ms=0.115)
    backup = _point("/mnt/backup", "LABEL=backup", "ext4")
    backup.presence = "noauto"
    root = _point("/", "/dev/nvme0n1p2", "ext4")
    root.key, root.read = "rootfs", _quick(Usage(212 * _GB, 256 * _GB))
    weights = _point("/srv/models", "/dev/sda1", "xfs")
    weights.read = _quick(Usage(1310 * _GB, 690 * _GB))
    if not everything:
        nas.stuck_since, nas.read = None, _quick(Usage(2400 * _GB, 1600 * _GB))
        return Outcome(readings=[nas, backup, root, weights], examined=4)
    return Outcome(readings=[nas, journals, backup, root, weights], examined=5)


def _point(path: str, device: str, kind: str) -> MountPoint:
    return MountPoint(
        system="mounts",
        owner="",
        subject=path,
        device=device,
        type=kind,
        listed_in="/etc/fstab",
        remount_command=f"sudo umount --lazy {path} && sudo mount {path}",
    )


def _quick(space: Usage) -> TimedRead:
    return TimedRead(steps=[("statvfs", 0.1), ("open", 0.1), ("list", 0.2)], space=space)
