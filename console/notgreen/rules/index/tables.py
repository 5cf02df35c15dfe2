"""The rule for tables that a worker copies into Chroma."""

from collections.abc import Iterator
from typing import Any

from notgreen.model.evidence import Block, Evidence, Pairs
from notgreen.model.findings import Finding
from notgreen.model.panes import ALARMS
from notgreen.readings.index import SyncedTable
from notgreen.rules.base import Moment, Trouble, worst
from notgreen.rules.index.course import Course, course_of, value_at
from notgreen.text.wording import count, duration, local_time

_COUNTS = {
    "stored": "in the database",
    "indexed": "in Chroma, where a search finds them",
    "burnt": "marked as indexed, but not in Chroma",
    "backlog": "waiting until the worker next starts",
    "pending": "failed once, and tried again when the worker next starts",
    "in_flight": "only just written",
    "unreachable": "never visited by the worker's catch-up",
    "empty": "with no text to index",
}
_RESTART = (
    "Restart the worker, because it catches up only when it starts. Do it soon: the project's "
    "next write marks all older records as indexed. If a restart changes nothing, read the ERROR "
    "lines in its log, and upgrade it."
)
_REBOOTSTRAP = (
    "Run rebootstrap. The worker then checks what Chroma really holds, and indexes the rest. A "
    "plain restart does not help. Until then, search by meaning cannot find these records."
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
        really=f"Chroma is switched off. The database holds {_records(table.stored)}.",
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
    found = list(_troubles(table, course, moment))
    shown = worst("index", found) if found else Trouble("ok", _proof(table))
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


def _troubles(table: SyncedTable, course: Course, moment: Moment) -> Iterator[Trouble]:
    tally = f"It holds {table.indexed:,} of {table.stored:,}."
    if table.unreachable:
        yield Trouble(
            "unreachable",
            f"The index will never get {_records(table.unreachable)}. {tally}",
            "The worker skips projects that have no observation, and prompts that have no "
            "session. Nothing fixes this, but keyword search still finds them.",
        )
    if not table.gap:
        return
    if _is_draining(table, course, moment):
        really = f"The index is catching up, with {_records(table.gap)} to go.{course.pace}"
        remedy = "Leave the worker running. If it stops now, what it has queued is never indexed."
        yield Trouble("draining", really, remedy)
        return
    frozen = course.still_for >= moment.config.index.frozen_after
    still = f"has stood still for {duration(course.still_for)}"
    worker = None if table.writer_alive else table.worker_id
    both = ("restart", "rebootstrap")
    if table.burnt:
        really = f"The index lacks {_records(table.burnt)}, wrongly marked as done. {tally}"
        really += f" It {still}." if frozen else ""
        yield Trouble("burnt", really, _REBOOTSTRAP, fixes=both[::-1])
    if frozen:
        really = f"The index {still}, with {_records(table.gap)} to go. {tally}"
        yield Trouble("frozen", really, _RESTART, fixes=both, cause=worker)
    if table.no_documents:
        remedy = (
            "Chroma has never taken a record. Check that uvx is installed, and read the "
            "CHROMA_MCP lines in the worker's log. Then restart the worker."
        )
        really = f"The index is empty, and should hold {_records(table.gap)}."
        yield Trouble("empty", really, remedy, fixes=both, cause=worker)
    if table.unsorted:
        really = f"The index lacks {_records(table.unsorted)}, and its watermark cannot be read."
        yield Trouble("gap", really, _REBOOTSTRAP, fixes=("rebootstrap",))
    if waiting := table.backlog + table.pending:
        really = f"The index lacks {_records(waiting)} until the worker restarts. {tally}"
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


def _proof(table: SyncedTable) -> str:
    really = f"The index holds {table.indexed:,} of {_records(table.stored)}."
    really += f" It leaves out {table.empty:,} with no text." if table.empty else ""
    return really + (f" {table.in_flight:,} arrived only just now." if table.in_flight else "")


def _records(number: int) -> str:
    return count(number, "record")


def _blocks(table: SyncedTable) -> list[Block]:
    rows = [
        (name.replace("_", " "), f"{number:,}: {meaning}")
        for name, meaning in _COUNTS.items()
        if (number := getattr(table, name)) or name == "indexed"
    ]
    if table.mark is not None:
        rows.append(("watermark", f"marked as indexed up to #{table.mark} of #{table.newest}"))
    if table.missing_ids:
        rows.append(("missing ids", table.missing_ids))
    if table.missing_since:
        rows.append(("oldest missing", local_time(table.missing_since)))
    return [Pairs("Records, compared by id", rows)]
