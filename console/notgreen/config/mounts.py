"""Settings of the Mounts pane."""

from notgreen.config.base import Name, Percent, Seconds, Section


class Mounts(Section, kw_only=True, frozen=True):
    fstab: str = ""
    """The file that lists what should be mounted. By default $LIBMOUNT_FSTAB, or /etc/fstab."""
    slow: Seconds = Seconds(0.5)
    """A mount is `slow` when one request takes longer than this."""
    hung: Seconds = Seconds(2)
    """A mount that gives no answer in this time is `hung`."""
    full: Percent = 95
    """A mount is `full` when this percentage of its space, or of its inodes, is used."""
    every: Seconds = Seconds(10)
    """How often network and FUSE mounts are read. Local ones follow `refresh.poll`."""
    host_timeout: Seconds = Seconds(0.7)
    """How long to wait for the server of a broken mount, including the lookup of its name."""

    def __post_init__(self) -> None:
        if min(self.hung, self.every) < 0.1:
            raise ValueError("hung and every must be at least 100ms")


class Mount(Section, kw_only=True, frozen=True):
    """A mount that must be there, whether or not fstab lists it."""

    path: Name
    """The mount point."""
    canary: str = ""
    """A file on the mount that must be readable. Its path is absolute, or starts from `path`."""
    writable: bool | None = None
    """Whether the mount must be writable. By default, fstab decides."""

    def __post_init__(self) -> None:
        if "\0" in self.path + self.canary:
            raise ValueError("a path cannot hold a NUL character")
