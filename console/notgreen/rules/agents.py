"""Is each agent answering? Worked out from the rows of its gateway, channels, chats and model."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from notgreen.model.agents import AGENT_STATES, Agent, Channel
from notgreen.model.belonging import rows_by_agent
from notgreen.model.findings import Finding, instant
from notgreen.model.panes import Pane
from notgreen.readings.agents import DeclaredAgent

NEEDED_PANES: frozenset[Pane] = frozenset({"units", "chats", "models"})
"""Without all of them, an agent could pass for answering while it is not."""


class _Judgement(Struct):
    state: str
    row: Finding | None = None
    really: str = ""
    """If not the row's own words."""


def judge_agents(
    declared: Sequence[DeclaredAgent], findings: Sequence[Finding], reading: bool
) -> list[Agent]:
    """`reading` says that some of their rows may be still to come."""
    keys = [(("", each.system, each.place), each.subject) for each in declared]
    rows = rows_by_agent(findings, keys)
    by_id = {row.id: row for row in findings}
    return [
        _agent(each, _Rows(each, rows[key]), by_id, reading)
        for each, key in zip(declared, keys, strict=True)
    ]


class _Rows:
    def __init__(self, agent: DeclaredAgent, rows: list[Finding]) -> None:
        in_chats = [row for row in rows if row.pane == "chats"]
        self.gateway = next((row for row in rows if row.id == agent.gateway_id), None)
        self.channels = [r for r in in_chats if "agents" in r.facts and r.state != "off"]
        self.chats = [row for row in in_chats if "last_in" in row.facts]
        self.chats.sort(key=lambda row: _time(row, "last_in") or 0, reverse=True)
        self.other_chat_rows = [r for r in in_chats if not {"agents", "last_in"} & r.facts.keys()]
        self.models = [
            row
            for row in rows
            if row.pane == "models" and agent.subject in (row.facts.get("primary_for") or ())
        ]
        self.spend = next((r for r in rows if r.pane == "spend" and "tokens" in r.facts), None)
        self.unreadable = [
            row
            for row in (*in_chats, *self.models, *filter(None, [self.gateway]))
            if row.verdict == "unknown"
        ]
        if not self.models:
            self.unreadable += [r for r in rows if r.pane == "models" and r.verdict == "unknown"]
        replies = [_time(row, "last_out") for row in self.chats]
        if not agent.gateway_id:
            replies += [_time(row, "last_success") for row in rows if row.pane == "models"]
        self.last_reply = max(filter(None, replies), default=None)


def _agent(agent: DeclaredAgent, rows: _Rows, by_id: dict[str, Finding], reading: bool) -> Agent:
    judgement = _broken(agent, rows) or _in_doubt(rows, reading) or _working(agent, rows)
    row = _root(judgement.row, by_id)
    state = AGENT_STATES[judgement.state]
    facts = rows.spend.facts if rows.spend else {}
    return Agent(
        id=agent.agent_id,
        name=agent.subject,
        system=agent.system,
        runs_on=agent.runs_on,
        place=agent.place,
        state=judgement.state,
        verdict=state.verdict,
        really=judgement.really or (row.really if row else state.meaning),
        cause=row.id if row else None,
        model=agent.model or next((each.subject for each in rows.models), None),
        channels=[Channel(each.subject, each.state, each.verdict) for each in rows.channels],
        last_reply=instant(rows.last_reply) if rows.last_reply else None,
        tokens=facts.get("tokens"),
        cost=facts.get("cost"),
        pages=list(agent.pages),
    )


def _broken(agent: DeclaredAgent, rows: _Rows) -> _Judgement | None:
    """In the order in which a message would meet them."""
    if rows.gateway and rows.gateway.verdict == "fail":
        return _Judgement("not-answering", rows.gateway)
    dead = _failing(rows.channels)
    if dead and len(dead) == len(rows.channels):
        return _Judgement("not-answering", dead[0])
    if (models := _failing(rows.models)) and not _has_stand_in(agent, models[0]):
        return _Judgement("not-answering", models[0])
    if lost := _failing(rows.chats):
        outcomes = [row for row in rows.chats if row.verdict in ("fail", "ok")]
        others_answered = outcomes[0].verdict == "ok"
        return _Judgement("partly-answering" if others_answered else "not-answering", lost[0])
    if partly := dead or _failing(rows.other_chat_rows):
        return _Judgement("partly-answering", partly[0])
    return None


def _in_doubt(rows: _Rows, reading: bool) -> _Judgement | None:
    if rows.unreadable:
        return _Judgement("unknown", rows.unreadable[0])
    if reading:
        return _Judgement("unknown", really="It is still being read.")
    if rows.gateway and rows.gateway.state in ("stopped", "starting"):
        return _Judgement(rows.gateway.state, rows.gateway)
    newest = next((row for row in rows.chats if row.state not in ("silent", "waiting")), None)
    if newest and newest.verdict != "ok":
        return _Judgement("unproven", newest)
    if rows.channels and not any(row.verdict == "ok" for row in rows.channels):
        return _Judgement("unproven", rows.channels[0])
    return None


def _working(agent: DeclaredAgent, rows: _Rows) -> _Judgement:
    if not rows.last_reply:
        return _Judgement("listening" if rows.channels else "idle")
    seen_alive = rows.channels or (rows.gateway and rows.gateway.verdict == "ok")
    return _Judgement("answering" if seen_alive or not agent.gateway_id else "unproven")


def _failing(rows: list[Finding]) -> list[Finding]:
    return [row for row in rows if row.verdict == "fail"]


def _has_stand_in(agent: DeclaredAgent, model: Finding) -> bool:
    left_out = agent.subject in model.facts.get("no_stand_in_for", ())
    return "falling-back" in model.facts.get("also", ()) and not left_out


def _root(row: Finding | None, by_id: dict[str, Finding]) -> Finding | None:
    seen = set()
    while row and row.cause in by_id and row.cause not in seen:
        seen.add(row.cause)
        row = by_id[row.cause]
    return row


def _time(row: Finding, fact: str) -> float | None:
    value = row.facts.get(fact)
    when = datetime.fromisoformat(value) if isinstance(value, str) else value
    return when.timestamp() if isinstance(when, datetime) else None
