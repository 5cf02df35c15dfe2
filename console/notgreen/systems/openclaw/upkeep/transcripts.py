"""Archives and true orphans in an agent's `sessions` folder."""

import os
import re
from pathlib import Path

from notgreen.access import files, tracking
from notgreen.access.shapes import dig
from notgreen.access.sqlite import database
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.entries import Entry, read_entries
from notgreen.systems.openclaw.sessions.store import Store, index_path, open_store
from notgreen.systems.openclaw.sessions.transcripts import ARCHIVE_NAME, is_transcript_name
from notgreen.systems.openclaw.upkeep.state_dir import MIGRATED
from notgreen.toolkit.upkeep.leftovers import Listing, Sweep

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RUN_SESSION = re.compile(rb'"sessionId"\s*:\s*"([^"]+)"')
_NAMES_IN_TABLES = {
    "session_windows": "session_id",
    "session_transcript_archives": "archive_name",
}


def sweep_transcripts(scope: Scope, install: Install, agent: Agent) -> Sweep:
    folder = index_path(scope, install, agent).parent
    sweep = Sweep(scope, install.state_dir if folder.is_relative_to(install.state_dir) else folder)
    if not files.exists(folder):
        raise Absent(f"no {folder}")
    listing = sweep.listing(folder, rf".+\.jsonl(\..+)?|.+\.trajectory-path\.json|{MIGRATED}")
    archives = {path: s for path, s in listing.items() if ARCHIVE_NAME.fullmatch(path.name)}
    transcripts = {path: s for path, s in listing.items() if is_transcript_name(path.name)}
    with tracking.unwatched():  # the stores change with every turn
        names = _referenced(scope, install, folder) if archives or transcripts else set()
        strays = _without(transcripts, names) if names is not None else {}
        orphans = _without(strays, _job_run_ids(scope, install)) if strays else {}
    # A shared folder may hold a stranger's JSON lines, which are no transcript of anybody's.
    orphans = {path: status for path, status in orphans.items() if _UUID.search(path.name)}
    settled = sweep.older(orphans, sweep.limits.orphan_after) if scope.live else orphans
    settled = {path: s for path, s in settled.items() if not os.path.lexists(f"{path}.lock")}
    registered = {path for path in archives if path.name in (names or ())}
    sweep.add("orphan", settled)
    sweep.add("archive", {path: s for path, s in archives.items() if path not in registered})
    sweep.add("backup", {p: s for p, s in listing.items() if re.fullmatch(MIGRATED, p.name)})
    sweep.keep("registered archives", (archives[path] for path in registered))
    sweep.keep("job transcripts", (s for path, s in strays.items() if path not in orphans))
    sweep.keep("recent orphans", (s for path, s in orphans.items() if path not in settled))
    sweep.keep("checkpoints", (s for path, s in listing.items() if ".checkpoint." in path.name))
    sweep.keep("trajectories", (s for path, s in listing.items() if ".trajectory" in path.name))
    return sweep


def _without(listing: Listing, names: set[str]) -> Listing:
    """A name may wrap its session's id, as that of a topic or a fork does."""
    return {
        path: status
        for path, status in listing.items()
        if names.isdisjoint([path.name, path.stem, *_UUID.findall(path.name)])
    }


def _referenced(scope: Scope, install: Install, folder: Path) -> set[str] | None:
    """Every id and file name that a session holds. None where there is no store to go by."""
    names: set[str] | None = None
    for agent in install.agents:
        index = index_path(scope, install, agent)
        if index.parent != folder:
            continue
        try:
            with open_store(scope, install, agent) as store:
                names = (names or set()) | _names_in(store)
        except Absent:
            continue
        if store.db and index.suffix == ".json" and files.exists(index):  # yet to be imported
            names |= _names_in(Store(scope=scope, agent=agent, path=index, folder=folder))
    return names


def _names_in(store: Store) -> set[str]:
    names: list[str | None] = []
    for key, entry in read_entries(store).items():
        if not isinstance(entry, Entry):
            raise Unreadable(f"{store.path}: leftovers cannot be found while {key} is damaged")
        names += [entry.session_id, entry.session_file, *(entry.usage_family_session_ids or ())]
        for checkpoint in entry.compaction_checkpoints or ():
            for side in filter(None, (checkpoint.pre_compaction, checkpoint.post_compaction)):
                names += [side.session_id, side.session_file]
    for table, column in _NAMES_IN_TABLES.items():
        if store.db and store.db.columns(table):
            names += [str(row[0]) for row in store.db.rows(f"SELECT {column} FROM {table}")]
    return {os.path.basename(name) for name in names if name}


def _job_run_ids(scope: Scope, install: Install) -> set[str]:
    """Each run of an isolated job leaves a transcript that only its history refers to."""
    ids: set[str] = set()
    if files.exists(install.database):
        with database(install.database) as db:
            if db.columns("cron_run_logs"):
                ids = {str(row[0]) for row in db.rows("SELECT session_id FROM cron_run_logs")}
    moved = dig(install.settings, "cron", "store")
    cron = scope.locate(moved).parent if isinstance(moved, str) else install.state_dir / "cron"
    for path in files.list_dir(cron / "runs"):
        if path.suffix == ".jsonl":
            found = _RUN_SESSION.findall(files.read_bytes(path) or b"")
            ids.update(each.decode("utf-8", "replace") for each in found)
    return ids
