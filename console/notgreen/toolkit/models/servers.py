"""Asks a model server what it serves, by the requests alone that load and wake nothing."""

from collections.abc import Sequence
from typing import Any

from notgreen.access import http
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.models import Listing, Served, Status
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.toolkit.models.endpoints import REFUSED_KEY, Endpoint, body_of, named, positive
from notgreen.toolkit.models.ollama import ollama_models

MOST_REQUESTS = 5
"""And one more for each model in use."""
_ROUTER_STATES: dict[str, Status] = {
    "loaded": "loaded",
    "loading": "loading",
    "sleeping": "sleeping",
    "unloaded": "unloaded",
}


def read_listing(
    scope: Scope, system: str, owner: str, endpoint: Endpoint, in_use: Sequence[str] = ()
) -> Outcome:
    listing = list_models(scope, system, owner, endpoint, in_use)
    detail = listing.detail or listing.kind
    return Outcome(readings=[listing], examined=len(listing.models), detail=detail)


def list_models(
    scope: Scope, system: str, owner: str, endpoint: Endpoint, in_use: Sequence[str]
) -> Listing:
    url = f"{endpoint.api}/models"
    listing = Listing(system=system, owner=owner, subject=endpoint.address, url=url)
    try:
        _Survey(scope, endpoint, in_use, listing).run()
    except Unreadable as error:
        listing.trouble = "silent" if isinstance(error, http.NoAnswer) else "unknown"
        listing.detail = str(error).removeprefix(f"{url}: ")
    return listing


class _Survey:
    """On llama.cpp, /slots and /metrics wake a sleeper, and /props?model= loads a model."""

    def __init__(
        self, scope: Scope, endpoint: Endpoint, in_use: Sequence[str], listing: Listing
    ) -> None:
        self._scope, self._endpoint, self._in_use, self._listing = scope, endpoint, in_use, listing
        self._timeout = scope.config.models.timeout

    def run(self) -> None:
        listing = self._listing
        reply = self._endpoint.ask(listing.url, self._timeout)
        body = body_of(reply)
        entries = named(dig(body, "data"), "id") if reply.status == 200 else []
        owners = {str(entry.get("owned_by")) for entry in entries}
        if reply.status in REFUSED_KEY:
            self._refused()
        elif reply.status == 503 and "loading" in str(dig(body, "error", "message")).lower():
            listing.trouble, listing.detail = "loading", "still loading its model"
        elif reply.status >= 500:
            listing.trouble, listing.detail = "broken", f"HTTP {reply.status}"
        elif "llamacpp" in owners or reply.headers.get("server") == "llama.cpp":
            self._llama_cpp(entries)
        elif "vllm" in owners:
            self._vllm(entries)
        elif not (self._ollama() or self._lm_studio()):
            listing.models = [Served(name=entry["id"]) for entry in entries]
            if not entries and (reply.status != 200 or dig(body, "data") != []):
                listing.trouble = "unknown"
                listing.detail = f"HTTP {reply.status}, with no list of models"

    def _get(self, path: str) -> tuple[int, Any]:
        return self._endpoint.detail(path, self._timeout)

    def _refused(self) -> None:
        if self._endpoint.key:
            self._listing.trouble, self._listing.detail = "broken", "it refuses the API key"
        else:
            self._listing.trouble = "locked"
            self._listing.detail = "it wants an API key, and the config holds none"

    def _llama_cpp(self, entries: list[dict[str, Any]]) -> None:
        status, props = self._get("/props")
        if status in REFUSED_KEY and self._endpoint.key:  # the list itself needs no key
            self._refused()
        router = dig(props, "role") == "router" or any("status" in entry for entry in entries)
        self._listing.kind = "llama.cpp router" if router else "llama.cpp"
        if not entries and not router:
            self._listing.trouble, self._listing.detail = "unknown", "it has no list of models"
        for entry in entries:
            aliases = entry.get("aliases")
            served = Served(
                name=entry["id"],
                aliases=[str(alias) for alias in aliases] if isinstance(aliases, list) else [],
                window=positive(dig(entry, "meta", "n_ctx")),
            )
            if not router:
                served.weights = str(dig(props, "model_path") or "")
                slot = positive(dig(props, "default_generation_settings", "n_ctx"))
                served.window = slot or served.window
                served.status = "sleeping" if dig(props, "is_sleeping") else "loaded"
            elif dig(entry, "status", "failed"):
                served.status = "failed"
            else:
                served.status = _ROUTER_STATES.get(str(dig(entry, "status", "value")), "listed")
            self._listing.models.append(served)

    def _vllm(self, entries: list[dict[str, Any]]) -> None:
        self._listing.kind = "vLLM"
        self._listing.models = [
            Served(
                name=entry["id"],
                weights=str(entry.get("root") or ""),
                window=positive(entry.get("max_model_len")),
                status="loaded",
            )
            for entry in entries
        ]
        if self._get("/health")[0] == 503:
            self._listing.trouble, self._listing.detail = "broken", "its engine is dead"

    def _ollama(self) -> bool:
        models = ollama_models(self._scope, self._endpoint, self._in_use)
        if models is not None:
            self._listing.kind, self._listing.models = "Ollama", models
        return models is not None

    def _lm_studio(self) -> bool:
        models = self._listing.models
        for entry in named(dig(self._get("/api/v1/models")[1], "models"), "key"):
            instances = named(entry.get("loaded_instances"), "id")
            windows = (positive(dig(each, "config", "context_length")) for each in instances)
            served = Served(name=entry["key"], aliases=[each["id"] for each in instances])
            served.window = min(filter(None, windows), default=None)
            variants = entry.get("variants")
            served.variants = list(map(str, variants)) if isinstance(variants, list) else []
            served.status = "loaded" if instances else "unloaded"
            models.append(served)
        if not models:
            models += [
                Served(name=each["id"], status="loaded" if state == "loaded" else "unloaded")
                for each in named(dig(self._get("/api/v0/models")[1], "data"), "id")
                if (state := each.get("state"))
            ]
        if models:
            self._listing.kind = "LM Studio"
        return bool(models)
