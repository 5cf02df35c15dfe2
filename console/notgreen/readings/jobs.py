"""A scheduled job, in words that fit every scheduler."""

from typing import Any, Literal

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading

RunResult = Literal["ran", "failed", "skipped", "running"]


class Run(Struct, frozen=True):
    """One attempt."""

    result: RunResult
    at: float | None = None
    """When it began."""


class Reason(Struct, frozen=True):
    """Why something is amiss, as only the scheduler's reader can tell."""

    why: str
    """A few words of our own, to follow a colon: "main job has the wrong payload"."""
    remedy: str = ""
    snippet: str = ""
    quote: str = ""
    """The scheduler's own words."""
    fixes: tuple[str, ...] = ()
    cause: str | None = None
    """The id of a finding that may explain it."""


class ScheduledJob(Reading, kw_only=True):
    """With no attempts and nothing amiss it is `not-due`, unless `unproven` is set."""

    pane: Pane = "jobs"
    says: str
    schedule: str = ""
    """In words."""
    enabled: bool = True
    gave_up: bool = False
    """The scheduler disabled or deleted it after errors, so being off is not deliberate."""

    runs: list[Run] = []
    """Oldest first."""
    whole_history: bool = False
    """`runs` provably reaches back to the job's first attempt."""
    skip_streak: int = 0
    """The scheduler's own count, which may reach further back than `runs`; so may the next."""
    error_streak: int = 0
    setback: Reason | None = None
    """Why the last finished attempt failed or was skipped."""
    resting: str = ""
    """Set if the last attempt was skipped by design: why, in our words."""

    broken: Reason | None = None
    """Why it cannot run next time."""
    undelivered: Reason | None = None
    hollow: Reason | None = None
    unproven: Reason | None = None
    """Why having no attempts on record says nothing."""

    next_run: float | None = None
    """When the scheduler means to run it. In the past by more than the grace, it is overdue."""
    grace: float | None = None
    """The scheduler's own, in seconds; else `jobs.grace`."""
    missed: float | None = None
    """The latest due time that passed with no attempt, where the schedule moved on regardless."""
    running_since: float | None = None
    runner_alive: bool | None = None
    """Whether the process that marked it running still exists. None where pids prove nothing."""
    scheduler_id: str | None = None
    """The scheduler's row in Units, to which an overdue or stuck job points."""
    revive: str = ""
    """A command that starts the scheduler again."""

    says_from: str = ""
    really_from: str = ""
    command: str = ""
    """A shell command that shows the job's record."""
    details: list[tuple[str, str]] = []
    """More rows for the evidence, such as the command that it runs."""
    facts: dict[str, Any] = {}
    """More facts for the JSON."""


class Product(Reading, kw_only=True):
    """The file that a `[[job]]` should write. `subject` is the job's name."""

    pane: Pane = "jobs"
    path: str
    changed_at: float | None
    """None if there is no such file."""
