"""Puts findings and the state of their sources together into a report."""

import shlex
import socket
from fnmatch import fnmatchcase

from msgspec import UNSET
from msgspec.structs import replace

from notgreen.config.general import Ignore
from notgreen.engine.plan import Plan, left_out
from notgreen.engine.source import LiveSource
from notgreen.model.agents import Agent
from notgreen.model.evidence import Evidence
from notgreen.model.findings import (
    Finding,
    Report,
    Source,
    instant,
    nothing_to_watch,
    overall,
    urgency,
)
from notgreen.model.panes import ALARMS, PANES, Pane
from notgreen.readings.agents import DeclaredAgent
from notgreen.rules.agents import NEEDED_PANES, judge_agents
from notgreen.rules.sessions.stores import with_unopened_stores
from notgreen.rules.setup.consequences import with_broken_configs
from notgreen.rules.upkeep.databases import with_damaged_databases
from notgreen.text.redaction import Redactor
from notgreen.text.wording import span


def with_failed_sources(
    findings: list[Finding], sources: list[LiveSource], plan: Plan, redactor: Redactor
) -> list[Finding]:
    """Add an `unknown` for each failed source, and take the green from what it read earlier."""
    broken_mounts = [
        row for row in findings if row.pane == "mounts" and row.state in ("hung", "dead")
    ]
    failures: list[Finding] = []
    old: dict[str, tuple[str, float]] = {}
    alike: dict[str, str] = {}
    for source in sources:
        if source.failing:
            # One that finds homes is read even where none of its own panes is.
            panes = [pane for pane in source.probe.panes if pane in plan.panes] or [plan.panes[0]]
            if source.outcome.needs and source.state == "unreadable":
                panes = ["units"] if "units" in panes else panes[:1]
            first, *others = (redactor.clean(_failure(source, pane)) for pane in panes)
            # One corrupt database fails every read of it, with the same words.
            same = alike.setdefault(first.really, first.id)
            first.cause = _mount_under(source, broken_mounts) or (
                None if same == first.id else same
            )
            failures += [first, *(replace(other, cause=first.id) for other in others)]
            old[first.source] = first.id, source.read_at or 0.0
    findings = [aged(row, *old[row.source]) if row.source in old else row for row in findings]
    readings = [reading for source in sources for reading in source.outcome.readings]
    findings = with_unopened_stores(with_broken_configs(findings + failures, readings), readings)
    return with_damaged_databases(findings, readings, redactor)


def _failure(source: LiveSource, pane: Pane) -> Finding:
    system = source.name.partition("/")[0].partition("@")[0]
    path = source.probe.path
    return Finding(
        id=f"{pane}/source/{source.name}",
        pane=pane,
        system=system,
        owner="",
        subject=source.name,
        state="unknown",
        verdict="unknown",
        says=source.state or "",
        really=_detail(source),
        facts={"source_state": source.state},
        place=source.scope.place,
        source=source.name,
        evidence=Evidence(
            really_from=str(path or ""),
            remedy="Remove the cause named here. notgreen keeps trying to read it.",
            snippet=source.outcome.needs,
            command=f"ls -ld {shlex.quote(str(path))} & sleep 3" if path else "",
        ),
    )


def _detail(source: LiveSource) -> str:
    if source.state == "timed-out":
        where = f"{source.probe.path}: " if source.probe.path else ""
        return f"{where}no answer for {span(source.seconds)}"
    return source.failure or source.outcome.detail


def _mount_under(source: LiveSource, mounts: list[Finding]) -> str | None:
    path = source.probe.path
    return next((mount.id for mount in mounts if path and path.is_relative_to(mount.subject)), None)


def aged(finding: Finding, cause: str, read_at: float) -> Finding:
    """Old data is never green."""
    finding = replace(finding, as_of=instant(read_at))
    if finding.verdict in ALARMS:
        return finding
    really = f"It cannot be read now. It was {finding.state} when last read: {finding.really}"
    return replace(
        finding, state="unknown", verdict="unknown", really=really, cause=cause, fixes=[]
    )


def with_ignores(findings: list[Finding], ignores: tuple[Ignore, ...]) -> list[Finding]:
    def apply(finding: Finding) -> Finding:
        for ignore in ignores:
            named = finding.id == ignore.id or fnmatchcase(finding.id, ignore.id)
            if named and fnmatchcase(finding.state, ignore.state):
                return replace(finding, ignored=ignore.reason)
        return finding

    return [apply(row) if row.verdict not in ("ok", "idle") else row for row in findings]


def with_causes(findings: list[Finding]) -> list[Finding]:
    """Only an alarm can explain another row, and only a failure is suspected of it."""
    alarms = {row.id: row.verdict for row in findings if row.verdict in ALARMS}

    def settled(row: Finding) -> Finding:
        failing = (name for name in row.suspects or () if alarms.get(name) == "fail")
        cause = row.cause if row.cause in alarms else next(failing, None)
        return replace(row, cause=cause, suspects=UNSET)

    return [settled(row) if row.cause or row.suspects else row for row in findings]


def make_report(
    findings: list[Finding], sources: list[LiveSource], plan: Plan, redactor: Redactor, now: float
) -> Report:
    findings = sorted(findings, key=urgency)
    if plan.scope.read_only or not (plan.scope.live or plan.demo):
        findings = [replace(row, fixes=[]) if row.fixes else row for row in findings]
    awaited = {pane for source in sources if not source.state for pane in source.probe.panes}
    verdict = overall(findings)
    if plan.scope.foreign and plan.panes == PANES and nothing_to_watch(findings):
        verdict = "unknown"
    return Report(
        host=plan.scope.disguise.host if plan.scope.disguise else socket.gethostname(),
        at=instant(now),
        verdict="unknown" if awaited and verdict == "ok" else verdict,
        user=plan.scope.user.name,
        homes=redactor.clean(list(dict.fromkeys(str(scope.home) for scope in plan.scopes))),
        not_watched=redactor.clean(
            sorted({gap for source in sources for gap in source.outcome.not_watched})
            + [f"{name} (NOTGREEN_WITHOUT leaves it out)" for name in left_out()]
        ),
        reading=[pane for pane in plan.panes if pane in awaited],
        sources=_summaries(sources, redactor),
        agents=redactor.clean(_agents(findings, sources, plan, awaited)),
        findings=findings,
    )


def _agents(
    findings: list[Finding], sources: list[LiveSource], plan: Plan, awaited: set[Pane]
) -> list[Agent]:
    if not NEEDED_PANES.issubset(plan.panes):
        return []
    readings = (reading for source in sources for reading in source.outcome.readings)
    declared = [reading for reading in readings if isinstance(reading, DeclaredAgent)]
    declared.sort(key=lambda agent: (not agent.gateway_id, agent.source))
    return judge_agents(declared, findings, reading=bool(awaited & NEEDED_PANES))


def _summaries(sources: list[LiveSource], redactor: Redactor) -> list[Source]:
    examined: dict[str, int] = {}
    for source in sources:
        # A system's own count includes everything read under it.
        for name in {source.name, source.name.partition("/")[0]}:
            examined[name] = examined.get(name, 0) + source.outcome.examined
    return [
        Source(
            name=redactor.text(source.name),
            state=source.state,
            examined=0 if source.failing else examined[source.name],
            seconds=round(source.seconds, 3),
            detail=redactor.text(_detail(source)),
            panes=source.probe.panes,
            read_at=instant(source.read_at) if source.read_at else None,
        )
        for source in sorted(sources, key=lambda source: source.name)
        if source.state and not source.hidden
    ]
