"""Lists the jobs in a file or a table, in the forms that each release has written."""

import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

import pyjson5
from msgspec.structs import replace

from notgreen.access import files, tracking
from notgreen.access.shapes import dig, shaped
from notgreen.model.errors import Unreadable
from notgreen.systems.openclaw.jobs.formats import Job, Record, seconds
from notgreen.systems.openclaw.settings import MAX_NESTING
from notgreen.text.redaction import secrets_in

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


def record_in_row(row: sqlite3.Row) -> Record:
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


def records_in_file(file: Path) -> list[Record]:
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
        state = dig(states, "jobs", _id_of(job, number)) or {}
        state = state if isinstance(state, dict) else {"state": state}
        records.append(_record(job | state if isinstance(job, dict) else job, number, file.name))
    return records


def records_in_quarantine(entries: object) -> list[Record]:
    """Jobs that OpenClaw took out of its store because it could not load them."""
    records = []
    for number, entry in enumerate(entries if isinstance(entries, list) else (), 1):
        job, at = dig(entry, "job"), seconds(dig(entry, "quarantinedAtMs"))
        if isinstance(job, dict) and job.get("enabled") is not False:
            records.append(replace(_record(job, number, "quarantine"), set_aside_at=at))
    return records


def _id_of(job: object, number: int) -> str:
    return str(dig(job, "id") or dig(job, "jobId") or f"job-{number}")


def _record(job: object, number: int, origin: str) -> Record:
    job_id = _id_of(job, number)
    name, agent = str(dig(job, "name") or job_id), str(dig(job, "agentId") or "")
    whole = job | {"id": job_id} if isinstance(job, dict) else job
    return Record(job_id, name, agent, partial(_parse, whole, origin))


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
