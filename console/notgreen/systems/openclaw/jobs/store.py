"""Finds the store that is live, by its tables and exact file names, and lists its jobs."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pyjson5
from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.shapes import dig, shaped
from notgreen.access.sqlite import Database, database
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.jobs.formats import History, Job
from notgreen.systems.openclaw.jobs.history import DatabaseHistory, file_history
from notgreen.systems.openclaw.settings import MAX_NESTING
from notgreen.text.redaction import secrets_in

FIRST_WITH_DATABASE = (2026, 6, 1)

# Until 2026.8 these columns win over the JSON beside them.
_COLUMNS = {
    "name": ("name",),
    "agent_id": ("agentId",),
    "declaration_key": ("declarationKey",),
    "session_target": ("sessionTarget",),
    "wake_mode": ("wakeMode",),
    "payload_kind": ("payload", "kind"),
    "payload_model": ("payload", "model"),
    "schedule_kind": ("schedule", "kind"),
    "schedule_expr": ("schedule", "expr"),
    "schedule_tz": ("schedule", "tz"),
    "every_ms": ("schedule", "everyMs"),
    "at": ("schedule", "at"),
    "delivery_mode": ("delivery", "mode"),
    "delivery_channel": ("delivery", "channel"),
    "delivery_to": ("delivery", "to"),
    "next_run_at_ms": ("state", "nextRunAtMs"),
    "running_at_ms": ("state", "runningAtMs"),
    "last_run_at_ms": ("state", "lastRunAtMs"),
    "last_run_status": ("state", "lastRunStatus"),
    "last_error": ("state", "lastError"),
    "consecutive_errors": ("state", "consecutiveErrors"),
    "consecutive_skipped": ("state", "consecutiveSkipped"),
    "last_delivery_status": ("state", "lastDeliveryStatus"),
    "last_delivery_error": ("state", "lastDeliveryError"),
}


class Record(Struct):
    """One job, to be parsed when asked for, so that a bad one spoils no other."""

    id: str
    name: str
    agent: str
    parse: Callable[[], Job]


class Store(Struct, kw_only=True):
    path: Path
    records: list[Record]
    history: Callable[[Job], History]
    keeps_receipts: bool = False
    written_here: bool = True
    """False if its gateway knows it by another path, as one in a container does."""
    unimported: Path | None = None


def stored_jobs(scope: Scope, install: Install) -> list[Job]:
    """Every job that can be parsed. Raises `Unreadable` if the store cannot."""
    jobs = []
    with suppress(Absent), open_store(scope, install) as store:
        for record in store.records:
            with suppress(Unreadable):
                jobs.append(record.parse())
    return jobs


@contextmanager
def open_store(scope: Scope, install: Install) -> Iterator[Store]:
    moved = dig(install.settings, "cron", "store")
    file = scope.locate(moved) if isinstance(moved, str) else install.state_dir / "cron/jobs.json"
    has_file = files.exists(file)
    if files.exists(install.database):
        with database(install.database) as state:
            if "cron_jobs" in state.tables():
                store = _database_store(state, file)
                if store.records or not has_file:
                    store.unimported = file if has_file else None
                    yield store
                    return
            elif not has_file and (install.version or FIRST_WITH_DATABASE) >= FIRST_WITH_DATABASE:
                raise Unreadable(f"{install.database}: unknown format (no table cron_jobs)")
    if not has_file:
        raise Absent(f"no jobs in {install.database} or {file}")
    yield _file_store(file, install)


def _database_store(state: Database, file: Path) -> Store:
    if missing := {"store_key", "job_id", "job_json", "state_json"} - state.columns("cron_jobs"):
        raise Unreadable(f"{state.path}: unknown format (no column cron_jobs.{min(missing)})")
    rows = state.rows("SELECT * FROM cron_jobs")
    # A folder that was moved keeps its old rows, under a key that its gateway no longer reads.
    keys = {row["store_key"] for row in rows}
    key = str(file)
    if rows and key not in keys:
        dated = [row for row in rows if isinstance(dict(row).get("updated_at"), int | float)]
        key = max(dated, key=lambda row: row["updated_at"], default=rows[0])["store_key"]
    history = DatabaseHistory(state, key)
    return Store(
        path=state.path,
        records=[_from_row(row) for row in rows if row["store_key"] == key],
        history=history.of,
        keeps_receipts=history.keeps_receipts,
        written_here=key == str(file),
    )


def _from_row(row: sqlite3.Row) -> Record:
    cells = dict(row)
    job_id, name, agent = (str(cells.get(key) or "") for key in ("job_id", "name", "agent_id"))
    return Record(job_id, name or job_id, agent, partial(_parse_row, cells))


def _parse_row(cells: dict[str, Any]) -> Job:
    job, state = (
        shaped(files.parse_json(cells[column], column), dict[str, Any], column)
        for column in ("job_json", "state_json")
    )
    job |= {"id": cells["job_id"], "state": state}
    job.setdefault("updatedAtMs", cells.get("updated_at"))
    if cells.get("enabled") is not None:
        job["enabled"] = bool(cells["enabled"])
    for column, (*parents, key) in _COLUMNS.items():
        if cells.get(column) is not None:
            holder = job.setdefault(parents[0], {}) if parents else job
            if isinstance(holder, dict):
                holder[key] = cells[column]
    return _parse(job, "job_json")


def _file_store(file: Path, install: Install) -> Store:
    content = _read_json5(file)
    listed = content if isinstance(content, list) else dig(content, "jobs")
    if not isinstance(listed, list) or dig(content, "version") not in (None, 1):
        raise Unreadable(f"{file}: unknown format: not a version 1 list of jobs")
    state_file = file.with_name(f"{file.name.removesuffix('.json')}-state.json")
    states = files.read_json(state_file)
    if states is not None and not isinstance(dig(states, "jobs"), dict):
        raise Unreadable(f"{state_file}: unknown format: no map of jobs")
    records = []
    for number, job in enumerate(listed, 1):
        job_id = str(dig(job, "id") or dig(job, "jobId") or f"job-{number}")
        if isinstance(job, dict):
            state = dig(states, "jobs", job_id) or {}
            job = job | (state if isinstance(state, dict) else {"state": state}) | {"id": job_id}
        name, agent = str(dig(job, "name") or job_id), str(dig(job, "agentId") or "")
        records.append(Record(job_id, name, agent, partial(_parse, job, file.name)))
    return Store(
        path=file, records=records, history=partial(file_history, file.parent / "runs", install)
    )


def _read_json5(file: Path) -> Any:
    """OpenClaw takes comments and trailing commas in a file that was edited by hand."""
    try:
        return files.read_json(file)
    except Unreadable as error:
        try:
            return pyjson5.decode(files.read_text(file) or "", maxdepth=MAX_NESTING)
        except pyjson5.Json5Exception:
            raise error from None


def _parse(raw: object, origin: str) -> Job:
    tracking.hide(secrets_in(dig(raw, "payload", "env") or {}))
    job = shaped(raw, Job, origin)
    if not job.session_target:  # inferred as OpenClaw does on loading
        job.session_target = "main" if job.payload.kind == "systemEvent" else "isolated"
    return job
