"""Settings of the Mounts pane."""

from notgreen.config.base import Name, Percent, Seconds, Section


class Mounts(Section, kw_only=True, frozen=True):
    fstab: str = ""
    """The list of what should be mounted. The default is $LIBMOUNT_FSTAB, else /etc/fstab."""
    slow: Seconds = Seconds(0.5)
    """A request that takes longer makes a mount `slow`."""
    hung: Seconds = Seconds(2)
    """A mount that gives no answer in this time is `hung`."""
    full: Percent = 95
    """The share of its space, or of its inodes, at which a mount is `full`."""
    every: Seconds = Seconds(10)
    """How often network and FUSE mounts are read. Local ones follow `refresh.poll`."""
    host_timeout: Seconds = Seconds(0.7)
    """How long a bad mount's server has to answer, name lookup included."""

    def __post_init__(self) -> None:
        if min(self.hung, self.every) < 0.1:
            raise ValueError("hung and every must be at least 100ms")


class Mount(Section, kw_only=True, frozen=True):
    """A mount that must be there, whether or not fstab lists it."""

    path: Name
    """The mount point."""
    canary: str = ""
    """A file on it that must be readable, relative to `path` or absolute."""
    writable: bool | None = None
    """Whether being read-only is a fault. The default is what fstab says."""

    def __post_init__(self) -> None:
        if "\0" in self.path + self.canary:
            raise ValueError("a path cannot hold a NUL character")
