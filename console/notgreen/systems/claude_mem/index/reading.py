"""Reads claude-mem's index, with what its worker is doing about it."""

import time
from contextlib import nullcontext, suppress

from notgreen.access import files, http, tracking
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.claude_mem.index import chroma
from notgreen.systems.claude_mem.index.diff import diff
from notgreen.systems.claude_mem.index.marks import Marks
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.systems.claude_mem.log import read_sweep, recent_lines
from notgreen.systems.claude_mem.worker import Worker, as_run, find_worker


def read_index(scope: Scope, install: Install, young_from: float | None = None) -> Outcome:
    """`young_from` replaces the usual time from which a row counts as in flight."""
    if not files.exists(install.database):
        if files.exists(chroma.local_path(install)):
            raise Unreadable(f"{install.database}: no such database, though its index is there")
        raise Absent(f"no {install.database}")
    worker = _worker(scope, install)
    install = as_run(install, worker) if worker else install
    remote = chroma.is_remote(install) and not chroma.is_off(install)
    url = chroma.remote_url(install)
    if remote and (not scope.live or (scope.command_prefix and http.is_loopback(url))):
        unasked = f"claude-mem's index, because its Chroma at {url} is not asked from here"
        return Outcome(state="absent", detail=unasked, not_watched=[unasked])
    alive = worker.alive if worker and worker.in_sight else None
    writing = alive or bool(scope.command_prefix and worker and worker.record)
    limits = scope.config.index
    since = young_from or time.time() - limits.in_flight
    # Taken first: a sweep that ends during the diff leaves rows that are indexed by then.
    sweep = None
    with suppress(Unreadable):
        sweep = read_sweep(install, worker) if worker else None
    # Asking a server for every id after each write would be a load on it.
    with tracking.unwatched() if remote else nullcontext():
        marks = Marks(install.marks_file)
        tables = diff(
            install,
            marks,
            lambda: (
                chroma.read_remote(install, limits.timeout)
                if remote
                else chroma.read_local(install)
            ),
            lambda stored_at: writing and since <= stored_at <= time.time(),
        )
    logs = call(recent_lines, install)
    for table in tables:
        table.writer_alive, table.sweep, table.worker_id = alive, sweep, install.worker_id
        table.marks_file, table.logs = str(install.marks_file), logs
        against = "" if table.off else f" against {url if remote else chroma.local_path(install)}"
        table.really_from = f"{install.database}{against}"
    readings: list[Reading] = [*tables]
    if marks.problem and not chroma.is_off(install):
        readings.append(
            Unjudged(
                pane="index", system=SYSTEM, owner="", subject="watermarks", reason=marks.problem
            )
        )
    return Outcome(readings=readings, examined=sum(table.stored for table in tables))


def _worker(scope: Scope, install: Install) -> Worker | None:
    with suppress(Unreadable):  # Units reports a pid file that cannot be read
        return find_worker(scope, install) if scope.live else None
    return None
