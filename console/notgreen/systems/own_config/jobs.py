"""The files that `[[job]]` entries promise, each read apart from its job, in case it hangs."""

import glob
import stat
from pathlib import Path

from notgreen.access import files
from notgreen.config.jobs import Job
from notgreen.readings.calls import call
from notgreen.readings.jobs import Product
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope


def probes(scope: Scope) -> list[Probe]:
    return [
        Probe(
            name=f"job/{job.name}/{job.writes}",
            panes=("jobs",),
            read=call(read_product, job),
            path=scope.configured(job.writes),
        )
        for job in scope.config.job
    ]


def read_product(scope: Scope, job: Job) -> Outcome:
    written = scope.configured(job.writes)
    candidates = _candidates(written)
    changes = {
        path: found.st_mtime
        for path in candidates
        if (found := files.status(path, watch=path == written))
    }
    newest = max(changes, key=changes.__getitem__, default=written)
    product = Product(
        system="config",
        owner="",
        subject=job.name,
        path=str(newest),
        changed_at=changes.get(newest),
    )
    return Outcome(readings=[product], examined=len(changes))


def _candidates(written: Path) -> list[Path]:
    if found := files.status(written):
        return [written, *(files.list_dir(written) if stat.S_ISDIR(found.st_mode) else ())]
    if glob.has_magic(str(written)):
        # A glob passes over a folder that it may not read; this names the cause instead.
        files.list_dir(next(up for up in written.parents if not glob.has_magic(str(up))))
    return [Path(name) for name in glob.glob(str(written), recursive=True)]
