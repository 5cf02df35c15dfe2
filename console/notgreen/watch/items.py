"""What an alert may say of a finding. Field names are the JSON contract."""

import re
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from notgreen.model.findings import Finding, Report
from notgreen.model.ids import source_of
from notgreen.model.naming import full_name, name_of_agent
from notgreen.model.panes import ALARMS, Verdict, spec_of
from notgreen.text.wording import count, one_line

Kind = Literal["alert", "reminder", "recovery", "test"]
GONE = "gone"
"""The state of a row that vanished. Its alarm is over, but nobody saw it get well."""

_CONSEQUENCES_LISTED = 20
_NAMED_PER_PANE = 5
_NOUNS = {"chats": "chat", "jobs": "job", "sessions": "session", "models": "model", "units": "unit"}
_QUOTES_NO_ERROR = re.compile(r"budgets/.*|jobs/hollow|recall/wrong-project")
"""These rows quote a memory, or what an agent wrote."""
# A log line, a rejected request or a command may repeat a message. It is cut where that begins.
_BEFORE_A_MESSAGE = re.compile(
    r"""(?xi)
      \b(?:text|content|prompt|input|input_value|preview|caption|query)
      \\?["']?(?:=|:\ ?(?=\\?["'\[]))
    | \b(?:chat|chat_id|user|sender|from|session)=.*?\b(?:msg|message|body)=
    | --(?:message|system-event)[ =]
    """
)


class Alarm(Struct):
    row: Finding
    following: list[Finding]

    @property
    def worst(self) -> Verdict:
        return min((row.verdict for row in (self.row, *self.following)), key=ALARMS.index)


class Item(Struct, kw_only=True):
    """A finding as an alert gives it: with its error, and without memory or chat text."""

    id: str
    pane: str
    system: str
    owner: str
    subject: str
    state: str
    verdict: Verdict
    says: str
    really: str
    remedy: str = ""
    causes: list[str] = []
    """The first of the rows that follow from it."""
    name: str = ""
    host: str = ""
    """The box that it is on, unless that is the one on which `watch` runs."""
    error: str = ""
    snippet: str = ""
    since: datetime | None = None
    took_down: str = ""
    """Those rows in words. In a recovery, the ones that are not yet well."""
    not_answering: list[str] = []
    """The agents that it keeps from answering."""
    partly_answering: list[str] = []
    recovered: bool = False
    """It was seen to work. A row that is switched off or gone has only ended."""


def alarm_item(alarm: Alarm, report: Report) -> Item:
    row, following = alarm.row, alarm.following
    ids = {each.id for each in (row, *following)}
    agents = [agent for agent in report.agents if agent.cause in ids]
    has_error = not _QUOTES_NO_ERROR.fullmatch(f"{row.pane}/{row.state}")
    return Item(
        id=row.id,
        pane=row.pane,
        system=row.system,
        owner=row.owner,
        subject=row.subject,
        state=row.state,
        verdict=row.verdict,
        says=row.says,
        really=row.really,
        remedy=row.evidence.remedy,
        causes=_listed(following),
        name=full_name(row),
        host=row.host,
        error=one_line(_without_messages(row.quote)) if has_error else "",
        snippet=_without_messages(row.evidence.snippet),
        since=row.since,
        took_down=_in_words(following),
        not_answering=[name_of_agent(agent) for agent in agents if agent.state == "not-answering"],
        partly_answering=[
            name_of_agent(agent) for agent in agents if agent.state == "partly-answering"
        ],
    )


def ended_item(told: Item, row: Finding | None, left_behind: list[Finding], report: Report) -> Item:
    """`verdict` stays that of the alarm, so that a receiver can file the two together."""
    state, really = (row.state, row.really) if row else (GONE, "It is no longer there.")
    recovered = row is not None and row.verdict == "ok"
    read = (source.name for source in report.sources if source.state == "read")
    if source_of(told.id) in read:
        really, recovered = "It can be read again.", True
    silent = {name_of_agent(agent) for agent in report.agents if agent.state == "not-answering"}
    return replace(
        told,
        state=state,
        says=row.says if row else "",
        really=really,
        remedy="",
        error="",
        snippet="",
        causes=_listed(left_behind),
        took_down=_in_words(left_behind),
        not_answering=[name for name in told.not_answering if name in silent],
        partly_answering=[],
        recovered=recovered,
    )


def joined(words: list[str], most: int = _NAMED_PER_PANE) -> str:
    """As in "a, b and 3 more"."""
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _without_messages(text: str) -> str:
    found = _BEFORE_A_MESSAGE.search(text)
    return f"{text[: found.end()]}…" if found else text


def _listed(rows: list[Finding]) -> list[str]:
    listed = [f"{row.subject} ({row.state})" for row in rows[:_CONSEQUENCES_LISTED]]
    rest = len(rows) - len(listed)
    return [*listed, f"and {rest:,} more"] if rest else listed


def _in_words(rows: list[Finding]) -> str:
    parts = []
    for pane in dict.fromkeys(row.pane for row in rows):
        names = [row.subject.removeprefix("agent:")[:60] for row in rows if row.pane == pane]
        noun = _NOUNS.get(pane, f"{spec_of(pane).title} check")
        parts.append(f"{count(len(names), noun)} ({joined(names)})")
    return joined(parts)
