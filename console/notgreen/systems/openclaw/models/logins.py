"""Which of an agent's auth profiles have ended, or will."""

from collections.abc import Sequence

from notgreen.access.shapes import dig
from notgreen.readings.model_turns import Login
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.models.auth_store import AuthStore, Usage
from notgreen.systems.openclaw.models.cooldowns import refusal_in
from notgreen.systems.openclaw.program import shown
from notgreen.toolkit.logs import Entry
from notgreen.toolkit.spend.events import amount

REFRESH_FAILED = "OAuth token refresh failed for"
_FENCE = "openclaw-oauth-refresh-fence:"


def logins_by_provider(
    install: Install, store: AuthStore, log: Sequence[Entry]
) -> dict[str, list[Login]]:
    found: dict[str, list[Login]] = {}
    for name, profile in store.profiles.items():
        provider = (profile.provider or name.partition(":")[0]).lower()
        allowed = store.order.get(provider) or dig(install.settings, "auth", "order", provider)
        if isinstance(allowed, list) and name not in allowed:
            continue
        how = "login" if profile.type == "oauth" else "paste-token"
        renew = shown(install, "models", "auth", how, "--provider", provider)
        login = Login(name=name, origin=store.origins[name], renew=renew)
        expires = amount(profile.expires) / 1000
        if profile.type == "token" or (profile.access and not profile.refresh):
            login.ends_at = expires or None
        elif profile.type == "oauth":
            failures = _failures(provider, store.usage.get(name), log)
            login.ends_at = max((at for at in failures if at > expires), default=None)
            # While a refresh is under way, the marker stands there without `failed`.
            marked = str(profile.refresh).startswith(_FENCE)
            login.refresh_failed = ":failed:" in profile.refresh if marked else bool(login.ends_at)
            login.ends_at = login.ends_at if login.refresh_failed else None
        found.setdefault(provider, []).append(login)
    return found


def _failures(provider: str, usage: Usage | None, log: Sequence[Entry]) -> list[float]:
    """Older releases leave the profile as it was. A later refresh moves `expires` past these."""
    times = [entry.at for entry in log if f"{REFRESH_FAILED} {provider}" in entry.message]
    if usage and usage.last_failure_at and refusal_in(usage).startswith("auth"):
        times.append(usage.last_failure_at / 1000)
    return times
