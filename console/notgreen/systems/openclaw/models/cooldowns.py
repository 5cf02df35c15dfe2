"""Providers that OpenClaw has stopped calling, after a billing, auth or rate error."""

from notgreen.readings.model_turns import ModelTurn
from notgreen.readings.models import Cooldown
from notgreen.systems.openclaw.models.auth_store import AuthStore, Usage

_INLINE = "inline-api-key:"
_NEVER_COOLED = ("openrouter", "kilocode")
_REFUSALS = ("auth", "auth_permanent", "billing")


def cooldown_of(store: AuthStore, reference: str, user: str) -> Cooldown | None:
    """It lasts until the first of the provider's profiles can be used again."""
    provider, _, model = reference.partition("/")
    until, reason = min((_end(each, model) for each in _usage(store, provider)), default=(0, ""))
    return Cooldown(user, until / 1000, reason) if until and provider not in _NEVER_COOLED else None


def last_refusal(store: AuthStore, provider: str, agent: str) -> ModelTurn | None:
    """The pause after a refused key ends within minutes, whether or not the key was replaced."""
    refusals = [
        (each.last_failure_at / 1000, reason)
        for each in _usage(store, provider)
        if each.last_failure_at and (reason := refusal_in(each))
    ]
    if not refusals:
        return None
    at, reason = max(refusals)
    error = f"OpenClaw recorded a failure of the kind {reason}"
    return ModelTurn(at=at, user=agent, failed=True, refused=True, error=error)


def refusal_in(usage: Usage) -> str:
    reasons = usage.cooldown_reason, usage.disabled_reason
    return next((reason for reason in reasons if reason and reason in _REFUSALS), "")


def _usage(store: AuthStore, provider: str) -> list[Usage]:
    return [
        each
        for profile, each in store.usage.items()
        if profile.removeprefix(_INLINE).partition(":")[0] == provider.lower()
    ]


def _end(usage: Usage, model: str) -> tuple[float, str]:
    cooled = usage.cooldown_until if usage.cooldown_model in (None, model) else None
    return max(
        (usage.disabled_until or 0, usage.disabled_reason or "errors"),
        (cooled or 0, usage.cooldown_reason or "errors"),
    )
