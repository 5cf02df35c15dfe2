"""The rule for tables that a worker copies into Chroma."""

from collections.abc import Iterator
from typing import Any

from notgreen.model.evidence import Block, Evidence, Pairs
from notgreen.model.findings import Finding
from notgreen.model.panes import ALARMS
from notgreen.readings.index import SyncedTable
from notgreen.rules.base import Moment, Trouble, worst
from notgreen.rules.index.course import Course, course_of, value_at
from notgreen.text.wording import local_time, span

_COUNTS = {
    "stored": "rows in the database",
    "indexed": "have a document in Chroma",
    "burnt": "below the watermark, where no catch-up looks",
    "backlog": "above the watermark, until the worker next starts",
    "pending": "failed, and listed for the worker's next start",
    "in_flight": "only just written",
    "unreachable": "in no project that has an observation",
    "empty": "have no text to index",
}
_RESTART = (
    "Restart the worker: it catches up only when it starts. Do it soon, since the project's next "
    "write lifts the watermark over any backlog. If a restart changes nothing, read the log's "
    "ERROR lines and upgrade it."
)
_REBOOTSTRAP = (
    "Rebootstrap: the worker then works its watermarks out from what Chroma really holds, and "
    "indexes the rest. No restart alone will, and search by meaning cannot find these rows."
)


def judge_tables(tables: list[SyncedTable], moment: Moment) -> Iterator[Finding]:
    first_alarms: dict[tuple[str, str, str], str] = {}
    for table in tables:
        finding = _switched_off(table) if table.off else _finding(table, moment)
        if finding.verdict in ALARMS:
            # A project's tables fall behind together, and with no Chroma all projects do.
            shared = ("", "") if table.no_documents else (table.owner, finding.state)
            first = first_alarms.setdefault((table.source, *shared), finding.id)
            finding.cause = finding.cause if first == finding.id else first
        yield finding


def _switched_off(table: SyncedTable) -> Finding:
    return table.finding(
        "off",
        says="disabled",
        really=f"Chroma is off; {table.stored:,} stored",
        facts=dict.fromkeys(_COUNTS) | {"stored": table.stored},
        evidence=Evidence(says_from=table.switch, really_from=table.really_from),
    )


def _finding(table: SyncedTable, moment: Moment) -> Finding:
    measures: dict[str, float] = {
        name: getattr(table, name) for name in ("gap", "stored", "indexed", "burnt")
    }
    course = course_of(table.id, measures, moment)
    if table.missing_since and table.missing_since <= moment.now:
        # An earlier gap of the same size may have closed while nobody looked.
        course.still_for = min(course.still_for, moment.now - table.missing_since)
    tally = f"{table.indexed:,} of {table.stored:,} indexed"
    found = list(_troubles(table, tally, course, moment))
    shown = worst("index", found) if found else Trouble("ok", tally + _excuses(table))
    facts: dict[str, Any] = {name: getattr(table, name) for name in _COUNTS}
    if table.unsorted:
        facts |= dict.fromkeys(("burnt", "backlog", "pending"))
    facts |= {"gap": table.gap, "watermark": table.mark} | (course.facts if table.gap else {})
    return table.finding(
        shown.state,
        says=_claim(table),
        really=shown.really,
        also=[each.state for each in found],
        facts=facts,
        fixes=shown.fixes,
        cause=shown.cause,
        # Healthy counts change with every write, and would fill the history for nothing.
        measures=measures if table.gap else {"gap": 0, "burnt": 0},
        evidence=Evidence(
            says_from=table.marks_file,
            really_from=table.really_from,
            blocks=_blocks(table),
            remedy=shown.remedy,
            command=table.command,
        ),
    )


def _troubles(table: SyncedTable, tally: str, course: Course, moment: Moment) -> Iterator[Trouble]:
    if table.unreachable:
        yield Trouble(
            "unreachable",
            f"{tally}; no catch-up visits {table.unreachable:,}",
            "The catch-up visits only projects that have an observation, and no prompt that "
            "has no session. Nothing cures this; keyword search still finds them.",
        )
    if not table.gap:
        return
    if _is_draining(table, course, moment):
        remedy = "Leave the worker running: stopping it now would burn the rows that it has queued."
        yield Trouble("draining", f"{tally}; {table.gap:,} to go{course.pace}", remedy)
        return
    frozen = course.still_for >= moment.config.index.frozen_after
    still = f"frozen for {span(course.still_for)}"
    worker = None if table.writer_alive else table.worker_id
    both = ("restart", "rebootstrap")
    if table.burnt:
        really = f"{tally}; {table.burnt:,} below the watermark" + (f", {still}" if frozen else "")
        yield Trouble("burnt", really, _REBOOTSTRAP, fixes=both[::-1])
    if frozen:
        really = f"{tally}; a gap of {table.gap:,}, {still}"
        yield Trouble("frozen", really, _RESTART, fixes=both, cause=worker)
    if table.no_documents:
        remedy = (
            "Chroma has never taken a document. Check that uvx is installed, read the log's "
            "CHROMA_MCP lines, then restart the worker."
        )
        yield Trouble("empty", f"{tally}; Chroma holds nothing", remedy, fixes=both, cause=worker)
    if table.unsorted:
        really = f"{tally}; its watermark cannot be read"
        yield Trouble("gap", really, _REBOOTSTRAP, fixes=("rebootstrap",))
    if waiting := table.backlog + table.pending:
        really = f"{tally}; {waiting:,} waiting for a restart"
        yield Trouble("backlog", really, _RESTART, fixes=both, cause=worker)


def _is_draining(table: SyncedTable, course: Course, moment: Moment) -> bool:
    sweep = table.sweep
    if sweep is None:
        return bool(course.per_minute) and not table.burnt and table.writer_alive is not False
    stuck = min(course.still_for, moment.now - sweep.began) >= moment.config.index.frozen_after
    burnt = moment.past.series(table.id, "burnt")
    # Rows that a sweep has queued look burnt; those that were so before it began really are.
    was_burnt = bool(burnt) and burnt[0][0] < sweep.began and value_at(burnt, sweep.began) > 0
    beyond_it = bool(table.burnt) and was_burnt and not sweep.bootstrapped
    return sweep.running and not stuck and not beyond_it


def _claim(table: SyncedTable) -> str:
    if table.mark is None:
        return "no watermark"
    if table.pending and not table.burnt:
        return "pending"
    if table.backlog or (table.unreachable and not table.mark):
        return f"synced to #{table.mark}" if table.mark else "not synced"
    return "sync complete"


def _excuses(table: SyncedTable) -> str:
    parts = {"empty": table.empty, "in flight": table.in_flight}
    return "".join(f"; {number:,} {name}" for name, number in parts.items() if number)


def _blocks(table: SyncedTable) -> list[Block]:
    rows = [
        (name.replace("_", " "), f"{number:,}: {meaning}")
        for name, meaning in _COUNTS.items()
        if (number := getattr(table, name)) or name == "indexed"
    ]
    if table.mark is not None:
        rows.append(("watermark", f"#{table.mark}; the newest row is #{table.newest}"))
    if table.missing_ids:
        rows.append(("missing ids", table.missing_ids))
    if table.missing_since:
        rows.append(("oldest missing", local_time(table.missing_since)))
    return [Pairs("Rows, compared by id", rows)]
