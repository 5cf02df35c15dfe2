"""The logins in `auth.json`. A profile that has none for a provider uses the default profile's."""

import shlex
from pathlib import Path
from typing import Any

from notgreen.access import files, tracking
from notgreen.access.shapes import dig, shaped
from notgreen.readings.model_turns import Login
from notgreen.systems.hermes.install import Install
from notgreen.text.redaction import secrets_in
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.spend.events import amount

_NO_MODELS = ("spotify",)


def logins_by_provider(install: Install) -> dict[str, list[Login]]:
    found: dict[str, list[Login]] = {}
    for home in dict.fromkeys((install.root, install.home)):
        profile = "default" if home == install.root else install.profile
        found |= _logins_in(home / "auth.json", profile)
    return found


def _logins_in(path: Path, profile: str) -> dict[str, list[Login]]:
    stored = files.read_json(path)
    tracking.hide(secrets_in(stored))
    states = shaped(dig(stored, "providers") or {}, dict[str, Any], str(path))
    pools = shaped(dig(stored, "credential_pool") or {}, dict[str, list[Any]], str(path))
    found: dict[str, list[Login]] = {}
    for provider in dict.fromkeys([*states, *pools]):
        chosen = [] if profile == "default" else ["-p", profile]
        renew = shlex.join(["hermes", *chosen, "auth", "add", provider])
        endings = [_of_pool_entry(entry) for entry in pools.get(provider, ())]
        endings = endings or ([_of_state(states[provider])] if provider in states else [])
        if endings and provider not in _NO_MODELS:
            # They are tried in turn, so the provider is one login that lasts as long as the best.
            logins = (
                Login(name=provider, origin=str(path), renew=renew, ends_at=at, refresh_failed=dead)
                for at, dead in endings
            )
            found[provider] = [max(logins, key=_worth)]
    if active := found.get(str(dig(stored, "active_provider"))):
        found["auto"] = active
    return found


def _worth(login: Login) -> tuple[bool, float]:
    return not login.refresh_failed, login.lasts_until


def _of_pool_entry(entry: Any) -> tuple[float | None, bool]:
    if dig(entry, "last_status") == "dead":
        return amount(dig(entry, "last_status_at")) or None, True
    if dig(entry, "auth_type") == "oauth" and not dig(entry, "refresh_token"):
        in_ms = amount(dig(entry, "expires_at_ms")) / 1000
        return in_ms or parse_time(dig(entry, "expires_at")), False
    return None, False


def _of_state(state: Any) -> tuple[float | None, bool]:
    """The note of a failed refresh stays after a new login."""
    if not dig(state, "last_auth_error", "relogin_required"):
        return None, False
    failed_at = parse_time(dig(state, "last_auth_error", "at"))
    renewed = (parse_time(dig(state, key)) or 0 for key in ("last_refresh", "obtained_at"))
    has_token = dig(state, "access_token") or dig(state, "tokens", "access_token")
    return (None, False) if has_token and max(renewed) > (failed_at or 0) else (failed_at, True)
