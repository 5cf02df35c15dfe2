"""Other boxes, reached over SSH."""

import re

from notgreen.config.base import Name, Seconds, Section

THIS_BOX = "local"


class Host(Section, kw_only=True, frozen=True):
    """A box that the console and the kiosk show beside this one."""

    name: Name
    """The name shown on its rows. ssh connects to this name, unless `destination` is set."""
    destination: str = ""
    """An alias from your SSH config, or user@address."""
    ssh_options: tuple[str, ...] = ()
    """More arguments for ssh, such as ["-p", "2222"]."""
    command: tuple[Name, ...] = ("notgreen",)
    """What starts notgreen there. ~/.local/bin is searched after PATH."""
    read_only: bool = False
    """If true, no fix is run there, even if that box would allow it."""
    timeout: Seconds = Seconds(15)
    """How long it may stay silent before it reads `unknown`."""

    def __post_init__(self) -> None:
        for text in filter(None, (self.name, self.destination)):
            if not re.fullmatch(r"[\w\[][\w.@:/%\[\]-]*", text):
                raise ValueError(f"{text!r} is not the name of a host")
        if self.timeout < 1 or not self.command:
            raise ValueError("timeout must be at least 1s, and command cannot be empty")
