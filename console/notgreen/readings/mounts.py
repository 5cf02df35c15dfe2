"""A mount point, and what a timed read of it showed."""

from typing import Literal

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading

Presence = Literal["mounted", "missing", "automount", "noauto"]
"""The last two are not mounted, and rightly so."""


class Usage(Struct):
    used: int
    available: int
    """To an ordinary user, which leaves out what is reserved for root."""

    @property
    def percent(self) -> float:
        return 100 * self.used / (self.used + self.available)


class TimedRead(Struct, kw_only=True):
    steps: list[tuple[str, float]] = []
    """Each request that was made, with its milliseconds."""
    error: str = ""
    """The name of the errno that ended it, such as ENOTCONN."""
    error_text: str = ""
    at_canary: bool = False
    """The error came from the canary, not from the mount point."""
    space: Usage | None = None
    inodes: Usage | None = None

    @property
    def slowest_ms(self) -> float:
        return max((ms for _, ms in self.steps), default=0.0)


class HostCheck(Struct, kw_only=True):
    host: str
    port: int
    result: Literal["open", "closed", "silent", "unresolved"]
    ms: float = 0.0

    @property
    def answers(self) -> bool | None:
        """A refusal is an answer too. A name that does not resolve may be an SSH alias."""
        return None if self.result == "unresolved" else self.result != "silent"


class MountPoint(Reading, kw_only=True):
    pane: Pane = "mounts"
    presence: Presence = "mounted"
    device: str = ""
    type: str = ""
    volume: str = ""
    """Shared by the mount points that fill up, and fail, together."""
    listed_in: str = ""
    """The fstab that lists it."""
    configured: bool = False
    """A `[[mount]]` names it."""
    canary: str = ""
    read_only: bool = False
    should_be_writable: bool = False
    read: TimedRead | None = None
    host: HostCheck | None = None
    remount_command: str = ""
