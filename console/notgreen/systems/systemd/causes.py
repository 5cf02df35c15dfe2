"""The slow half of a troubled service's evidence, read apart from the manager's resident."""

import time

from notgreen.model.errors import Unreadable
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.units import JournalExcerpt, RemoteGhost
from notgreen.toolkit.systemd import journal
from notgreen.toolkit.systemd.endings import cause_in, stop_request_in
from notgreen.toolkit.systemd.manager import SYSTEM, Manager
from notgreen.toolkit.systemd.paths import Need, first_missing
from notgreen.toolkit.systemd.secrets import hide_secrets_of

_SEARCHED_LINES = 60
_SHOWN_LINES = 15
_RESTART_EVENTS = 12
_JOURNAL_SECONDS = 1.0


def read_journal(scope: Scope, manager: Manager, units: list[tuple[str, str]]) -> Outcome:
    """`units` are names, worst first, each with a mark that changes when it is to be read again.
    On a slow journal the last go without."""
    hide_secrets_of(manager, [name for name, _ in units])
    outcome, deadline = Outcome(), time.monotonic() + _JOURNAL_SECONDS
    for name, _ in units:
        try:
            outcome.readings.append(_excerpt(manager, name))
        except Unreadable as error:
            outcome.detail = str(error)
        if outcome.detail or time.monotonic() > deadline:
            break
    return outcome


def _excerpt(manager: Manager, name: str) -> JournalExcerpt:
    recent = journal.entries(manager, name, _SEARCHED_LINES)
    excerpt = JournalExcerpt(
        system=SYSTEM,
        owner=manager.owner,
        subject=name,
        lines=[entry.line for entry in recent[-_SHOWN_LINES:]],
        cause=cause_in(recent),
        stopped_at=stop_request_in(recent),
    )
    kinds, failed = (journal.RESTART_SCHEDULED, journal.UNIT_FAILED), False
    for event in journal.entries(manager, name, _RESTART_EVENTS, kinds):
        if (count := str(event.fields.get("N_RESTARTS"))).isdecimal():
            excerpt.restarts.append((event.at, int(count)))
            excerpt.crashed = failed
        failed = event.kind == journal.UNIT_FAILED
    return excerpt


def look_on_mount(scope: Scope, manager: Manager, wanted: dict[str, list[Need]]) -> Outcome:
    return Outcome(
        readings=[
            RemoteGhost(system=SYSTEM, owner=manager.owner, subject=name, missing=missing)
            for name, needs in wanted.items()
            if (missing := first_missing(needs, mounts=[]))
        ]
    )


def go_without(scope: Scope) -> Outcome:
    """The unit is an alarm already, and a hung mount has its own."""
    return Outcome(detail="no answer")
