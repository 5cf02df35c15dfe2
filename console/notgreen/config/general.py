"""Settings that belong to no one pane."""

from pathlib import PurePath

from notgreen.config.base import Name, Seconds, Section


class Refresh(Section, kw_only=True, frozen=True):
    poll: Seconds = Seconds(60)
    """How often a source is read with no event; up to five times less where files lie still."""
    deadline: Seconds = Seconds(3)
    """How long a read may stay blocked before it is `timed-out`."""

    def __post_init__(self) -> None:
        if min(self.poll, self.deadline) < 0.1:
            raise ValueError("poll and deadline must be at least 100ms")


class Ignore(Section, kw_only=True, frozen=True):
    """Silences what is deliberate. The row stays visible and counted."""

    id: Name
    """A finding's id, or a glob."""
    state: Name = "*"
    """Only while it is in this state; a glob."""
    reason: Name
    """Shown with the row."""


class Home(Section, kw_only=True, frozen=True):
    """One more home to read, such as a container's volume."""

    path: Name
    name: str = ""
    """Shown beside its rows, and part of their ids. The default is the folder's name."""
    original: str = ""
    """The home's path as its programs see it, where their files do not tell."""
    gateway_url: str = ""
    """Where its OpenClaw gateway answers from this box."""
    command_prefix: tuple[str, ...] = ()
    """What runs a command where the programs live, such as ["docker", "exec", "claw"]."""

    @property
    def label(self) -> str:
        return self.name or PurePath(self.path).name
