"""Findings and the report that holds them. Field names are the JSON contract."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType, field

from notgreen.model.agents import Agent
from notgreen.model.evidence import Evidence
from notgreen.model.panes import ALARMS, VERDICTS, Pane, Verdict, spec_of

SourceState = Literal["read", "absent", "unreadable", "timed-out"]

EXIT_CODES: dict[Verdict, int] = {"fail": 2, "unknown": 3, "warn": 1}
_LAST_EPOCH = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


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
    """What the system reports about itself, in a word or two."""
    really: str
    """What the data shows, in our own words. A kiosk shows it: no memory, chat or log text."""
    facts: dict[str, Any] = {}
    fixes: list[str] = []
    quote: str = ""
    """The watched system's own words, such as an error. Follows `really`, except on a kiosk."""
    place: str = ""
    """The extra home or profile that this came from; empty for the main one."""
    host: str = ""
    """Set when one console shows several boxes."""
    source: str = ""
    cause: str | None = None
    """The id of the alarm that explains this one."""
    suspects: list[str] | UnsetType = UNSET
    """Rows that would explain this one. The report makes the first that fails its `cause`."""
    gauge: tuple[float, float] | None = None
    """Used and cap."""
    measures: dict[str, float] = {}
    """Numbers that history samples. The first is drawn as the trend; more means worse."""
    has_logs: bool = False
    pages: list[str] = []
    """The kinds of page of stored text that can be opened from it."""
    evidence: Evidence = field(default_factory=Evidence)
    as_of: datetime | None = None
    """Set when the data is old: the last time that it could be read."""
    since: datetime | None = None
    """When this state was first seen."""
    was: str | None = None
    """The state at the last visit, if it differed; "new" for a row that was not there."""
    trend: list[float] = []
    ignored: str | None = None
    """The reason given in `[[ignore]]`."""
    acknowledged: Acknowledgement | None = None

    @property
    def silenced(self) -> bool:
        return self.ignored is not None or self.acknowledged is not None

    @property
    def alarming(self) -> bool:
        return self.verdict in ALARMS and not self.silenced


class Source(Struct, kw_only=True):
    name: str
    state: SourceState
    examined: int = 0
    seconds: float = 0.0
    detail: str = ""
    panes: tuple[Pane, ...] = ()
    read_at: datetime | None = None
    """The last time that it answered."""


class Report(Struct, kw_only=True):
    schema: int = 1
    host: str
    at: datetime
    verdict: Verdict
    user: str = ""
    homes: list[str] = []
    not_watched: list[str] = []
    reading: list[Pane] = []
    """Panes whose first read is still under way. Empty in a finished pass."""
    sources: list[Source] = []
    agents: list[Agent] = []
    """Empty where `--only` leaves out a pane that they are judged from."""
    findings: list[Finding] = []


def instant(epoch: float) -> datetime:
    """An epoch as the report states it: UTC, in whole seconds. A damaged one is put in range."""
    return datetime.fromtimestamp(int(min(max(0, epoch), _LAST_EPOCH)), UTC)


def overall(findings: list[Finding]) -> Verdict:
    """The worst alarm. Nothing to judge is `unknown`, since green is earned."""
    if not findings:
        return "unknown"
    alarms = {finding.verdict for finding in findings if finding.alarming}
    return next((verdict for verdict in ALARMS if verdict in alarms), "ok")


def nothing_to_watch(findings: list[Finding]) -> bool:
    """Every box has a disk, so healthy mounts alone are no sign that it is the right box."""
    return all(row.pane == "mounts" and row.verdict in ("ok", "idle") for row in findings)


def tally(findings: Iterable[Finding]) -> Counter[str]:
    """Rows by verdict, with silenced ones counted as "ignored" or "acknowledged"."""
    return Counter(
        "ignored" if row.ignored is not None else "acknowledged" if row.silenced else row.verdict
        for row in findings
    )


def urgency(finding: Finding) -> tuple[int, int, str, str, str]:
    """A sort key: worst first, with silenced rows after the notes."""
    rank = (
        2 * VERDICTS.index("note") + 1 if finding.silenced else 2 * VERDICTS.index(finding.verdict)
    )
    return rank, spec_of(finding.pane).position, finding.owner, finding.subject, finding.id
