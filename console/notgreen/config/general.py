"""Settings that belong to no one pane."""

from pathlib import PurePath

from notgreen.config.base import Name, Seconds, Section, quoted


class Refresh(Section, kw_only=True, frozen=True):
    """A file that changes is read again at once. These settings cover everything else."""

    poll: Seconds = Seconds(60)
    """How often everything is read. Unchanged files are read down to a fifth as often."""
    deadline: Seconds = Seconds(3)
    """How long a read may hang before notgreen reports it as `timed-out`."""

    def __post_init__(self) -> None:
        if min(self.poll, self.deadline) < 0.1:
            raise ValueError("poll and deadline must be at least 100ms")


class Ignore(Section, kw_only=True, frozen=True):
    """Silences what is deliberate. The row stays visible and counted."""

    id: Name
    """The row's id, as `notgreen check` prints it. `*` stands for any text."""
    state: Name = "*"
    """The row is silenced only while it is in this state. `*` stands for any text."""
    reason: Name
    """Why it is deliberate. It is shown with the row."""

    def as_toml(self) -> str:
        keys = "".join(f"{key} = {quoted(getattr(self, key))}\n" for key in self.__struct_fields__)
        return f"[[ignore]]\n{keys}"


class Home(Section, kw_only=True, frozen=True):
    """One more home to read, such as a container's volume."""

    path: Name
    """The folder that holds the agents' own folders."""
    name: str = ""
    """Shown beside its rows, and part of their ids. The default is the folder's name."""
    original: str = ""
    """The home's path as its programs see it. Set it if their files do not show that."""
    gateway_url: str = ""
    """Where its OpenClaw gateway answers from this box."""
    command_prefix: tuple[str, ...] = ()
    """What runs a command where the programs live, such as ["docker", "exec", "claw"]."""

    @property
    def label(self) -> str:
        return self.name or PurePath(self.path).name
