"""An agent's auth profiles and how each has fared, wherever its release keeps them."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from notgreen.access import files, tracking
from notgreen.access.shapes import dig, shaped
from notgreen.access.sqlite import database
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.entries import Stored

_SHARED = "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.{}'"


class Usage(Stored):
    disabled_until: float | None = None
    disabled_reason: str | None = None
    cooldown_until: float | None = None
    cooldown_reason: str | None = None
    cooldown_model: str | None = None
    last_failure_at: float | None = None


class Profile(Stored):
    type: str = ""
    provider: str = ""
    expires: Any = None
    access: Any = None
    refresh: Any = None
    token: Any = None
    key: Any = None


class AuthStore(Struct, kw_only=True):
    profiles: dict[str, Profile] = {}
    origins: dict[str, str] = {}
    usage: dict[str, Usage] = {}
    order: dict[str, list[str]] = {}
    """By provider, the only profiles that may be used."""

    def __or__(self, own: "AuthStore") -> "AuthStore":
        return AuthStore(
            profiles=self.profiles | own.profiles,
            origins=self.origins | own.origins,
            usage=self.usage | own.usage,
            order=self.order | own.order,
        )


def shared_store(install: Install) -> AuthStore:
    path = install.database
    parts = (_stored(path, "config_machine_state", _SHARED.format(n)) for n in ("store", "state"))
    return _store(path, *parts)


def own_store(agent: Agent, shared: AuthStore) -> AuthStore:
    """Releases before the agent's database keep it in files, which an upgrade may leave behind."""
    path = agent.database
    stored = _stored(path, "auth_profile_store", "SELECT store_json FROM auth_profile_store")
    state = _stored(path, "auth_profile_state", "SELECT state_json FROM auth_profile_state")
    state = state or files.read_json(path.with_name("auth-state.json"))
    if stored is None and not shared.profiles:
        path = path.with_name("auth-profiles.json")
        stored = files.read_json(path)
    return _store(path, stored, state or stored)


def _stored(path: Path, table: str, query: str) -> Any:
    if not files.exists(path):
        return None
    with database(path) as db:
        text = db.value(query) if table in db.tables() else None
    return files.parse_json(text, f"{path}: {table}") if text else None


def _store(path: Path, stored: Any, state: Any) -> AuthStore:
    profiles = shaped(dig(stored, "profiles") or {}, dict[str, Profile], f"{path}: auth profiles")
    for each in profiles.values():
        secrets = each.access, each.refresh, each.token, each.key
        tracking.hide(secret for secret in secrets if isinstance(secret, str))
    return AuthStore(
        profiles=profiles,
        origins=dict.fromkeys(profiles, str(path)),
        usage=shaped(dig(state, "usageStats") or {}, dict[str, Usage], f"{path}: usageStats"),
        order=shaped(dig(state, "order") or {}, dict[str, list[str]], f"{path}: auth order"),
    )
