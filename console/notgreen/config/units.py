"""Settings of the Units pane."""

import re
from typing import Literal

from notgreen.config.base import Name, Positive, Seconds, Section

Manager = Literal["user", "system"]

_OTHER_KINDS = re.compile(r"\.(timer|socket|mount|automount|target|path|slice|scope|swap|device)$")


class Units(Section, kw_only=True, frozen=True):
    managers: tuple[Manager, ...] = ("user", "system")
    """Whose systemd services and timers to read: the user's, the system's, or both."""
    backend: Literal["auto", "pystemd", "systemctl"] = "auto"
    """How to ask systemd. "auto" uses pystemd if it is installed, and otherwise `systemctl`."""
    loop_restarts: Positive = 3
    """A unit that has just started and has this many restarts is in a `crash-loop`."""
    just_started: Seconds = Seconds(30)
    """How long after its start a unit counts as just started."""
    slowest_loop: Seconds = Seconds(600)
    """A unit that stays up for longer than this between restarts is not looping."""
    poller_period: Seconds = Seconds(60)
    """A unit whose clean exits are at least this far apart is a `poller`, not a loop."""
    settle: Seconds = Seconds(10)
    """How long a restarted unit must stay up, at least, to count as steady."""
    gateway_start: Seconds = Seconds(180)
    """How long a gateway may be `starting` before it is `down`."""
    gateway_timeout: Seconds = Seconds(4)
    """How long to wait for a gateway to answer one health request."""
    worker_start: Seconds = Seconds(30)
    """How long claude-mem's worker may be `starting` before it is `down`."""
    stale_heartbeat: Seconds = Seconds(200)
    """A Hermes gateway whose last heartbeat is older than this is `down`."""
    every: Seconds = Seconds(30)
    """How often gateways and container engines are asked, and CPU and memory are measured."""
    leak_processes: Positive = 20
    """A gateway or worker with this many children that run the same command is `leaking`."""
    leak_spread: Seconds = Seconds(60)
    """Children that were started within this time of each other are a pool, and no leak."""
    leak_window: Seconds = Seconds(3600)
    """Memory must have kept growing for at least this long to be `leaking`."""
    leak_growth_mb: Positive = 500
    """It must also have grown by this many MB."""
    leak_growth_percent: Positive = 50
    """It must also have grown by this share of what it was."""
    helper_words: tuple[Name, ...] = ("mcp",)
    """A process with one of these in its command is `leaking` once its client has gone."""
    agent_words: tuple[Name, ...] = ("openclaw", "clawdbot", "hermes", "claude-mem")
    """A user unit with one of these in its name or command must keep running after logout."""
    container_sockets: tuple[Name, ...] | None = None
    """The Docker or Podman sockets to ask, in place of the usual ones. Empty for none."""


class Unit(Section, kw_only=True, frozen=True):
    """A service that must exist."""

    name: Name
    """Its name, with or without ".service"."""
    scope: Manager | None = None
    """Whether it must be a user unit or a system unit. By default either will do."""
    must_run: bool = False
    """Whether to report it as `down` while it is stopped."""

    @property
    def service(self) -> str:
        return self.name.removesuffix(".service") + ".service"

    def __post_init__(self) -> None:
        valid = re.fullmatch(r"[\w:.\\-]+(@[\w:.\\@-]+)?\.service", self.service, re.ASCII)
        if not valid or len(self.service) > 255 or _OTHER_KINDS.search(self.name):
            raise ValueError(f"name: {self.name!r} is not the name of a systemd service")
