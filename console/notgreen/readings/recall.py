"""What is written down, and what comes back."""

from datetime import date
from typing import Literal

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading


class Coverage(Struct, kw_only=True):
    days: list[date]
    """Oldest first."""
    entries: int
    dated_by: Literal["name", "manifest", "mtime"]
    origin: str
    """The folder or the manifest."""


class JournalDays(Reading, kw_only=True):
    """A `[[journal]]`, which is due whether or not anybody is there."""

    pane: Pane = "recall"
    coverage: Coverage
    every_days: int
    grace_days: int


class DailyNotes(Reading, kw_only=True):
    """An agent's own notes, which are due only on the days that it is used."""

    pane: Pane = "recall"
    coverage: Coverage
    prompts: dict[date, int]
    """What people sent it on each recent day."""
    rules_file: str


class SearchHabit(Reading, kw_only=True):
    pane: Pane = "recall"
    chunks: int
    prompts: dict[date, int]
    searches: int
    whole: bool
    """Whether every transcript was examined, rather than the recent ones."""
    told_to: bool
    """A workspace file tells the agent to search."""
    unrecorded: str
    """What may be searching for it without leaving a trace, if anything."""
    rules_file: str
    transcripts: str
    command: str


class ObservationFlow(Reading, kw_only=True):
    pane: Pane = "recall"
    memory_of: str = ""
    """The system whose sessions it observes."""
    last_observation: float | None
    prompts_since: dict[str, int]
    """By project."""
    prompts_lasted: float
    summaries_since: int
    failures: int
    """The observer's, in a row and since its last success."""
    error: str
    hook_failed_at: float | None = None
    """Only if no prompt or observation has come since."""
    database: str
    logs_folder: str
    worker_id: str


class Answer(Struct, kw_only=True):
    """What came of asking a canary's question. It is kept on disk, so it holds no memory text."""

    at: float
    hits: list[str] = []
    """Where each hit came from, best first."""
    rank: int | None = None
    """Of the hit that completes `expect`. None too where the answer is not a list."""
    missing: list[str] = []
    forbidden: list[str] = []
    failure: str = ""
    """What the search said when it failed."""
    obstacle: str = ""
    """Why the question could not be put at all."""
    command: str = ""


class CanaryResult(Reading, kw_only=True):
    pane: Pane = "recall"
    answer: Answer | None
    question: str
    route: str
    max_rank: int
    max_age: float
    scheduled: bool


class Side(Struct, kw_only=True):
    label: str
    number: float
    """Of a set, its size."""
    origin: str
    command: str
    alone: int = 0
    """How many of its values the other side lacks."""
    examples: list[str] = []


class Comparison(Reading, kw_only=True):
    pane: Pane = "recall"
    left: Side
    right: Side
    must: str
    tolerance: float
    remedy: str
    wants_none: bool = False
    """It must be at most a constant 0, so finding nothing is what was asked for."""


class Strays(Struct):
    """The entries that break one of a trace's invariants."""

    count: int
    examples: list[str]


class TraceAudit(Reading, kw_only=True):
    pane: Pane = "recall"
    stages: list[tuple[str, int]]
    unsourced: Strays
    added_by_trims: dict[str, Strays]
    """Has every stage that trims, the sound ones too."""
    not_in_prompt: Strays
    memory_lines: int | None
    """None where they cannot be told from the rest of the prompt."""
    searches: int = 1
    """How many were judged. The fields above are of the one that tells the most."""
    broken_searches: int = 0
    always_emptied_by: str = ""
    """A stage that has let nothing through for long."""
    at: float | None = None
    origin: str
    command: str


class Decisions(Struct, kw_only=True):
    kept: int
    rejected: int
    failed: int
    failing: int
    """How many of the newest failed in a row."""
    labelled: int
    labelled_and_kept: int
    enough: int
    """From this many on, a pattern is no accident."""
    at: float | None

    @property
    def keeps_everything(self) -> bool:
        return self.kept >= self.enough and not self.rejected

    @property
    def always_has_a_winner(self) -> bool:
        return self.labelled_and_kept == self.labelled >= self.enough


class Extractor(Reading, kw_only=True):
    pane: Pane = "recall"
    decisions: Decisions
    origin: str
    command: str


class NotAsked(Reading, kw_only=True):
    """A check that needs something running, while saved files are judged."""

    pane: Pane = "recall"
