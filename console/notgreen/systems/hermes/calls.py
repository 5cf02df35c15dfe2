"""A profile's model calls. Hermes stores only running totals, and failures only in its log.

What a total has grown by since the last look is shared among the replies written since then.
"""

import re
from sqlite3 import Row

from msgspec.structs import replace

from notgreen.access import files
from notgreen.access.sqlite import Database, database
from notgreen.readings.model_calls import Billing, Kind, ModelCall
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.log import log_file, read_log
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.sessions.conversations import is_own_server
from notgreen.toolkit.spend.book import Bookmark, call_id
from notgreen.toolkit.spend.events import amount, name_in, short_error
from notgreen.toolkit.spend.ledger import Calls, Ledger
from notgreen.toolkit.spend.totals import less, shares

_TOTALS = "SELECT * FROM session_model_usage WHERE coalesce(last_seen, ?1) >= ?1"
# Before there was a table for it, a session had one total, under its latest model.
_OLD_TOTALS = """SELECT * FROM (SELECT id AS session_id, model, billing_provider, billing_base_url,
        billing_mode, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
        estimated_cost_usd, actual_cost_usd, cost_status, started_at AS first_seen,
        (SELECT max(timestamp) FROM messages WHERE session_id = sessions.id) AS last_seen
    FROM sessions WHERE input_tokens OR output_tokens) WHERE last_seen >= ?1"""
_MESSAGES = """SELECT timestamp AS at, role, tool_calls IS NOT NULL AS uses_tool,
        tool_calls LIKE '%"send_message"%' AS sends,
        role = 'assistant' AND content = '(empty)' AS empty,
        role = 'assistant' AND (trim(content) IN ('SILENT', 'NO_REPLY', 'NO REPLY')
            OR trim(content) LIKE '[SILENT]%' OR trim(content) LIKE '%[SILENT]') AS silent
    FROM messages WHERE session_id = ? AND timestamp BETWEEN ? AND ?
        AND role IN ('user', 'assistant') ORDER BY timestamp"""
_WRITE_LAG = 5.0
"""A reply is stored just after the total that counts it."""
_JOB_RUN = re.compile(r"cron_(.+)_\d{8}_\d{6}")
_FAILURE = re.compile(
    r"API call failed \(attempt (?P<attempt>\d+)/\d+\) .*?provider=(?P<provider>\S*) "
    r"base_url=\S* model=(?P<model>.*?) summary=(?P<error>(?:HTTP (?P<status>\d{3}))?.*)"
)
_MOST_PARENTS = 20


def model_calls(scope: Scope, install: Install) -> Calls:
    """A call's `session` is its chat's key, or else the session's id. Each try that failed is a
    call of its own, and the tries for one request share a `turn`."""
    ledger, path = Ledger(scope, install.home), install.home / "state.db"
    if files.exists(path):
        with database(path) as db:
            query = _TOTALS if db.columns("session_model_usage") else _OLD_TOTALS
            for row in db.rows(query, [ledger.since]):
                _read_total(ledger, db, row)
            with ledger.despite_trouble(float("inf")):
                _read_failures(ledger, db, scope, install)
    return ledger.close()


def _read_total(ledger: Ledger, db: Database, row: Row) -> None:
    stored = dict(row)
    route = "model", "billing_provider", "billing_base_url", "billing_mode", "task"
    name, stamp = call_id(row["session_id"], *map(stored.get, route)), call_id(*row)
    if not ledger.has_changed(name, stamp):
        return
    mark = ledger.bookmarks.get(name) or _bookmark(db, row["session_id"])
    total = ModelCall(
        at=amount(row["last_seen"]),
        model=name_in(row["model"]),
        provider=name_in(row["billing_provider"]),
        session=mark.session,
        kind="other" if stored.get("task") and mark.kind == "chat" else mark.kind,
        job=mark.job,
        task=name_in(stored.get("task")),
        count=int(amount(stored.get("api_call_count"))),
        input=int(amount(row["input_tokens"])),
        output=int(amount(row["output_tokens"])),
        cache_read=int(amount(row["cache_read_tokens"])),
        cache_write=int(amount(row["cache_write_tokens"])),
        cost=amount(row["actual_cost_usd"]) or amount(row["estimated_cost_usd"]) or None,
        billing=_billing(row),
    )
    new = less(total, mark.totals[0]) if mark.totals else total
    after = mark.totals[0].at if mark.totals else 0
    mark = replace(mark, stamp=stamp, totals=[total])
    if new.tokens or new.count:
        first = max(amount(row["first_seen"]), after)
        for call in _calls(db, row["session_id"], replace(new, cost=new.cost or None), first, mark):
            ledger.add(replace(call, id=call_id(name, stamp, call.id)))
    ledger.bookmarks[name] = mark


def _calls(
    db: Database, session: str, new: ModelCall, first: float, mark: Bookmark
) -> list[ModelCall]:
    """`first` is the earliest that any of them can have been made."""
    replies: list[tuple[Row, float]] = []
    for row in db.rows(_MESSAGES, [session, min(mark.turn, first), new.at + _WRITE_LAG]):
        if row["role"] == "user":
            if row["at"] > new.at:
                break
            mark.turn = amount(row["at"])
        elif row["at"] >= first and row["at"] > mark.began:
            replies.append((row, mark.turn))
            mark.began = amount(row["at"])
    if new.count:
        replies = replies[-new.count :]
    if not replies or (new.task and new.count <= 1):
        since = new.at if new.count == 1 else first
        return [replace(new, turn=mark.turn, count=new.count or 1, total_since=since)]
    times = [min(amount(row["at"]), new.at) for row, _ in replies[:-1]] + [new.at]
    calls = list(shares(replace(new, count=new.count or len(times)), times))
    for number, (call, (row, turn)) in enumerate(zip(calls, replies, strict=True)):
        call.id, call.turn = str(number), turn
        if not new.task:
            call.uses_tool, call.silent = bool(row["uses_tool"]), bool(row["silent"])
            call.sends, call.outcome = bool(row["sends"]), "empty" if row["empty"] else "ok"
    return calls


def _billing(row: Row) -> Billing | None:
    if row["cost_status"] == "included" or row["billing_mode"] == "subscription_included":
        return "subscription"
    return "unlisted" if is_own_server(row["billing_base_url"]) else None


def _bookmark(db: Database, session_id: object) -> Bookmark:
    """A sub-agent, and the session that follows a compression, work for the one before them."""
    known = db.columns("sessions")
    columns = [name if name in known else "NULL" for name in ("session_key", "parent_session_id")]
    query = f"SELECT source, {', '.join(columns)} FROM sessions WHERE id = ?"
    kind: Kind = "chat"
    for _ in range(_MOST_PARENTS):
        if run := _JOB_RUN.fullmatch(name_in(session_id)):
            return Bookmark(session=run[0], kind="job", job=run[1])
        source, key, parent = next(iter(db.rows(query, [session_id])), (None, None, None))
        kind = "job" if source == "cron" else "other" if source == "subagent" else kind
        if key or not parent:
            return Bookmark(session=name_in(key or session_id), kind=kind)
        session_id = parent
    return Bookmark(session=name_in(session_id), kind=kind)


def _read_failures(ledger: Ledger, db: Database, scope: Scope, install: Install) -> None:
    status = files.status(log_file(install, "errors"), watch=False)
    if not status or not (stamp := ledger.file_stamp("errors.log", status)):
        return
    mark = replace(ledger.bookmarks.get("errors.log") or Bookmark(), stamp=stamp)
    since, turns = max(mark.began, ledger.since), dict[str, float]()
    for entry in read_log(scope, install, "errors", since=since, containing=["API call failed ("]):
        if failure := _FAILURE.match(entry.message):
            if failure["attempt"] == "1":
                turns[entry.session] = mark.turn = entry.at
            source, mark.began = _bookmark(db, entry.session), mark.turn
            call = ModelCall(
                id=call_id(entry.session, entry.at),
                at=entry.at,
                model=name_in(failure["model"]),
                provider=name_in(failure["provider"]),
                session=source.session,
                kind=source.kind,
                job=source.job,
                turn=turns.get(entry.session, entry.at),
                outcome="error",
                status=int(failure["status"]) if failure["status"] else None,
                error=short_error(failure["error"], secrets_in(install.settings)),
            )
            ledger.add(call)
    ledger.bookmarks["errors.log"] = mark
