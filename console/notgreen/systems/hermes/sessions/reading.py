"""Reads the gateway's routing entries, which hold each chat's pin and last prompt size."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig, shaped
from notgreen.access.sqlite import Database, database
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.pages import READ
from notgreen.readings.base import Unjudged
from notgreen.readings.calls import call_by_name
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.sessions import Pin, Session
from notgreen.systems.hermes.calls import model_calls
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.sessions.reply_times import add_turns
from notgreen.systems.hermes.windows import LearntWindows
from notgreen.toolkit.sessions.conversations import is_own_server, worth_a_closer_look

_READ_VIEW = "notgreen.systems.hermes.sessions.page"
_ONLY_IN_THE_CHAT = {
    fix: (f"Hermes can {does} only from inside the chat. Type {typed} there{more}.", typed)
    for fix, does, typed, more in (
        ("compact", "compact a session", "/compress", ""),
        ("fresh", "start a new session", "/new", ""),
        ("unpin", "clear a pin", "/new", ", which also starts a new conversation"),
    )
}
# A home that has moved keeps the entries of its old path, which Hermes no longer loads.
_ROUTES = """SELECT session_key, entry_json FROM gateway_routing
    WHERE scope = (SELECT scope FROM gateway_routing ORDER BY updated_at DESC LIMIT 1)"""


class Override(Struct):
    model: str | None = None
    provider: str | None = None
    base_url: str | None = None


class Route(Struct):
    session_id: str
    updated_at: str = ""
    last_prompt_tokens: int | None = None
    model_override: Override | None = None
    expiry_finalized: bool = False
    suspended: bool = False

    @property
    def expired(self) -> bool:
        return self.expiry_finalized or self.suspended


Entries = dict[str, tuple[Path, Any]]
"""By session key: where it was read, and the entry as stored."""


def read_sessions(scope: Scope, install: Install) -> Outcome:
    outcome = Outcome(detail=str(install.home / "state.db"))
    with open_routes(install) as (db, entries):
        stored = db.value("SELECT count(*) FROM sessions") if db else 0
        sessions, ids, windows = [], {}, LearntWindows(install)
        for key, (origin, entry) in entries.items():
            try:
                route = route_in(origin, entry)
            except Unreadable as error:
                owner, reason = install.profile, str(error)
                outcome.readings.append(
                    Unjudged(
                        pane="sessions", system=SYSTEM, owner=owner, subject=key, reason=reason
                    )
                )
            else:
                ids[key] = route.session_id
                sessions.append(_session(install, key, route, origin, windows))
        if db:
            failed = _failed_calls(scope, install)
            for session in worth_a_closer_look(sessions, scope.config.sessions):
                add_turns(session, db, ids[session.subject], failed)
    outcome.readings += sessions
    outcome.examined = max(stored, len(outcome.readings))
    return outcome


def _failed_calls(scope: Scope, install: Install) -> list[ModelCall]:
    with suppress(Unreadable):  # they are only evidence here, and Models reports the trouble
        return [each for each in model_calls(scope, install).calls if each.outcome == "error"]
    return []


def live_overrides(install: Install) -> dict[str, Override]:
    """By session key, the pins of the chats that may take another turn."""
    routes = {}
    with open_routes(install) as (_, entries):
        for key, (origin, entry) in entries.items():
            with suppress(Unreadable):
                routes[key] = route_in(origin, entry)
    return {
        key: r.model_override for key, r in routes.items() if r.model_override and not r.expired
    }


@contextmanager
def open_routes(install: Install) -> Iterator[tuple[Database | None, Entries]]:
    state, mirror = install.home / "state.db", install.home / "sessions/sessions.json"
    if not files.exists(state) and not files.exists(mirror):
        raise Absent(f"no {state}")
    with database(state) if files.exists(state) else nullcontext() as db:
        yield db, _entries(db, mirror)


def route_in(origin: Path, entry: Any) -> Route:
    parsed = entry if origin.suffix == ".json" else files.parse_json(entry, "its entry")
    return shaped(parsed, Route, "its entry")


def _entries(db: Database | None, mirror: Path) -> Entries:
    """The table wins, and the file only adds keys that it lacks."""
    entries = {}
    if db and db.columns("gateway_routing"):
        entries = {str(key): (db.path, text) for key, text in db.rows(_ROUTES)}
    try:
        mirrored = shaped(files.read_json(mirror) or {}, dict[str, Any], str(mirror))
    except Unreadable:
        if not entries:
            raise
        mirrored = {}
    return {key: (mirror, e) for key, e in mirrored.items() if not key.startswith("_")} | entries


def _session(
    install: Install, key: str, route: Route, origin: Path, windows: LearntWindows
) -> Session:
    override = route.model_override or Override()
    own_url = dig(install.settings, "model", "base_url")
    url = override.base_url or (None if override.provider else own_url)
    same_server = str(url).rstrip("/") == str(own_url).rstrip("/")
    same_provider = override.provider in (None, dig(install.settings, "model", "provider"))
    at_home = same_server or (same_provider and not (url and own_url))
    pin = None
    if override.model:
        is_default = at_home and override.model.lower() == (install.model or "").lower()
        pin = Pin(
            model=override.model, by="the user", is_default=is_default, paid=not is_own_server(url)
        )
    learnt = windows.of(override.model or install.model, url)
    configured = dig(install.settings, "model", "context_length") if at_home else None
    sizes = (learnt, configured) if pin and not pin.is_default else (configured, learnt)
    session = Session(
        system=SYSTEM,
        owner=install.profile,
        subject=key,
        refusals=_ONLY_IN_THE_CHAT,
        pages={READ: call_by_name(_READ_VIEW, "read_prompt", install.root, install.profile, key)},
        store=str(origin),
        default_model=install.model,
        pin=pin,
        tokens=max(route.last_prompt_tokens or 0, 0) or None,
        window=next((int(n) for n in map(str, sizes) if n.isdecimal() and int(n)), None),
        finished="expired" if route.expired else "",
        command=_command(origin, key),
    )
    with suppress(ValueError, OverflowError):
        session.updated_at = datetime.fromisoformat(route.updated_at).timestamp()
    return session


def _command(origin: Path, key: str) -> str:
    if origin.suffix == ".json":
        return shlex.join(["jq", "--arg", "key", key, ".[$key]", str(origin)])
    literal = key.replace("'", "''")
    query = f"SELECT entry_json FROM gateway_routing WHERE session_key = '{literal}'"
    return shlex.join(["sqlite3", "-readonly", str(origin), query])
