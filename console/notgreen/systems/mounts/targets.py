"""Chooses the mount points worth a row, from the kernel's table, fstab and our config."""

import re

from msgspec import Struct

from notgreen.access.mount_table import MountEntry
from notgreen.config.mounts import Mount
from notgreen.readings.mounts import Presence
from notgreen.readings.scope import Scope
from notgreen.systems.mounts.fstab import FstabEntry
from notgreen.systems.mounts.table import Table, option

_KERNEL_TYPES = re.compile(
    r"proc(fs)?|sysfs|dev(tmpfs|pts|fs)|cgroup2?|cpuset|bpf|pstore|mqueue|binfmt_misc|fusectl|nfsd"
    r"|(security|debug|trace|config|efivar|hugetlb|selinux|ns|rpc_pipe|binder|usb|xen|root)fs"
    r"|resctrl|functionfs"
)
_IMAGE_TYPES = re.compile(r"squashfs|iso9660|udf|erofs|cramfs|romfs|fuse\.(snap|squash)fuse.*")
_PLUMBING_TYPES = re.compile(
    r"tmpfs|ramfs|overlay|aufs|fuse\.(fuse-overlayfs|lxcfs|portal|gvfsd-fuse|.*\.AppImage)"
)
_PLUMBING_PATHS = re.compile(
    r"""(?x)
      /(proc|sys|dev|snap|var/snap|usr/lib/wsl|mnt/wslg?)/
    | /System/Volumes/(?!Data$|Data/(?!home$))  # on a Mac, Data is the disk that fills
    | /(private/var/(folders|run)|Library/Developer|Volumes/\.timemachine)/
    | /Volumes/com\.apple\.TimeMachine\.
    | /run/(?!media/|user/)
    | /var/lib/(docker|containerd|containers|kubelet|rancher|lxd|incus|snapd)/
    | .*/(\.local/share/(containers|docker)/|\.zfs/snapshot/|\.mount_)
    """
)


class Target(Struct, frozen=True):
    path: str
    entry: MountEntry | None
    """What is mounted there."""
    automounter: MountEntry | None
    listed: FstabEntry | None
    wanted: Mount | None

    @property
    def presence(self) -> Presence:
        if self.entry:
            return "mounted"
        if self.automounter:
            return "automount"
        return "noauto" if self.listed and self.listed.noauto and not self.wanted else "missing"

    @property
    def named(self) -> bool:
        return bool(self.listed or self.wanted)

    @property
    def volume(self) -> str:
        """A ZFS pool's datasets, or a disk's subvolumes and bind mounts, have one fate."""
        if not self.entry:
            return ""
        if self.entry.type == "zfs":
            return self.entry.device.partition("/")[0]
        return self.entry.number

    @property
    def fuse(self) -> bool:
        described = self.entry or self.listed
        return described is not None and described.type.startswith("fuse")

    @property
    def fuse_owner(self) -> tuple[int, int] | None:
        """The uid and gid of whoever mounted it."""
        options = self.entry.options if self.entry and self.fuse else ()
        uid, gid = option(options, "user_id"), option(options, "group_id")
        return (int(uid), int(gid)) if uid.isdecimal() and gid.isdecimal() else None

    @property
    def read_only(self) -> bool:
        return bool(self.entry and self.entry.options & {"ro", "emergency_ro"})

    @property
    def should_be_writable(self) -> bool:
        if self.wanted and self.wanted.writable is not None:
            return self.wanted.writable
        if not self.entry or _IMAGE_TYPES.fullmatch(self.entry.type):
            return False
        if "ro" in self.entry.options - self.entry.own_options:
            return False  # a read-only view of a writable file system: a sandbox, never an accident
        if self.listed and not self.listed.bind:
            return not self.listed.read_only
        # After an error the kernel turns the file system read-only, and leaves its mount "rw".
        return "rw" in self.entry.options


def target_at(path: str, table: Table, listed: FstabEntry | None, wanted: Mount | None) -> Target:
    crossed = table.stack(path)
    entry = table.at(path)
    if entry and entry.type == "autofs":
        entry = None
    below = crossed[:-1] if entry else crossed
    automounter = below[-1] if below and below[-1].type == "autofs" else None
    return Target(path, entry, automounter, listed, wanted)


def choose_targets(scope: Scope, table: Table, fstab: list[FstabEntry]) -> list[Target]:
    listed = {
        table.resolve(entry.path): entry
        for entry in fstab
        if not _KERNEL_TYPES.fullmatch(entry.type)
    }
    wanted = {
        table.resolve(str(scope.configured(mount.path))): mount for mount in scope.config.mount
    }
    found = {
        entry.path for entry in table.entries if _is_real(entry) and table.at(entry.path) is entry
    }
    targets = [
        target_at(path, table, listed.get(path), wanted.get(path))
        for path in sorted({*listed, *wanted, *found}, key=lambda path: (path.count("/"), path))
    ]
    return _without_second_views(targets)


def _is_real(entry: MountEntry) -> bool:
    kinds = (_KERNEL_TYPES, _IMAGE_TYPES, _PLUMBING_TYPES)
    plumbing = any(kind.fullmatch(entry.type) for kind in kinds) or _PLUMBING_PATHS.match(
        entry.path
    )
    return entry.path == "/" or not plumbing


def _without_second_views(targets: list[Target]) -> list[Target]:
    """A bind mount shows a file system that has its row already."""
    whole: dict[str, Target] = {}
    for target in sorted(targets, key=lambda target: not target.named):
        if target.entry and (target.entry.root == "/" or target.path == "/"):
            whole.setdefault(target.entry.number, target)
    return [
        target
        for target in targets
        if target.named
        or target.path == "/"
        or not target.entry
        or whole.get(target.entry.number, target) is target
    ]
