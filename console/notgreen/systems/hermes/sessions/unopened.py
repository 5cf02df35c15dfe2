"""Whether Hermes says that it could not open state.db. It then answers, and keeps nothing."""

import time
from contextlib import suppress
from pathlib import Path

from notgreen.access import tracking
from notgreen.access.sqlite import database
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.sessions import UnopenedStore
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.log import log_file, read_log
from notgreen.systems.hermes.units.record import gateway_process
from notgreen.systems.hermes.units.restart import Restart
from notgreen.text.wording import one_line
from notgreen.toolkit.logs import Entry

_COMPLAINT = "SQLite session store not available"
_START = "Starting Hermes Gateway"
_TERMINAL_FADES_AFTER = 86400.0
_REMEDY = (
    "Check that state.db is on a local disk with free space, and that Hermes's user can write to "
    "it. If it is damaged, the command below tries to repair it."
)


def read_complaints(scope: Scope, install: Install) -> Outcome:
    store = install.home / "state.db"
    with tracking.unwatched():  # the logs change at every turn
        by_gateway = _of_the_gateway(scope, install)
        complaint = by_gateway or _of_the_terminal(scope, install, store)
    if complaint is None:
        return Outcome()
    then = "Then restart the gateway, which opens it only when it starts." if by_gateway else ""
    reading = UnopenedStore(
        system=SYSTEM,
        owner=install.profile,
        program="Hermes",
        paths=[str(store)],
        since=complaint.at,
        error=one_line(complaint.message.partition(": ")[2]),
        consequence="chats are not being saved",
        log_file=str(log_file(install, "gateway" if by_gateway else "errors")),
        log=[str(complaint)],
        remedy=f"{_REMEDY} {then}".strip(),
        repair_command=_repair_command(install),
        offers={"restart": call(Restart, install)} if by_gateway else {},
    )
    return Outcome(readings=[reading], examined=1)


def _of_the_gateway(scope: Scope, install: Install) -> Entry | None:
    """It complains just before it logs its start, so a second start means that the store opened."""
    complaint, starts = None, 0
    for entry in read_log(scope, install, "gateway", containing=(_COMPLAINT, _START)):
        if entry.subsystem == "gateway.run" and entry.message.startswith(_COMPLAINT):
            complaint, starts = entry, 0
        elif entry.subsystem == "gateway.run" and entry.message.startswith(_START):
            starts += 1
    if complaint is None or starts > 1:
        return None
    in_sight = scope.live and not scope.foreign
    return None if in_sight and not gateway_process(install) else complaint


def _of_the_terminal(scope: Scope, install: Install, store: Path) -> Entry | None:
    """It is over once a later session has been stored."""
    since = (scope.now or time.time()) - _TERMINAL_FADES_AFTER
    entries = read_log(scope, install, "errors", since=since, containing=[_COMPLAINT])
    own = [e for e in entries if e.subsystem == "cli" and e.message.startswith(_COMPLAINT)]
    if not own:
        return None
    with suppress(Unreadable, Absent), database(store) as db:
        query = "SELECT 1 FROM sessions WHERE CAST(started_at AS REAL) BETWEEN ? AND ? LIMIT 1"
        if db.rows(query, [own[-1].at, scope.now or float("inf")]):
            return None
    return own[-1]


def _repair_command(install: Install) -> str:
    profile = "" if install.profile == "default" else f" -p {install.profile}"
    return f"hermes{profile} sessions repair"
