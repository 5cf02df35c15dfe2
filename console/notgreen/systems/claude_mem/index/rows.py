"""The rows of claude-mem's own database, by project."""

import json
from collections.abc import Collection, Iterator

from msgspec import Struct

from notgreen.access.sqlite import Database

_SUMMARY_FIELDS = ("request", "investigated", "learned", "completed", "next_steps", "notes")


class Table(Struct, frozen=True):
    name: str
    """As the watermark file has it."""
    sql_name: str
    prefix: str
    """Of its documents' ids."""
    texts: tuple[str, ...] = ()
    """Each of these columns that is not blank makes a document, and so does each fact."""


OBSERVATIONS = Table("observations", "observations", "obs", ("narrative", "text"))
SUMMARIES = Table("summaries", "session_summaries", "summary", _SUMMARY_FIELDS)
PROMPTS = Table("prompts", "user_prompts", "prompt")
TABLES = (OBSERVATIONS, SUMMARIES, PROMPTS)


def rows_sql(db: Database, table: Table) -> str:
    """A FROM clause that gives each row `r` a `project`."""
    if table is not PROMPTS:
        return f"{table.sql_name} r"
    by_id = "session_db_id" in db.columns(table.sql_name)
    join = "s.id = r.session_db_id" if by_id else "s.content_session_id = r.content_session_id"
    return f"{table.sql_name} r LEFT JOIN sdk_sessions s ON {join}"


def ids_by_project(db: Database, source: str) -> dict[str | None, list[int]]:
    found = db.rows(
        f"SELECT CAST(project AS TEXT), json_group_array(r.id) FROM {source} GROUP BY project"
    )
    return {project: json.loads(ids) for project, ids in found}


def unindexed(
    db: Database, table: Table, ids: Collection[int]
) -> Iterator[tuple[int, float | None]]:
    """Of these rows, those that have something to index: id, and when it was stored, in ms.
    One that has been deleted meanwhile is left out, as an empty one is."""
    if not ids:
        return
    has_text = " OR ".join(f"coalesce({name}, '') != ''" for name in table.texts) or "1"
    facts = "coalesce(CAST(facts AS TEXT), '')" if table is OBSERVATIONS else "''"
    for row_id, stored_at, only_facts in db.rows(
        f"SELECT id, created_at_epoch, CASE WHEN NOT ({has_text}) THEN {facts} END"
        f" FROM {table.sql_name} WHERE id IN (SELECT value FROM json_each(?))",
        [json.dumps(list(ids))],
    ):
        if only_facts is None or _holds_a_fact(only_facts):
            yield row_id, stored_at if isinstance(stored_at, int | float) else None


def _holds_a_fact(written: str) -> bool:
    """The worker takes what is no JSON list for one fact."""
    try:
        facts = json.loads(written)
    except (ValueError, RecursionError):
        facts = written
    if not isinstance(facts, list):
        facts = [facts if isinstance(facts, str) else written]
    return any(isinstance(fact, str) and fact.strip() for fact in facts)
