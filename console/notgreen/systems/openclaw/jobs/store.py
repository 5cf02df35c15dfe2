"""Finds the store that is live, by its tables and exact file names, and what was left beside it."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.access.sqlite import Database, database
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.install import Install, parse_version
from notgreen.systems.openclaw.jobs.formats import History, Job, Leftover, Record, seconds
from notgreen.systems.openclaw.jobs.history import DatabaseHistory, file_history
from notgreen.systems.openclaw.jobs.records import (
    record_in_row,
    records_in_file,
    records_in_quarantine,
)

FIRST_WITH_DATABASE = (2026, 6, 1)


class Store(Struct, kw_only=True):
    path: Path
    records: list[Record]
    history: Callable[[Job], History]
    keeps_receipts: bool = False
    written_here: bool = True
    """False if its gateway knows it by another path, as one in a container does."""
    leftovers: list[Leftover] = []
    started_at: float | None = None
    """When the gateway last started."""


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
    has_file, leftovers = files.exists(file), _quarantine_file(file) + _old_folder(install, file)
    if files.exists(install.database):
        with database(install.database) as state:
            if "cron_jobs" in state.tables():
                rows = _rows(state)
                store = _database_store(state, rows, file)
                if not has_file or not _file_is_live(install, file, rows):
                    store.leftovers += leftovers + (_unimported(state, file) if has_file else [])
                    yield store
                    return
                leftovers.append(
                    Leftover("database", state.path.name, str(state.path), store.records)
                )
            elif not has_file and (install.version or FIRST_WITH_DATABASE) >= FIRST_WITH_DATABASE:
                raise Unreadable(f"{install.database}: unknown format (no table cron_jobs)")
    if not has_file:
        raise Absent(f"no jobs in {install.database} or {file}")
    history = partial(file_history, file.parent / "runs", install)
    yield Store(path=file, records=records_in_file(file), history=history, leftovers=leftovers)


def _file_is_live(install: Install, file: Path, rows: list[sqlite3.Row]) -> bool:
    """Beside a database, only before an upgrade or after a step back to an older release."""
    if not rows:
        return (install.version or (0, 0, 0)) < FIRST_WITH_DATABASE
    configured_by = parse_version(str(dig(install.settings, "meta", "lastTouchedVersion")))
    if not configured_by or configured_by >= FIRST_WITH_DATABASE:
        return False
    with suppress(Unreadable):
        ran = (seconds(each.parse().state.last_run_at_ms) or 0 for each in records_in_file(file))
        return max(ran, default=0) > max(map(_changed_at, rows))
    return False


def _rows(state: Database) -> list[sqlite3.Row]:
    if missing := {"store_key", "job_id", "job_json", "state_json"} - state.columns("cron_jobs"):
        raise Unreadable(f"{state.path}: unknown format (no column cron_jobs.{min(missing)})")
    return state.rows("SELECT * FROM cron_jobs")


def _changed_at(row: sqlite3.Row) -> float:
    return seconds(dict(row).get("updated_at")) or 0


def _database_store(state: Database, rows: list[sqlite3.Row], file: Path) -> Store:
    # A folder that was moved keeps its old rows, under a key that its gateway no longer reads.
    newest = max(rows, key=_changed_at)["store_key"] if rows else str(file)
    by_key: dict[str, list[Record]] = {}
    for row in rows:
        by_key.setdefault(row["store_key"], []).append(record_in_row(row))
    key = str(file) if str(file) in by_key else newest
    history, records = DatabaseHistory(state, key), by_key.pop(key, [])
    by_key.pop(newest, None)  # something still writes to it
    moved = [Leftover("moved", str(old), str(state.path), left) for old, left in by_key.items()]
    return Store(
        path=state.path,
        records=records,
        history=history.of,
        keeps_receipts=history.keeps_receipts,
        written_here=key == str(file),
        leftovers=moved + _quarantine_table(state, key),
        started_at=_last_start(state),
    )


def _last_start(state: Database) -> float | None:
    if "started_at_ms" not in state.columns("gateway_boot_lifecycle"):
        return None
    return seconds(state.rows("SELECT max(started_at_ms) FROM gateway_boot_lifecycle")[0][0])


def _old_folder(install: Install, live: Path) -> list[Leftover]:
    """The folder of OpenClaw's former name is read only while there is no new one."""
    file = install.state_dir.parent / ".clawdbot/cron/jobs.json"
    if install.state_dir.name == ".openclaw" and files.exists(file):
        with suppress(Unreadable):
            if file.parent.resolve() != live.parent.resolve():
                name = ".clawdbot/cron/jobs.json"
                return [Leftover("old folder", name, str(file), records_in_file(file))]
    return []


def _unimported(state: Database, file: Path) -> list[Leftover]:
    """Nothing if OpenClaw has imported this very file: what is missing was then deleted since."""
    leftover = Leftover("file", f"{file.parent.name}/{file.name}", str(file))
    try:
        if {"source_sha256", "status"} <= state.columns("migration_sources"):
            query = (
                "SELECT 1 FROM migration_sources WHERE source_sha256 = ? AND status = 'completed'"
            )
            if state.rows(query, [hashlib.sha256(files.read_bytes(file) or b"").hexdigest()]):
                return []
        leftover.records = records_in_file(file)
    except Unreadable as error:
        leftover.error = str(error)
    return [leftover]


def _quarantine_file(file: Path) -> list[Leftover]:
    path = file.with_name(f"{file.name.removesuffix('.json')}-quarantine.json")
    leftover = Leftover("quarantine", f"{path.parent.name}/{path.name}", str(path))
    try:
        leftover.records = records_in_quarantine(dig(files.read_json(path), "jobs"))
    except Unreadable as error:
        leftover.error = str(error)
    return [leftover]


def _quarantine_table(state: Database, key: str) -> list[Leftover]:
    if not {"scope", "payload_json"} <= state.columns("diagnostic_events"):
        return []
    query = (
        "SELECT payload_json FROM diagnostic_events WHERE scope = ? AND json_valid(payload_json)"
    )
    rows = state.rows(query, [f"cron.quarantine:{key}"])
    records = records_in_quarantine([files.parse_json(text, "quarantine") for (text,) in rows])
    return [Leftover("quarantine", "job quarantine", f"{state.path}: diagnostic_events", records)]
