"""Settings of the Units pane."""

import re
from typing import Literal

from notgreen.config.base import Name, Positive, Seconds, Section

Manager = Literal["user", "system"]

_OTHER_KINDS = re.compile(r"\.(timer|socket|mount|automount|target|path|slice|scope|swap|device)$")


class Units(Section, kw_only=True, frozen=True):
    managers: tuple[Manager, ...] = ("user", "system")
    """The systemd managers to read, for services and timers alike."""
    backend: Literal["auto", "pystemd", "systemctl"] = "auto"
    """How to ask them. "auto" is pystemd where it is installed."""
    loop_restarts: Positive = 3
    """From this many restarts on, one look at a unit that has only just started shows a loop."""
    just_started: Seconds = Seconds(30)
    """For how long after its start a unit has only just started."""
    slowest_loop: Seconds = Seconds(600)
    """A unit that stays up for longer than this between restarts is not looping."""
    poller_period: Seconds = Seconds(60)
    """Clean exits at least this far apart are a poller, not a loop."""
    settle: Seconds = Seconds(10)
    """The least time for which a restarted unit must stay up to count as steady."""
    gateway_start: Seconds = Seconds(180)
    """How long a gateway's process may take to begin answering."""
    gateway_timeout: Seconds = Seconds(4)
    """How long a gateway may take over one health request."""
    stale_heartbeat: Seconds = Seconds(200)
    """The age at which the heartbeat of a Hermes gateway counts as stopped."""
    every: Seconds = Seconds(30)
    """How often gateways and container engines are asked, and CPU and memory are measured."""
    agent_words: tuple[Name, ...] = ("openclaw", "clawdbot", "hermes", "claude-mem")
    """A user unit with one of these in its name or command is an agent's, and needs lingering."""
    container_sockets: tuple[Name, ...] | None = None
    """The Docker or Podman sockets to ask, in place of the usual ones. Empty for none."""


class Unit(Section, kw_only=True, frozen=True):
    """A service that must exist."""

    name: Name
    """With or without ".service"."""
    scope: Manager | None = None
    """The manager that must have it, if it matters."""
    must_run: bool = False
    """Whether being stopped is `down`."""

    @property
    def service(self) -> str:
        return self.name.removesuffix(".service") + ".service"

    def __post_init__(self) -> None:
        valid = re.fullmatch(r"[\w:.\\-]+(@[\w:.\\@-]+)?\.service", self.service, re.ASCII)
        if not valid or len(self.service) > 255 or _OTHER_KINDS.search(self.name):
            raise ValueError(f"name: {self.name!r} is not the name of a systemd service")
