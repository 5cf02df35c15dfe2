"""A job's attempts, from every place in which a release has recorded them."""

import json
from contextlib import suppress
from pathlib import Path

import msgspec

from notgreen.access import files
from notgreen.access.shapes import dig, shaped
from notgreen.access.sqlite import Database
from notgreen.model.errors import Unreadable
from notgreen.readings.jobs import Run
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.jobs.formats import RESULTS, Entry, History, Job, seconds

SAME_RUN = 1.0
"""Two records of one attempt differ by less than this many seconds."""
_RECEIPTS_KEPT = 64
_LINES_KEPT = 2000
_RECENT = 30
_ENTRY = msgspec.json.Decoder(Entry)


def file_history(folder: Path, install: Install, job: Job) -> History:
    path = folder / f"{job.id.replace('/', '_')}.jsonl"
    lines = [line for line in (files.read_bytes(path) or b"").split(b"\n") if line.strip()]
    entries = [entry for line in lines if (entry := _entry(line))]
    if len(lines) > 1 and not entries:  # one line may be half written
        raise Unreadable(f"{path}: unknown format: no line is a finished run")
    kept = dig(install.settings, "cron", "runLog", "keepLines")
    return History(
        origin=str(path),
        runs=[run for entry in entries if (run := entry.run)],
        recent=entries[-_RECENT:],
        unpruned=len(entries) == len(lines) < (kept if isinstance(kept, int) else _LINES_KEPT),
        from_birth=True,
        running_since=seconds(job.state.running_at_ms),
    )


def _entry(text: object) -> Entry | None:
    if not isinstance(text, str | bytes):
        return None
    try:
        entry = _ENTRY.decode(text)
    except (ValueError, RecursionError):  # it refuses the half characters that JavaScript leaves
        try:
            entry = shaped(json.loads(text), Entry, "")
        except (ValueError, RecursionError, Unreadable):
            return None
    return entry if entry.run else None


class DatabaseHistory:
    """Receipts are the newest record; tasks and the old run log reach further back."""

    def __init__(self, state: Database, store_key: str) -> None:
        self._state = state
        self._key = store_key
        self._tables = state.tables()
        self.keeps_receipts = "cron_run_receipts" in self._tables
        # Before it had details, this table called a skip a success.
        self._has_tasks = "detail_json" in state.columns("task_runs")

    def of(self, job: Job) -> History:
        history = History(origin="", running_since=seconds(job.state.running_at_ms))
        for table, present, add in (
            ("cron_run_receipts", self.keeps_receipts, self._add_receipts),
            ("task_runs", self._has_tasks, self._add_tasks),
            ("cron_run_logs", "cron_run_logs" in self._tables, self._add_run_log),
        ):
            if present:
                history.origin = history.origin or f"{self._state.path}: {table}"
                add(job, history)
        if history.running_since and not history.runner:
            self._add_gateway(history, history.running_since)
        return history

    def _add_receipts(self, job: Job, history: History) -> None:
        rows = self._state.rows(
            "SELECT status, started_at_ms, error_text, owner_pid FROM cron_run_receipts"
            " WHERE store_key = ? AND job_id = ? ORDER BY started_at_ms",
            (self._key, job.id),
        )
        history.unpruned = len(rows) < _RECEIPTS_KEPT
        for status, started, error, pid in rows:
            if status == "running":
                history.running_since = seconds(started)
                history.runner, history.runner_holds_run = pid, True
            elif status in RESULTS and not (status == "skipped" and _is_no_attempt(job, error)):
                history.runs.append(Run(RESULTS[status], seconds(started)))
                history.recent.append(Entry(status=status, run_at_ms=started, error=error))

    def _add_tasks(self, job: Job, history: History) -> None:
        tasks = "FROM task_runs WHERE runtime = 'cron' AND source_id = ? AND ended_at IS NOT NULL"
        status = "CASE WHEN json_valid(detail_json) THEN json_extract(detail_json, '$.status') END"
        rows = self._state.rows(f"SELECT {status}, started_at {tasks} ORDER BY ended_at", [job.id])
        _prepend(history, [Run(RESULTS[end], seconds(at)) for end, at in rows if end in RESULTS])
        details = []
        for detail, summary, started in self._state.rows(
            f"SELECT detail_json, terminal_summary, started_at {tasks}"
            f" ORDER BY ended_at DESC LIMIT {_RECENT}",
            [job.id],
        ):
            if entry := _entry(detail):
                entry.summary = entry.summary or (summary if isinstance(summary, str) else None)
                entry.run_at_ms = entry.run_at_ms or started
                details.append(entry)
        _add_details(history, details)

    def _add_run_log(self, job: Job, history: History) -> None:
        log = "FROM cron_run_logs WHERE store_key = ? AND job_id = ?"
        names = (self._key, job.id)
        rows = self._state.rows(
            f"SELECT seq, status, coalesce(run_at_ms, ts) {log} ORDER BY seq", names
        )
        _prepend(history, [Run(RESULTS[end], seconds(at)) for _, end, at in rows if end in RESULTS])
        if rows and not self.keeps_receipts:
            history.unpruned = rows[0]["seq"] == 1 and len(rows) < _LINES_KEPT
            history.from_birth = True
        newest = self._state.rows(
            f"SELECT entry_json {log} ORDER BY seq DESC LIMIT {_RECENT}", names
        )
        _add_details(history, [entry for (text,) in newest if (entry := _entry(text))])

    def _add_gateway(self, history: History, since: float) -> None:
        if "gateway_boot_lifecycle" in self._tables:
            with suppress(IndexError):
                history.runner, stopped = self._state.rows(
                    "SELECT pid, completed_at_ms FROM gateway_boot_lifecycle"
                    " WHERE started_at_ms <= ? ORDER BY started_at_ms DESC LIMIT 1",
                    [since * 1000],
                )[0]
                history.runner_stopped = (seconds(stopped) or 0) >= since


def _is_no_attempt(job: Job, error: object) -> bool:
    """A trigger that did not fire, and a reservation given back, get a "skipped" receipt too."""
    if not error:
        return job.trigger is not None
    text = str(error)
    return text == "cron service stopped" or (text.startswith("cron ") and "reservation" in text)


def _prepend(history: History, runs: list[Run]) -> None:
    first = history.runs[0].at if history.runs else None
    history.runs[:0] = [run for run in runs if not first or (run.at or 0) < first - SAME_RUN]


def _add_details(history: History, entries: list[Entry]) -> None:
    by_start = {int(entry.run_at_ms or entry.ts or 0): entry for entry in history.recent + entries}
    history.recent = [by_start[start] for start in sorted(by_start)][-_RECENT:]
