"""The wire types of the first release, as its consoles decode them. Never change these."""

from datetime import date, datetime
from typing import Any, Literal

from msgspec import Raw, Struct

Verdict = Literal["fail", "unknown", "warn", "note", "idle", "ok"]
Pane = Literal[
    "units", "jobs", "mounts", "budgets", "index", "sessions", "models", "recall", "upkeep"
]
# These two were decoded as any text, but the screen crashed on another word.
FixName = Literal[
    "restart", "disable", "compact", "rebootstrap", "unpin", "reindex", "run", "repair", "remount",
    "tidy",
]  # fmt: skip
Option = Literal["max_lines", "content", "force", "channel", "to", "no_deliver", "undo"]
Diagnosis = Literal[
    "never-written", "only-in-chat", "compacted-away", "pruned", "cut", "refused", "not-indexed",
    "searchable", "in-prompt", "unknown",
]  # fmt: skip
SourceState = Literal["read", "absent", "unreadable", "timed-out"]
Effect = Literal["fixed", "improving", "no effect", "failed", "refused"]


class Pairs(Struct, tag="pairs"):
    title: str
    rows: list[tuple[str, str]]


class Table(Struct, tag="table"):
    title: str
    columns: list[str]
    rows: list[list[str]]


class Lines(Struct, tag="lines"):
    title: str
    lines: list[str]
    first_number: int | None = None


class Attempts(Struct, tag="attempts"):
    title: str
    outcomes: list[Literal["ran", "skipped", "failed", "running"]]


class Calendar(Struct, tag="calendar"):
    title: str
    first: date
    last: date
    covered: list[date]
    missing: list[date]


Block = Pairs | Table | Lines | Attempts | Calendar


class Evidence(Struct, kw_only=True):
    says_from: str = ""
    really_from: str = ""
    blocks: list[Block] = []
    remedy: str = ""
    snippet: str = ""
    command: str = ""


class Acknowledgement(Struct):
    reason: str
    until: datetime
    by: str = ""


class Finding(Struct, kw_only=True):
    id: str
    pane: Pane
    system: str
    owner: str
    subject: str
    state: str
    verdict: Verdict
    says: str
    really: str
    facts: dict[str, Any] = {}
    fixes: list[FixName] = []
    quote: str = ""
    place: str = ""
    host: str = ""
    source: str = ""
    cause: str | None = None
    gauge: tuple[float, float] | None = None
    measures: dict[str, float] = {}
    has_logs: bool = False
    evidence: Evidence | None = None
    as_of: datetime | None = None
    since: datetime | None = None
    was: str | None = None
    trend: list[float] = []
    ignored: str | None = None
    acknowledged: Acknowledgement | None = None


class Source(Struct, kw_only=True):
    name: str
    state: SourceState
    examined: int = 0
    seconds: float = 0.0
    detail: str = ""
    panes: tuple[Pane, ...] = ()
    read_at: datetime | None = None


class Report(Struct, kw_only=True):
    schema: int = 1
    host: str
    at: datetime
    verdict: Verdict
    user: str = ""
    homes: list[str] = []
    not_watched: list[str] = []
    reading: list[Pane] = []
    sources: list[Source] = []
    findings: list[Finding] = []


class Hello(Struct, tag="hello"):
    protocol: Literal[1]
    version: str
    read_only: bool = False


class Update(Struct, tag="update", kw_only=True):
    report: Report
    gone: list[str] = []


class Pulse(Struct, tag="pulse"):
    stale: bool


class Reply(Struct, tag="reply", kw_only=True):
    id: int
    value: Raw = Raw(b"null")
    end: bool = False
    error: str = ""
    command: str = ""


Message = Hello | Update | Pulse | Reply


class Preview(Struct, kw_only=True):
    target: str
    steps: list[str]
    lock: str
    blocks: list[Block] = []
    options: list[Option] = []


class Answer(Struct, kw_only=True):
    owner: str
    diagnosis: Diagnosis
    advice: str


class Inquiry(Struct, kw_only=True):
    text: str
    answers: list[Answer] = []
