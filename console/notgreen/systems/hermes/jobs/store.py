"""Hermes's `cron/` folder: the jobs, their executions and their output."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from notgreen.access import files
from notgreen.access.shapes import dig, shaped
from notgreen.access.sqlite import database
from notgreen.model.errors import Unreadable
from notgreen.systems.hermes.install import Install


class Schedule(Struct):
    kind: str = ""
    expr: str = ""
    minutes: float = 0
    run_at: str = ""


class Repeat(Struct):
    completed: Any = 0
    """Only adds to a count, so an odd value costs the job nothing."""


class Job(Struct, kw_only=True):
    id: str
    name: str | None = None
    schedule: Schedule = field(default_factory=Schedule)
    enabled: bool = True
    state: str | None = None
    script: str | None = None
    no_agent: bool = False
    prompt: str | None = None
    deliver: Any = None
    origin: Any = None
    model: str | None = None
    provider: str | None = None
    base_url: str | None = None
    model_snapshot: str | None = None
    provider_snapshot: str | None = None
    repeat: Repeat | None = None
    created_at: Any = None
    next_run_at: str | None = None
    last_run_at: str | None = None
    last_status: Literal["ok", "error"] | None = None
    last_error: str | None = None
    last_delivery_error: str | None = None

    @property
    def active(self) -> bool:
        return self.enabled and self.state != "paused"

    @property
    def channel(self) -> str:
        """The platform that its result goes to, if that is a single one."""
        target = dig(self.origin, "platform") if self.deliver == "origin" else self.deliver
        is_one = isinstance(target, str) and "," not in target and target not in ("local", "all")
        return str(target).partition(":")[0] if is_one else ""


class Execution(Struct, kw_only=True):
    job_id: str
    source: str | None
    status: Literal["claimed", "running", "completed", "failed", "unknown"]
    pid: int
    claimed_at: str
    finished_at: str | None
    error: str | None


def jobs_file(install: Install) -> Path:
    return install.home / "cron/jobs.json"


def executions_file(install: Install) -> Path:
    return install.home / "cron/executions.db"


def output_folder(install: Install, job_id: str) -> Path:
    return install.home / "cron/output" / job_id.replace("/", "_")


def stored_jobs(install: Install) -> list[Job]:
    """Every job that can be parsed. Raises `Unreadable` if the file cannot."""
    jobs = []
    for record in job_records(install) or ():
        with suppress(Unreadable):
            jobs.append(parse_job(record))
    return jobs


def parse_job(record: object) -> Job:
    """A schedule of the wrong shape is no schedule to Hermes, which keeps the job all the same."""
    if isinstance(record, dict):
        schedule = record.get("schedule")
        given = schedule.items() if isinstance(schedule, dict) else ()
        record = record | {"schedule": {key: value for key, value in given if value is not None}}
    return shaped(record, Job, "jobs.json")


def job_records(install: Install) -> list[object] | None:
    path = jobs_file(install)
    try:
        content = files.read_json(path)
    except Unreadable as error:
        try:  # Hermes lets a raw newline in a hand-edited string pass
            content = json.loads(files.read_text(path) or "", strict=False) or ""
        except (ValueError, RecursionError):
            raise error from None
    if content is None:
        return None
    records = content if isinstance(content, list) else dig(content, "jobs")
    if not isinstance(records, list):
        raise Unreadable(f"{path}: unknown format: no list of jobs")
    return records


def executions(install: Install) -> tuple[dict[str, list[Execution]], Unreadable | None]:
    """By job id, oldest first, and why a row was left out. Releases before the ledger have none."""
    path, problem = executions_file(install), None
    by_job: dict[str, list[Execution]] = {}
    if files.exists(path):
        with database(path) as ledger:
            rows = ledger.rows(
                "SELECT job_id, source, status, pid, claimed_at, finished_at, error FROM executions"
                " ORDER BY julianday(claimed_at), rowid"  # as text, two offsets would sort wrongly
            )
        for row in rows:
            try:
                execution = shaped(dict(row), Execution, str(path))
                by_job.setdefault(execution.job_id, []).append(execution)
            except Unreadable as error:
                problem = error
    return by_job, problem


def last_output(install: Install, job_id: str) -> str:
    """The report of its newest run. It only adds detail, so one that is unreadable is empty."""
    with suppress(Unreadable):
        folder = output_folder(install, job_id)
        if reports := [path for path in files.list_dir(folder) if path.suffix == ".md"]:
            return "\n".join(files.tail(reports[-1]))
    return ""
