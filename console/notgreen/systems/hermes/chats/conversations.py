"""Reads the conversations of one profile's gateway."""

import time
from contextlib import suppress
from functools import cached_property

from notgreen.access.sqlite import Database
from notgreen.model.errors import Unreadable
from notgreen.readings.base import Reading, Unjudged
from notgreen.readings.chats import Conversation, Turn
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.calls import model_calls
from notgreen.systems.hermes.chats.last_turn import (
    Thread,
    add_deliveries,
    deliveries_by_chat,
    read_thread,
)
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.log import read_log
from notgreen.systems.hermes.sessions.reading import Route, open_routes, route_in
from notgreen.toolkit.chats import safe_error
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.logs import Entry

_NO_PERSON = ("webhook", "msgraph_webhook", "homeassistant", "api_server")
_STOPPED = "STOP for session "


class _Logs:
    """Read only for a turn that has no answer."""

    def __init__(self, scope: Scope, install: Install, since: float) -> None:
        self._scope, self._install, self._since = scope, install, since

    @cached_property
    def failures(self) -> list[ModelCall]:
        with suppress(Unreadable):
            calls = model_calls(self._scope, self._install).calls
            return [each for each in calls if each.outcome == "error"]
        return []

    @cached_property
    def stops(self) -> list[Entry]:
        with suppress(Unreadable):
            scope, install = self._scope, self._install
            return read_log(scope, install, "gateway", since=self._since, containing=[_STOPPED])
        return []


def read_conversations(scope: Scope, install: Install) -> Outcome:
    since = (scope.now or time.time()) - scope.config.chats.active_within
    until, logs = scope.now or float("inf"), _Logs(scope, install, since)
    readings: list[Reading] = []
    with open_routes(install) as (db, entries):
        deliveries = deliveries_by_chat(db, until) if db else {}
        for key, (origin, entry) in entries.items():
            try:
                route = route_in(origin, entry)
            except Unreadable as error:
                owner, reason = _owner(install, key), str(error)
                readings.append(
                    Unjudged(pane="chats", system=SYSTEM, owner=owner, subject=key, reason=reason)
                )
                continue
            is_recent = (parse_time(route.updated_at) or since) >= since
            if not db or not is_recent or _platform(key) in _NO_PERSON:
                continue
            thread = read_thread(db, route.session_id, since, until)
            began = db.value("SELECT started_at FROM sessions WHERE id = ?", [route.session_id])
            add_deliveries(thread, deliveries.get(key, []), began if type(began) is float else 0)
            if turn := thread.turn:
                if turn.stage == "working":
                    _explain(turn, thread, key, route, db, logs)
                readings.append(_conversation(install, key, route, thread, turn))
    return Outcome(readings=readings, examined=len(readings), detail=str(install.home / "state.db"))


def _platform(key: str) -> str:
    return [*key.split(":"), "", ""][2]


def _owner(install: Install, key: str) -> str:
    """A gateway that serves several profiles keeps the chats of all, and names each in its key."""
    named = [*key.split(":"), ""][1]
    return install.profile if named in ("", "main") else named


def _explain(turn: Turn, thread: Thread, key: str, route: Route, db: Database, logs: _Logs) -> None:
    tries = [each for each in logs.failures if each.session == key and each.at >= turn.last_sign]
    ended = thread.ended_at
    if tries:
        query = "SELECT substr(content, 1, 100000) FROM messages WHERE id = ?"
        said = str(db.value(query, [thread.message_id]) or "")
        turn.model_called, turn.model = tries[0].at, tries[-1].model
        turn.error = safe_error(tries[-1].error, [said])
        # The chat's entry is touched when a turn begins, and again when it ends.
        touched = parse_time(route.updated_at) or 0
        ended = ended or (touched if touched >= tries[-1].at else None)
    if any(f"{_STOPPED}{key} " in each.message and each.at >= turn.received for each in logs.stops):
        turn.stage, turn.error = "stopped", ""
    elif ended:
        turn.stage, turn.last_sign = "failed", ended


def _conversation(
    install: Install, key: str, route: Route, thread: Thread, turn: Turn
) -> Conversation:
    pinned = route.model_override and route.model_override.model
    owner, has_failed = _owner(install, key), turn.stage in ("failed", "empty")
    model = pinned or (install.model if owner == install.profile else None)
    return Conversation(
        system=SYSTEM,
        owner=owner,
        subject=key,
        channel=_platform(key),
        gateway_id=install.gateway_id,
        says="delivered" if turn.sent else "",
        turn=turn,
        failed_turns=thread.failed_before + 1 if has_failed else 0,
        replies=thread.replies,
        models=[model] if model else [],
        store=str(install.home / "state.db"),
    )
