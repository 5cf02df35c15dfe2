"""Checks a program's SQLite files for damage, and measures their write-ahead logs."""

import re
import sqlite3
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.remembered import Cached
from notgreen.access.sqlite import Changed, Corrupt, Database, database
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.readings.upkeep import DatabaseFile
from notgreen.text.wording import one_line

_EVERY = 300.0
_MOST_ASKED, _MOST_COMPLAINTS = 10_000, 20
_HARMLESS = re.compile(r"ok$|\*\*\* in database|Page \d+:? (is )?never used")
"""A page that nothing uses only wastes room."""


class Watched(Struct, frozen=True):
    path: Path
    owner: str = ""
    rebuild: str = ""


class _Found(Struct):
    """What the last full check found, and in which state of the file."""

    stamp: tracking.Stamp
    damage: list[str]


def databases_probe(system: str, folder: Path, watched: list[Watched], name: str = "") -> Probe:
    return Probe(
        name="-".join(filter(None, ("upkeep-databases", name))),
        panes=("upkeep",),
        read=call(read_databases, system, watched),
        path=folder,
        every=_EVERY,
        depth="either",
    )


def read_databases(scope: Scope, system: str, watched: list[Watched]) -> Outcome:
    readings: list[Reading] = []
    for each in {each.path: each for each in reversed(watched)}.values():
        try:
            readings += filter(None, [_read(scope, system, each)])
        except Unreadable as error:
            readings.append(
                Unjudged(
                    pane="upkeep",
                    system=system,
                    owner=each.owner,
                    subject=each.path.name,
                    reason=str(error),
                )
            )
    if not readings:
        raise Absent("it has no database")
    return Outcome(readings=readings, examined=len(readings))


def _read(scope: Scope, system: str, watched: Watched) -> DatabaseFile | None:
    path = watched.path
    if (status := files.status(path, watch=False)) is None:
        return None
    wal = files.status(Path(f"{path.resolve()}-wal"), watch=False)
    reading = DatabaseFile(
        system=system,
        owner=watched.owner,
        subject=path.name,
        path=str(path),
        bytes=status.st_size,
        wal_bytes=wal.st_size if wal else 0,
        checked="briefly",
        rebuild=watched.rebuild,
    )
    with tracking.unwatched():
        _check(scope, path, reading)
    if reading.damage:
        tracking.watch(path)  # so that a repair shows at once
    return reading


def _check(scope: Scope, path: Path, reading: DatabaseFile) -> None:
    """Damage that only the full check finds stands until a full check passes."""
    memory, stamp = Cached(scope, "databases", str(path), _Found), tracking.stamp(path)
    earlier = memory.recall()
    reading.damage = earlier.damage if earlier else []
    if earlier and earlier.damage and earlier.stamp == stamp and not scope.deep:
        reading.checked = "fully"
        return
    full = scope.deep or bool(reading.damage)
    try:
        with database(path, lock=False) as db:
            damage = _complaints(db) if full else _glance(db)
    except Corrupt as error:
        damage = [one_line(str(error).removeprefix(f"{path}: corrupt (").removesuffix(")"))]
    except Changed:
        reading.checked = "busy"
        return
    reading.damage, reading.checked = damage, "fully" if full else "briefly"
    if full and (damage or earlier):
        memory.keep(_Found(stamp, damage))


def _glance(db: Database) -> list[str]:
    """Reads both ends of each table, which takes a few pages. Damage there raises."""
    tables = db.rows("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
    for name in (str(row[0]).replace('"', '""') for row in tables):
        for order in ("", "ORDER BY rowid DESC"):
            with suppress(sqlite3.OperationalError):  # it has no rowid, or needs an extension
                db.rows(f'SELECT 1 FROM "{name}" NOT INDEXED {order} LIMIT 1')
    return []


def _complaints(db: Database) -> list[str]:
    try:
        rows = db.rows(f"PRAGMA integrity_check({_MOST_ASKED})")
    except sqlite3.OperationalError:  # an index needs a function that only its program has
        rows = db.rows(f"PRAGMA quick_check({_MOST_ASKED})")
    lines = (line for row in rows for line in str(row[0]).splitlines())
    return [one_line(line) for line in lines if not _HARMLESS.match(line)][:_MOST_COMPLAINTS]
