"""Reads a `[[trace]]`: a row for its searches, one for its extractor, and the pages of both."""

from notgreen.config.recall import Trace
from notgreen.model.errors import Unreadable
from notgreen.model.pages import READ, WRITE, Page
from notgreen.readings.base import Reading
from notgreen.readings.calls import Call, call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.recall import Extractor, NotAsked, Strays, TraceAudit
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.declared import SLACK, SYSTEM, or_unjudged
from notgreen.systems.own_config.measuring.measurements import examples
from notgreen.systems.own_config.recall.trace_reads import (
    RECENT,
    Entry,
    most_telling,
    recent_searches,
)
from notgreen.systems.own_config.recall.trace_records import Records, load_records
from notgreen.systems.own_config.recall.trace_stages import read_page
from notgreen.systems.own_config.recall.trace_writes import recent_decisions, tally, write_page

OWNER = "trace"
WRITER = "extractor"
_VIEWS = {READ: read_page, WRITE: write_page}


def probe(scope: Scope, trace: Trace) -> Probe:
    return Probe(
        name=f"trace-{trace.name}",
        panes=("recall",),
        read=call(read_trace, trace),
        path=scope.configured(trace.file) if trace.file else None,
        every=trace.every,
        deadline=None if trace.file else trace.timeout + SLACK,
    )


def read_trace(scope: Scope, trace: Trace) -> Outcome:
    if not scope.live and not trace.file:
        return Outcome(readings=[NotAsked(system=SYSTEM, owner=OWNER, subject=trace.name)])
    return or_unjudged(
        "recall", OWNER, trace.name, lambda: _rows(load_records(scope, trace), trace)
    )


def page(scope: Scope, trace: Trace, kind: str) -> Page:
    return _VIEWS[kind](load_records(scope, trace), trace)


def whole(scope: Scope, trace: Trace) -> tuple[list[Reading], dict[str, Page]]:
    """For `notgreen trace`: the rows and their pages, all from one fetch."""
    if not scope.live and not trace.file:
        raise Unreadable("--now judges only saved files, and this trace is not in one")
    records = load_records(scope, trace)
    readings = _rows(records, trace).readings
    kinds = dict.fromkeys(kind for reading in readings for kind in reading.pages)
    return readings, {kind: _VIEWS[kind](records, trace) for kind in kinds}


def _rows(records: Records, trace: Trace) -> Outcome:
    """A fault in one half of a trace leaves the other half to be judged."""
    if not records.reads and not records.decisions:
        raise Unreadable(f"{records.origin}: holds no search and no decision")
    halves: dict[str, Outcome] = {}
    if records.reads:
        halves[READ] = or_unjudged("recall", OWNER, trace.name, lambda: _searches(records, trace))
    if records.decisions:
        subject = f"{trace.name}-writes"
        halves[WRITE] = or_unjudged(
            "recall", WRITER, subject, lambda: _extractor(records, trace, subject)
        )
    pages: dict[str, Call] = {
        kind: call(page, trace, kind) for kind, half in halves.items() if not half.detail
    }
    readings = [reading for half in halves.values() for reading in half.readings]
    for reading in readings:
        reading.pages = pages
    return Outcome(
        readings=readings,
        examined=sum(half.examined for half in halves.values()),
        detail=" ".join(half.detail for half in halves.values()).strip(),
    )


def _searches(records: Records, trace: Trace) -> Outcome:
    searches = recent_searches(records, trace)
    shown = most_telling(searches)
    always = [name for name in shown.emptied_by if all(name in s.emptied_by for s in searches)]
    audit = TraceAudit(
        system=SYSTEM,
        owner=OWNER,
        subject=trace.name,
        stages=[(stage.name, len(stage.entries)) for stage in shown.stages],
        unsourced=_strays(shown.unsourced),
        added_by_trims={name: _strays(added) for name, added in shown.added_by_trims.items()},
        not_in_prompt=_strays(shown.not_in_prompt),
        memory_lines=shown.memory_lines,
        searches=len(searches),
        broken_searches=sum(search.is_broken for search in searches),
        always_emptied_by=always[0] if always and len(searches) == RECENT else "",
        at=shown.at,
        origin=records.origin,
        command=records.command,
    )
    return Outcome(readings=[audit], examined=sum(size for _, size in audit.stages))


def _extractor(records: Records, trace: Trace, subject: str) -> Outcome:
    decisions = recent_decisions(records, trace)
    reading = Extractor(
        system=SYSTEM,
        owner=WRITER,
        subject=subject,
        decisions=tally(decisions, trace),
        origin=records.origin,
        command=records.command,
    )
    return Outcome(readings=[reading], examined=len(decisions))


def _strays(entries: list[Entry]) -> Strays:
    return Strays(len(entries), examples(map(str, entries)))
