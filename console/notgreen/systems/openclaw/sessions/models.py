"""Which model a session runs on, and what the config says of that model."""

from collections.abc import Mapping
from typing import Any

from notgreen.access.shapes import dig
from notgreen.readings.sessions import Pin
from notgreen.systems.openclaw.agents import Agent, resolve_model
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.entries import Entry
from notgreen.toolkit.sessions.conversations import is_own_server

_LOCAL_BY_DEFAULT = ("ollama", "lmstudio", "vllm", "sglang")


def pinned_model(install: Install, agent: Agent, entry: Entry) -> str | None:
    model = (entry.model_override or "").strip()
    if not model or entry.model_override_source == "default":
        return None
    if provider := (entry.provider_override or "").strip():
        return model if model.startswith(f"{provider}/") else f"{provider}/{model}"
    model = resolve_model(install.settings, model)
    if "/" not in model and agent.model and "/" in agent.model:
        return f"{agent.model.partition('/')[0]}/{model}"
    return model


def pin_of(install: Install, agent: Agent, entry: Entry) -> Pin | None:
    model = pinned_model(install, agent, entry)
    if model is None:
        return None
    automatic = entry.model_override_source == "auto"
    return Pin(
        model=model,
        by="a failover" if automatic else "the user",
        is_default=(agent.model or "").lower() in (model.lower(), model.lower().partition("/")[2]),
        stops_fallbacks=not automatic,
        paid=is_paid(install, model),
    )


def parents_pin(
    install: Install, agent: Agent, entry: Entry, entries: Mapping[str, object]
) -> str | None:
    parent = entries.get(entry.parent_session_key or "")
    if not isinstance(parent, Entry) or entry.model_override or entry.model_override_source:
        return None
    return None if parent.model_override_source == "auto" else pinned_model(install, agent, parent)


def window_of(install: Install, agent: Agent, model: str | None) -> int | None:
    declared = declared_model(install, model or "")
    own = dig(declared, "contextTokens") or dig(declared, "contextWindow")
    if not isinstance(own, int) or own <= 0:
        return None
    cap = agent.settings.get("contextTokens")
    return min(own, cap) if isinstance(cap, int) and cap > 0 else own


def is_paid(install: Install, model: str) -> bool:
    prices = dig(declared_model(install, model), "cost")
    if dig(prices, "input") or dig(prices, "output"):
        return True
    provider = model.partition("/")[0]
    url = dig(install.settings, "models", "providers", provider, "baseUrl")
    return not is_own_server(url) if url else provider not in _LOCAL_BY_DEFAULT


def declared_model(install: Install, model: str) -> Any:
    provider, _, name = model.partition("/")
    listed = dig(install.settings, "models", "providers", provider, "models")
    models = listed if isinstance(listed, list) else []
    return next((each for each in models if dig(each, "id") in (name, model)), None)
