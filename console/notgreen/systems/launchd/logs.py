"""A job's output, in the files that its plist names."""

from contextlib import suppress
from pathlib import Path

from notgreen.access import files
from notgreen.model.errors import Unreadable
from notgreen.readings.scope import Scope
from notgreen.readings.units import JournalExcerpt
from notgreen.toolkit.launchd.control import Job
from notgreen.toolkit.launchd.plists import Definition, is_local
from notgreen.toolkit.systemd.endings import error_among

SYSTEM = "launchd"
_LOG_LINES, _SHOWN_LINES = 200, 15
_TAIL_BYTES = 64_000


def log_lines(scope: Scope, definition: Definition) -> list[str]:
    definition.starter(scope)  # which has the secrets in its file of variables masked
    plist, lines = definition.plist, []
    paths = dict.fromkeys((plist.standard_out_path, plist.standard_error_path))
    for path in (path for path in paths if path and path != "/dev/null"):
        lines += [
            f"==> {path} <==",
            *files.tail(Path(plist.working_directory or "/", path))[-_LOG_LINES:],
        ]
    if not lines:
        raise Unreadable(f"launchd discards its output: set StandardErrorPath in {definition.path}")
    return lines


def last_errors(job: Job) -> list[str]:
    """Nothing after a failed spawn, when all that the file holds is from an earlier run."""
    path = job.definition.plist.standard_error_path
    with suppress(Unreadable):
        if job.status and not job.status.spawn_failed and is_local(path):
            return files.tail(Path(path), _TAIL_BYTES)[-_SHOWN_LINES:]
    return []


def cause_of(job: Job, lines: list[str]) -> str:
    """The lines have no times, so only a run that ended with an error is explained by them."""
    return error_among(lines) if job.status and (job.status.code or 0) > 0 else ""


def excerpt_of(job: Job) -> JournalExcerpt:
    lines = last_errors(job)
    return JournalExcerpt(
        system=SYSTEM,
        owner=job.definition.owner,
        subject=job.name,
        lines=lines,
        cause=cause_of(job, lines),
    )
