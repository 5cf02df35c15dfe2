"""A scheduled job, in words that fit every scheduler."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Literal

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading

RunResult = Literal["ran", "failed", "skipped", "running"]
RUNS_KEPT = 64
SHORT_OUTPUT = 400


class Run(Struct, frozen=True):
    """One attempt."""

    result: RunResult
    at: float | None = None
    """When it began."""
    at_is_end: bool = False
    """Only its end was recorded, and `at` is that."""


def streak(runs: Sequence[Run], result: RunResult) -> int:
    """How many of the newest finished attempts in a row ended so."""
    finished = (run for run in reversed(runs) if run.result != "running")
    return sum(1 for _ in takewhile(lambda run: run.result == result, finished))


def executed_in(runs: Sequence[Run]) -> int:
    return sum(run.result in ("ran", "failed") for run in runs)


class Reason(Struct, frozen=True):
    """Why something is amiss, as only the scheduler's reader can tell."""

    why: str
    """A clause in our own words, to follow "It cannot run:", such as "its command is empty"."""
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
    spent: bool = False
    """A one-time job that has had its run. It is judged on that for `jobs.vanished_for`."""

    runs: list[Run] = []
    """Oldest first. The last `RUNS_KEPT` are enough."""
    attempts: int = 0
    """How many finished attempts are on record, where `runs` holds fewer."""
    executed: int = 0
    """How many of those really ran."""
    starts_only: bool = False
    """The scheduler records that a run began, and not how it ended."""
    whole_history: bool = False
    """The record provably reaches back to the job's first attempt."""
    skip_streak: int = 0
    """The scheduler's own count, which may reach further back than `runs`; so may the next."""
    error_streak: int = 0
    setback: Reason | None = None
    """Why the last finished attempt failed or was skipped."""
    model_failed: bool = False
    """That attempt is recorded as ok, but its call to the model failed."""
    resting: str = ""
    """Set if the last attempt was skipped by design: why, in our words."""
    mended: bool = False
    """What made it skip has been fixed, and it has not been tried since."""
    output: str = ""
    """What the last run printed or answered, if that was short."""

    broken: Reason | None = None
    """Why it cannot run next time."""
    broken_headline: str = "It cannot run"
    undelivered: Reason | None = None
    hollow: Reason | None = None
    unproven: Reason | None = None
    """Why having no attempts on record says nothing."""

    next_run: float | None = None
    """When the scheduler means to run it. In the past by more than the grace, it is overdue."""
    grace: float | None = None
    """The scheduler's own, in seconds; else `jobs.grace`."""
    missed: float | None = None
    """The first due time since its last attempt, where the schedule moved on regardless."""
    running_since: float | None = None
    runner_alive: bool | None = None
    """Whether the process that marked it running still exists. None where pids prove nothing."""
    scheduler_id: str | None = None
    """The scheduler's row in Units, to which an overdue or stuck job points."""
    models: list[str] = []
    """What it calls, as its row in Models is named."""
    channel: str = ""
    """The chat service that its result goes to, as its row in Chats names it."""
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
