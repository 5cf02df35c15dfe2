"""claude-mem deletes nothing: not its logs, its migration backups or a runaway index."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from notgreen.access import files
from notgreen.model.errors import Absent
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import IndexSize
from notgreen.systems.claude_mem.install import SYSTEM, Install
from notgreen.toolkit.upkeep.leftovers import Sweep

REBUILD = (
    "Stop the worker, and move both the chroma folder and chroma-sync-state.json aside. The next "
    "start rebuilds the index from the database. If only one is moved, nothing is indexed again."
)


def sweep_data_dir(scope: Scope, install: Install) -> Sweep:
    root = install.data_dir
    sweep = Sweep(scope, root)
    sweep.add_old_logs(root / "logs")
    sweep.add_old("log", sweep.listing(root, r"observer-audit\.log\.\d+"))
    backups = sweep.listing(root / "backups", r"claude-mem-pre-.+\.db")
    backups |= sweep.listing(root, r"claude-mem\.db\.bak-.+")
    if files.exists(install.database):
        sweep.add("backup", backups)
    else:
        sweep.keep("backups of a missing database", backups.values())
    # They are Claude Code's files, and the worker resumes its sessions from them.
    observers = (install.claude_dir / "projects").glob("*claude-mem-observer-sessions")
    sweep.keep("observer transcripts", (each for folder in observers for each in _files_in(folder)))
    return sweep


def read_index_size(scope: Scope, install: Install) -> Outcome:
    index, source = install.data_dir / "chroma", install.database
    stored = files.status(source, watch=False)
    if stored is None or not files.exists(index):
        raise Absent(f"no {index if stored else source}")
    wal = files.status(source.with_name(f"{source.name}-wal"), watch=False)
    sizes = [each.st_size for each in _files_in(index)]
    marks = install.marks_file
    reading = IndexSize(
        system=SYSTEM,
        owner="",
        subject="index size",
        key="index-size",
        index_path=str(index),
        index_bytes=sum(sizes),
        source_path=str(source),
        source_bytes=stored.st_size + (wal.st_size if wal else 0),
        remedy=f"Upgrade claude-mem first. {REBUILD}",
        snippet=" && ".join(
            shlex.join(["mv", str(path), f"{path}.old"]) for path in (marks, index)
        ),
    )
    return Outcome(readings=[reading], examined=len(sizes))


def _files_in(folder: Path) -> Iterator[os.stat_result]:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise files.unreadable(Path(error.filename), error)

    for parent, _, names in os.walk(folder, onerror=fail):
        for name in names:
            with suppress(FileNotFoundError):
                yield os.lstat(os.path.join(parent, name))
