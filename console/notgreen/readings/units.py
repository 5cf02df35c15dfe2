"""Services, containers, and the agents' own gateways and workers."""

import shlex
from typing import Literal

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.model.past import Sample
from notgreen.readings.base import Reading
from notgreen.readings.launch import Launch
from notgreen.readings.usage import Running

Answer = Literal["answers", "silent", "out-of-sight"]
Phase = Literal["up", "waiting", "failed", "stopped"]
"""A "waiting" one is between two runs: it has exited, and its supervisor will start it again."""


class MissingPath(Struct, frozen=True):
    path: str
    role: str
    """What the unit needs it as: "program", "script", "interpreter", "working directory"."""


class Pile(Struct, frozen=True):
    """Processes that run the same program."""

    program: str
    """Its name alone: the arguments may hold what somebody wrote."""
    pids: list[int]
    started: list[float]
    """Oldest first."""
    memory_bytes: int


def systemctl_for(owner: str) -> str:
    """What a person types to change a unit of "system", of "user", or of "user-NAME"."""
    if account := owner.partition("user-")[2]:
        return f"sudo systemctl --user -M {shlex.quote(account)}@"
    return "systemctl --user" if owner == "user" else "sudo systemctl"


class Starter(Struct, kw_only=True, frozen=True):
    """What tells which gateway a service runs, if any. None of it is shown."""

    command: list[str]
    variables: dict[str, str]
    """Only those that name a home, a folder or a profile."""
    reads_variables: bool
    """More come from a file."""
    enabled: bool
    pid: int
    account: str = ""
    """Who it runs as, if that is not root."""


class Supervised(Running, kw_only=True):
    """What services and containers share: something starts them again, and counts."""

    pane: Pane = "units"
    phase: Phase
    says: str
    starting: bool = False
    """It is up, and its supervisor still waits for it to be ready."""
    stopped_at: float | None = None
    """When it was stopped on request, if that is known to be how it ended."""
    restarts: int = 0
    may_be_asked_for: bool = False
    """The count includes restarts on request, and the last run did not crash."""
    started_at: float | None = None
    """When the present or last run began."""
    ran_for: float | None = None
    """How long the last run took, if it has ended."""
    delay: float = 0.0
    """The wait before each restart."""
    backs_off: bool = False
    """That wait grows with each fall, so a long one is no sign of a poller."""
    clean_exit: bool | None = None
    """Whether the last run ended well. None where that is not known."""
    exit: str = ""
    """How it ended: "exit status 2", "killed by SIGKILL"."""


class Service(Supervised, kw_only=True):
    """A systemd service or a launchd job. `owner` is its manager: "user", "system", or "user-NAME"
    for another account's."""

    supervisor: str = "systemd"
    commands: dict[str, str] = {}
    """Where that is not systemd, what to type in place of each `systemctl` verb."""
    why_stopped: str = ""
    """A sentence without its full stop, where there is more to say than that it is stopped."""
    load: str = "loaded"
    group: str = ""
    """Its control group, while it runs."""
    up_since: float = 0.0
    starter: Starter | None = None
    ignored_exit: bool = False
    start_limit: bool = False
    """It was restarted as often as it may be, and systemd has given up."""
    cpu_seconds: float | None = None
    """Used by the present or last run."""
    missing: MissingPath | None = None
    runs: str = ""
    """Its command line."""
    unit_file: str = ""
    lacks_linger: str = ""
    """The user whose logout would stop this agent's unit."""
    sought_in: int = 0
    """In how many managers our config looks for it."""
    must_run: bool = False


class Container(Supervised, kw_only=True):
    image: str = ""
    mounts: list[str] = []
    """The paths of this machine that it has mounted."""
    unhealthy: bool = False
    complaint: str = ""
    """The engine's error, or the output of the failing health check."""
    client: str = "docker"
    """The command that reaches its engine."""


class JournalExcerpt(Reading, kw_only=True):
    """What the journal adds to the service with the same id."""

    pane: Pane = "units"
    lines: list[str] = []
    cause: str = ""
    """The line that best explains its last exit."""
    restarts: list[Sample] = []
    """When its latest restarts were scheduled, each with the count that it made."""
    crashed: bool | None = None
    """Whether a failure led to the last of those."""
    stopped_at: float | None = None
    """When it was told to stop, if nothing has started it since."""


class RemoteGhost(Reading, kw_only=True):
    """A path that the service with the same id lacks on a mount that could have hung."""

    pane: Pane = "units"
    missing: MissingPath


class Orphans(Reading, kw_only=True):
    """Helper processes whose agent has gone."""

    pane: Pane = "units"
    piles: list[Pile]


class Daemon(Running, kw_only=True):
    """A gateway or worker, asked directly, whatever runs it.

    Silent, it is `down` if it crashed or is needed, and `stopped` otherwise. Under `--now` a
    system makes no such reading.
    """

    pane: Pane = "units"
    answer: Answer
    """It is "out-of-sight" where its pids and ports are not ours to judge: a copy, a container."""
    seen: str
    """What was found, in our words: "it answers on port 18789", "its process is gone"."""
    says: str
    """Its own files' claim, in a word or two."""
    crashed: bool = False
    """It left a pid file or an open record behind, which a clean stop removes."""
    untrusted: bool = False
    """What answers has another certificate than the one that its config names."""
    start_failed: bool = False
    complaint: str = ""
    """The reason that it recorded for ending."""
    stopped_at: float | None = None
    """When it shut down in good order because it was told to."""
    bad_starts: list[float] = []
    """When its latest runs began that are not known to have ended well, oldest first."""
    needed_for: str = ""
    """Why it should be up, such as "3 enabled jobs". Empty for one that starts on demand."""
    on_demand: bool = False
    pid: int | None = None
    """The process that is alive, whether or not it answers."""
    starting: bool = False
    """That process is too young to be expected to answer."""
    unit: str = ""
    """The systemd service that runs it, or would. A fault of that unit is the cause of this one."""
    program: str = ""
    """Words that mark the command line of a unit of another name as the one that runs it."""
    launch: Launch | None = None
    account: str = ""
    group: str = ""
    """The control group of its process."""
    supervisor: str = ""
    """The name of one other than systemd that runs it."""
    copies: Pile | None = None
    """The program that most of its children run, if there are many."""
    orphans: list[Pile] = []
    """Its helpers that an earlier run left behind."""
    container: str = ""
    """The container that runs it."""
    apart: bool = False
    """That container stays up without it, so the engine sees none of its ends and starts."""
    says_from: str = ""
    really_from: str = ""
    start_command: str = ""
    """What a person would type to start it."""
    command: str = ""
    """A shell command with which to see for oneself."""
