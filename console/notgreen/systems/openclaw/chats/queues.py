"""The messages that were fetched, the replies that were not sent, and the strangers that wait.

Each moved from files into the shared database at a release of its own, so both are read.
"""

import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import Any

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.access.sqlite import Database, database
from notgreen.model.errors import Unreadable
from notgreen.readings.chats import Incoming, Outgoing, Queues, Stranger
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.chats.outcomes import NOT_SENT, address_of, send_error
from notgreen.systems.openclaw.install import SYSTEM, Install
from notgreen.systems.openclaw.log import read_log
from notgreen.systems.openclaw.program import shown
from notgreen.toolkit.chats import PAIRING_LASTS, safe_error
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.spend.events import amount, name_in

_FETCHED = """SELECT channel_id, account_id, lane_key, status, received_at, completed_at, attempts,
    coalesce(last_error, failed_reason) FROM channel_ingress_events
    WHERE received_at BETWEEN ? AND ? ORDER BY received_at"""
_UNSENT = """SELECT id, status, enqueued_at AS enqueuedAt, channel, target AS "to",
    account_id AS accountId, session_key AS sessionKey, last_error AS lastError
    FROM delivery_queue_entries WHERE queue_name LIKE 'outbound%'
    AND status IN ('pending', 'failed') AND enqueued_at BETWEEN ? AND ?"""
_WAITING = "SELECT channel_key, account_id, request_id, created_at FROM channel_pairing_requests"
_STUCK_AT_ATTEMPTS = 8


def read_queues(scope: Scope, install: Install) -> Outcome:
    now = scope.now or time.time()
    since, until = now - scope.config.chats.active_within, scope.now or now + 3600
    queues = Queues(system=SYSTEM, owner="", subject="queues", gateway_id=install.gateway_id)
    requests = list(_requests_in_files(install))
    with database(install.database) if files.exists(install.database) else nullcontext() as db:
        tables, window = db.tables() if db else set(), [since * 1000, until * 1000]
        if db and "channel_ingress_events" in tables:
            queues.incoming = _incoming(db, window)
        if db and "channel_pairing_requests" in tables:
            requests += map(tuple, db.rows(_WAITING))
        if db and "delivery_queue_entries" in tables:
            queues.store, unsent = str(install.database), list(map(dict, db.rows(_UNSENT, window)))
        else:
            queues.store = str(install.state_dir / "delivery-queue")
            unsent = list(_unsent_in_files(install, since))
            unsent += _unsent_in_log(scope, install, since, unsent)
    queues.outgoing = [_outgoing(each) for each in unsent if not _is_a_jobs(each)]
    strangers = [
        Stranger(
            system=SYSTEM,
            owner="",
            subject=f"{channel}:{sender}",
            key=f"stranger:{channel}:{account}:{sender}",
            channel=str(channel),
            asked_at=at,
            command=shown(install, "pairing", "list", str(channel)),
        )
        for channel, account, sender, written in requests
        if (at := parse_time(written)) and now - PAIRING_LASTS < at <= until
    ]
    examined = len(queues.incoming) + len(unsent) + len(requests)
    return Outcome(readings=[queues, *strangers], examined=examined)


def _incoming(db: Database, window: list[float]) -> list[Incoming]:
    """The latest in each chat or, where several wait, the one that has waited longest."""
    latest: dict[tuple[str, str], Incoming] = {}
    for channel, account, lane, status, at, done, attempts, error in db.rows(_FETCHED, window):
        is_done = status == "completed"
        is_stuck = error and amount(attempts) >= _STUCK_AT_ATTEMPTS
        message = Incoming(
            channel=name_in(channel),
            account=name_in(account),
            address=address_of(name_in(channel), name_in(lane) or "unknown"),
            fetched=amount(at) / 1000,
            handed_over=amount(done or at) / 1000 if is_done else None,
            gave_up=not is_done and bool(status == "failed" or is_stuck),
            error="" if is_done else safe_error(error),
        )
        before = latest.get((message.account, message.address))
        if not before or is_done or before.handed_over or before.gave_up or message.gave_up:
            latest[message.account, message.address] = message
    return list(latest.values())


def _is_a_jobs(entry: dict[str, Any]) -> bool:
    """The job's own row reports it."""
    return str(entry.get("id")).startswith("cron-") or ":cron:" in str(entry.get("sessionKey"))


def _outgoing(entry: dict[str, Any]) -> Outgoing:
    channel, to = name_in(entry.get("channel")), name_in(entry.get("to"))
    return Outgoing(
        id=name_in(entry.get("id")),
        at=amount(entry.get("enqueuedAt")) / 1000,
        gave_up=entry["status"] == "failed",
        channel=channel,
        account=name_in(entry.get("accountId")),
        address=address_of(channel, to),
        session=name_in(entry.get("sessionKey")),
        error=send_error(str(entry.get("lastError") or "")),
    )


def _unsent_in_files(install: Install, since: float) -> Iterator[dict[str, Any]]:
    folder = install.state_dir / "delivery-queue"
    for status, place in (("pending", folder), ("failed", folder / "failed")):
        for path in files.list_dir(place):
            found = files.status(path, watch=False) if path.suffix == ".json" else None
            entry = files.read_json(path) if found and found.st_mtime >= since else None
            if isinstance(entry, dict):
                session = dig(entry, "session", "key") or dig(entry, "mirror", "sessionKey")
                yield entry | {"status": status, "sessionKey": session}


def _unsent_in_log(
    scope: Scope, install: Install, since: float, queued: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """A release that queues in files sends most replies past the queue."""
    lost = []
    with suppress(Unreadable):
        for line in read_log(scope, install, since=since, containing=[NOT_SENT]):
            channel, at = line.subsystem.partition("channels/")[2], line.at * 1000
            if channel and all(abs(at - amount(e.get("enqueuedAt"))) > 60_000 for e in queued):
                entry = {"id": str(at), "status": "failed", "enqueuedAt": at, "channel": channel}
                lost.append(entry | {"lastError": line.message})
    return lost


def _requests_in_files(install: Install) -> Iterator[tuple[Any, ...]]:
    """A stranger is only a note, so a folder of secrets that we may not open is no fault."""
    with suppress(Unreadable):
        for path in files.list_dir(install.state_dir / "credentials"):
            channel = path.name.removesuffix("-pairing.json")
            listed = dig(files.read_json(path), "requests") if channel != path.name else None
            for each in listed if isinstance(listed, list) else ():
                yield (
                    channel,
                    dig(each, "meta", "accountId"),
                    dig(each, "id"),
                    dig(each, "createdAt"),
                )
