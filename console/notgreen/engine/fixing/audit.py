"""The log of every attempt at a fix."""

import os
import secrets
import time

from msgspec import Struct
from msgspec.structs import replace

from notgreen.access.processes import alive
from notgreen.engine.history.store import Store, StoreError
from notgreen.model.findings import instant
from notgreen.model.fixes import Attempt, Backup, Refused, Result
from notgreen.readings.scope import Account


class _Entry(Struct):
    attempt: Attempt
    pid: int
    written: float
    backups: list[Backup] = []


def new_attempt(user: Account, finding_id: str, fix: str) -> Attempt:
    at = instant(time.time())
    name = f"{at:%Y%m%dT%H%M%SZ}-{fix}-{secrets.token_hex(3)}"
    return Attempt(id=name, at=at, user=user.name, finding=finding_id, fix=fix)


def refusal(error: Refused) -> Result:
    return Result(effect="refused", summary=error.reason, command=error.command)


async def refused(
    store: Store | None, user: Account, finding_id: str, fix: str, error: Refused
) -> Attempt:
    """Records an attempt that never started."""
    return await record(
        store, replace(new_attempt(user, finding_id, fix), result=refusal(error)), []
    )


async def record(store: Store | None, attempt: Attempt, backups: list[Backup]) -> Attempt:
    """A fix is not held up for its log, least of all on a full disk; its result says so."""
    try:
        if store:
            entry = _Entry(attempt, os.getpid(), time.time(), backups)
            await store.put("attempts", attempt.id, entry.written, entry)
    except StoreError as error:
        if attempt.result:
            summary = f"{attempt.result.summary} (not in the audit log: {error})"
            return replace(attempt, result=replace(attempt.result, summary=summary))
    return attempt


async def attempts(store: Store | None) -> list[Attempt]:
    """Newest first. Where the store fails, the report already says so."""
    try:
        entries = await store.all("attempts", _Entry) if store else {}
    except StoreError:
        return []
    return [_settled(entry) for entry in reversed(entries.values())]


def interrupted(backups: list[Backup]) -> Result:
    summary = "The fix was interrupted: its process was killed, or the box went down."
    return Result(effect="failed", summary=summary, backups=backups)


def _settled(entry: _Entry) -> Attempt:
    if entry.attempt.result or alive(entry.pid, started_by=entry.written):
        return entry.attempt
    return replace(entry.attempt, result=interrupted(entry.backups))
