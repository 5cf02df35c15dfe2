"""Puts every stored row into its class, by comparing ids."""

import shlex
from collections.abc import Callable, Iterator
from itertools import groupby, islice

from notgreen.access.sqlite import Database, database
from notgreen.readings.index import SyncedTable
from notgreen.systems.claude_mem.index.chroma import Indexed, is_off, is_remote, local_path
from notgreen.systems.claude_mem.index.marks import Marks, ProjectMarks
from notgreen.systems.claude_mem.index.rows import (
    OBSERVATIONS,
    TABLES,
    Table,
    ids_by_project,
    rows_sql,
    unindexed,
)
from notgreen.systems.claude_mem.install import SYSTEM, Install

_RUNS_SHOWN = 12


def diff(
    install: Install,
    marks: Marks,
    read_chroma: Callable[[], Indexed],
    in_flight: Callable[[float], bool],
) -> list[SyncedTable]:
    """Watermarks, then rows, then Chroma: in that order, no write in between can look burnt."""
    with database(install.database) as db:
        sources = {table: rows_sql(db, table) for table in TABLES}
        stored = {table: ids_by_project(db, source) for table, source in sources.items()}
        indexed = None if is_off(install) else read_chroma()
        readings = []
        for table, projects in stored.items():
            for project, ids in projects.items():
                reading = SyncedTable(
                    switch="CLAUDE_MEM_CHROMA_ENABLED",
                    system=SYSTEM,
                    owner="(no session)" if project is None else project or "(no project)",
                    subject=table.name,
                    stored=len(ids),
                    newest=max(ids),
                    off=indexed is None,
                )
                readings.append(reading)
                if indexed is None:
                    continue
                reading.no_documents = not any(indexed.values())
                missing = set(ids).difference(indexed[table.prefix])
                swept = bool(project) and project in stored[OBSERVATIONS]
                _classify(reading, db, table, missing, marks.of(project), swept, in_flight)
                if reading.gap and project and not is_remote(install):
                    reading.command = _command(install, table, sources[table], project)
    return readings


def _classify(
    reading: SyncedTable,
    db: Database,
    table: Table,
    missing: set[int],
    marks: ProjectMarks | None,
    swept: bool,
    in_flight: Callable[[float], bool],
) -> None:
    mark = reading.mark = getattr(marks, table.name) if marks else None
    pending = (marks.pending or {}).get(table.name, frozenset()) if marks else frozenset()
    rows = dict(unindexed(db, table, missing))
    reading.indexed, reading.empty = reading.stored - len(missing), len(missing) - len(rows)
    gap = []
    for row_id, stored_ms in rows.items():
        if stored_ms and row_id not in pending and in_flight(stored_ms / 1000):
            reading.in_flight += 1
        elif not swept:
            reading.unreachable += 1
        else:
            gap.append(row_id)
    if mark is None:
        reading.unsorted = len(gap)
    else:
        reading.pending = len(pending.intersection(gap))
        reading.burnt = sum(row_id <= mark and row_id not in pending for row_id in gap)
        reading.backlog = len(gap) - reading.pending - reading.burnt
    runs = list(islice(_runs(sorted(gap)), _RUNS_SHOWN + 1))
    reading.missing_ids = ", ".join(runs[:_RUNS_SHOWN] + ["…"] * len(runs[_RUNS_SHOWN:]))
    reading.missing_since = min(filter(None, map(rows.get, gap)), default=0) / 1000 or None


def _runs(ids: list[int]) -> Iterator[str]:
    for _, run in groupby(enumerate(ids), lambda pair: pair[1] - pair[0]):
        first, *rest = (row_id for _, row_id in run)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def _command(install: Install, table: Table, source: str, project: str) -> str:
    """Counts the rows that have no document, empty ones among them."""

    def literal(text: object) -> str:
        return "'" + str(text).replace("'", "''") + "'"

    sql = (
        f"ATTACH {literal(local_path(install))} AS chroma; SELECT count(*) FROM {source}"
        f" WHERE project = {literal(project)} AND r.id NOT IN (SELECT CAST(substr(embedding_id,"
        f" {len(table.prefix) + 2}) AS INT) FROM embeddings"
        f" WHERE embedding_id GLOB '{table.prefix}_*')"
    )
    plain = not set(sql) & set('"$`\\!')
    quoted = f'"{sql}"' if plain else shlex.quote(sql)
    return f"sqlite3 -readonly {shlex.quote(str(install.database))} {quoted}"
