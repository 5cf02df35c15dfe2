"""Saves a conversation before a fix. From 2026.8 on, a trim keeps no copy of what it drops."""

import os
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from notgreen.access.accounts import open_private
from notgreen.model.fixes import FixFailed, Refused, Work
from notgreen.systems.openclaw.sessions.store import Store
from notgreen.systems.openclaw.sessions.transcripts import Transcript, lines
from notgreen.text.wording import size

COPY_NAME = "transcript.jsonl"
_SPARE_BYTES = 16_000_000


def planned(store: Store, transcript_bytes: int) -> list[str]:
    """What would be saved. Refuses if there is no room for it."""
    saved = [f"The whole transcript ({size(transcript_bytes)}), as JSON lines"]
    needed = transcript_bytes + _SPARE_BYTES
    if store.db:
        pages = store.db.value("PRAGMA page_count") * store.db.value("PRAGMA page_size")
        saved.append(f"A snapshot of {store.path} ({size(pages)}), from which it can be restored")
        needed += pages
    state_dir = store.scope.state_dir
    free = shutil.disk_usage(next(p for p in (state_dir, *state_dir.parents) if p.exists())).free
    if free < needed:
        raise Refused(f"The backup needs {size(needed)} in {state_dir}, and {size(free)} is free.")
    return saved


def back_up(store: Store, transcript: Transcript, work: Work) -> None:
    """Returns only once every byte is on disk."""
    folder = work.backup_dir()
    copy, snapshot = folder / COPY_NAME, folder / store.path.name
    try:
        write_copy(store, transcript, copy)
        if store.db:
            os.close(open_private(snapshot, os.O_WRONLY, store.scope.user))
            with closing(sqlite3.connect(snapshot)) as target:
                store.db.connection.backup(target)
    except (OSError, sqlite3.Error) as error:
        for partial in (copy, snapshot):
            partial.unlink(missing_ok=True)
        raise FixFailed(f"No backup could be made, so nothing was trimmed: {error}") from None
    if not store.db:
        work.backed_up(copy, f"Run with the gateway stopped: {_copying(copy, transcript.path)}")
        return
    remove = shlex.join(["rm", "-f", f"{store.path}-wal", f"{store.path}-shm"])
    work.backed_up(copy, "This copy is for reading. The snapshot beside it restores the session.")
    work.backed_up(
        snapshot,
        f"Restoring this also rolls back {store.agent.id}'s other sessions. "
        f"Run with the gateway stopped: {remove} && {_copying(snapshot, store.path)}",
    )


def write_copy(store: Store, transcript: Transcript, path: Path) -> None:
    with open(open_private(path, os.O_WRONLY, store.scope.user), "wb") as file:
        file.writelines(line + b"\n" for line in lines(store, transcript))
        file.flush()
        os.fsync(file.fileno())


def _copying(source: Path, target: Path) -> str:
    return shlex.join(["cp", str(source), str(target)])
