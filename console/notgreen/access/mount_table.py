"""The kernel's list of mounts. Reading it touches none of them."""

import re
from pathlib import Path

from msgspec import Struct

from notgreen.model.platform import has_proc

MOUNT_TABLE = "/proc/self/mountinfo"
_NETWORK_TYPES = frozenset(
    {"nfs", "nfs4", "cifs", "smb3", "smbfs", "9p", "ceph", "glusterfs", "afs", "lustre", "davfs"}
    | {"afpfs", "webdav", "ftp", "macfuse", "osxfuse"}
)


class MountEntry(Struct, frozen=True):
    path: str
    device: str
    type: str
    options: frozenset[str]
    root: str = "/"
    """The folder of the file system that is mounted here; not "/" for a bind mount."""
    number: str = ""
    """The device's major:minor, which bind mounts share."""
    id: str = ""
    parent: str = ""
    """The id of the mount that it stands on."""
    own_options: frozenset[str] = frozenset()
    """The file system's own, without those that hold only at this mount point."""

    @property
    def remote(self) -> bool:
        """Whether a server answers for it, which may hang."""
        return self.type in _NETWORK_TYPES or self.type.startswith(("fuse", "virtiofs", "autofs"))


def unescape(field: str) -> str:
    """Undo the octal escapes of mountinfo and fstab."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def mount_table(mountinfo: Path = Path(MOUNT_TABLE)) -> list[MountEntry]:
    """In mounting order, so a later entry covers an earlier one."""
    if not has_proc():
        return _without_ids()
    try:
        lines = mountinfo.read_text("utf-8", "surrogateescape").split("\n")
    except OSError:
        return []
    entries = []
    for line in filter(None, lines):
        mount, _, filesystem = line.partition(" - ")
        own_id, parent, number, root, path, options, *_ = mount.split(" ")
        kind, device, shared_options = filesystem.split(" ", 2)
        own = frozenset(shared_options.split(","))
        path, device, both = unescape(path), unescape(device), own.union(options.split(","))
        entries.append(MountEntry(path, device, kind, both, root, number, own_id, parent, own))
    return entries


def _without_ids() -> list[MountEntry]:
    """macOS gives its mounts no ids, so each path stands for one."""
    import psutil

    entries: list[MountEntry] = []
    listed = {found.mountpoint: found for found in psutil.disk_partitions(all=True)}
    for path, found in sorted(listed.items()):
        options, below = frozenset(found.opts.split(",")), mount_of(path, entries)
        parent = below.id if below else ""
        entries.append(
            MountEntry(path, found.device, found.fstype, options, "/", path, path, parent, options)
        )
    return entries


def mount_of(path: str | Path, table: list[MountEntry]) -> MountEntry | None:
    """The mount that holds an absolute path, judged by its text alone."""
    inside = f"{path}/"
    holders = [entry for entry in table if inside.startswith(entry.path.rstrip("/") + "/")]
    return max(reversed(holders), key=lambda entry: len(entry.path), default=None)
