"""Services, containers, and the agents' own gateways and workers."""

from typing import Literal

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading

Answer = Literal["answers", "silent", "out-of-sight"]


class Daemon(Reading, kw_only=True):
    """A gateway or worker, asked directly, whatever runs it.

    Silent, it is `down` if it crashed or is needed, and `stopped` otherwise. Under `--now` a
    system makes no such reading.
    """

    pane: Pane = "units"
    answer: Answer
    """ "out-of-sight" where its pids and ports are not ours to judge: a copy, a container."""
    seen: str
    """What was found, in our words: "answers on port 18789", "nothing listens on port 37700"."""
    says: str
    """Its own files' claim, in a word or two."""
    crashed: bool = False
    """It left a pid file or an open record behind, which a clean stop removes."""
    needed_for: str = ""
    """Why it should be up, such as "3 enabled jobs". Empty for one that starts on demand."""
    on_demand: bool = False
    pid: int | None = None
    """The process that is alive, whether or not it answers."""
    starting: bool = False
    """That process is too young to be expected to answer."""
    unit: str = ""
    """The systemd service that runs it, or would. A fault of that unit is the cause of this one."""
    container: str = ""
    """Likewise, the container that runs it."""
    says_from: str = ""
    really_from: str = ""
    start_command: str = ""
    """What a person would type to start it."""
    command: str = ""
    """A shell command with which to see for oneself."""
