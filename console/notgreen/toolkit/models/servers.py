"""Asks a model server what it serves, by the requests alone that load and wake nothing."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from notgreen.access import http, tracking
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.readings.models import Listing, Served, Status
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope

MOST_REQUESTS = 5
REFUSED_KEY = (401, 403)
_ROUTER_STATES: dict[str, Status] = {
    "loaded": "loaded",
    "loading": "loading",
    "sleeping": "sleeping",
    "unloaded": "unloaded",
}


class Endpoint(Struct, frozen=True):
    url: str
    key: str = ""
    headers: tuple[tuple[str, str], ...] = ()

    @property
    def api(self) -> str:
        """Where the OpenAI-style routes are."""
        base = self.url.strip().rstrip("/").removesuffix("/chat/completions")
        return base if base.count("/") > 2 else f"{base}/v1"

    @property
    def root(self) -> str:
        return self.api.removesuffix("/v1")

    @property
    def address(self) -> str:
        """One spelling for each server, with no password in it."""
        plain = re.sub(r"(?<=//)[^/]*@", "", self.root).lower()
        return re.sub(r"(?<=//)(localhost|0\.0\.0\.0)(?=[:/]|$)", "127.0.0.1", plain)

    @property
    def host(self) -> str:
        with suppress(ValueError):
            return urlsplit(self.address).hostname or ""
        return ""

    def ask(self, url: str, timeout: float, body: object = None) -> http.Reply:
        tracking.hide([self.key])
        bearer = {"authorization": f"Bearer {self.key}"} if self.key else {}
        headers = bearer | {name.lower(): value for name, value in self.headers}
        return http.request(url, json=body, headers=headers, timeout=timeout)


def body_of(reply: http.Reply) -> Any:
    with suppress(Unreadable):
        return reply.json()
    return None


def positive(value: object) -> int | None:
    return int(str(value)) or None if str(value).isdecimal() else None


def read_listing(scope: Scope, system: str, owner: str, endpoint: Endpoint) -> Outcome:
    listing = list_models(scope, system, owner, endpoint)
    detail = listing.detail or listing.kind
    return Outcome(readings=[listing], examined=len(listing.models), detail=detail)


def list_models(scope: Scope, system: str, owner: str, endpoint: Endpoint) -> Listing:
    url = f"{endpoint.api}/models"
    listing = Listing(system=system, owner=owner, subject=endpoint.address, url=url)
    try:
        _Survey(endpoint, scope.config.models.timeout, listing).run()
    except Unreadable as error:
        listing.trouble = "silent" if isinstance(error, http.NoAnswer) else "unknown"
        listing.detail = str(error).removeprefix(f"{url}: ")
    return listing


class _Survey:
    """On llama.cpp, /slots and /metrics wake a sleeper, and /props?model= loads a model."""

    def __init__(self, endpoint: Endpoint, timeout: float, listing: Listing) -> None:
        self._endpoint, self._timeout, self._listing = endpoint, timeout, listing

    def run(self) -> None:
        listing = self._listing
        reply = self._endpoint.ask(listing.url, self._timeout)
        body = body_of(reply)
        entries = _named(dig(body, "data"), "id") if reply.status == 200 else []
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
        """The server has just answered, so a failure here only costs detail."""
        with suppress(Unreadable):
            reply = self._endpoint.ask(self._endpoint.root + path, self._timeout)
            return reply.status, body_of(reply)
        return 0, None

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
        on_disk = dig(self._get("/api/tags")[1], "models")
        if not isinstance(on_disk, list):
            return False
        self._listing.kind = "Ollama"
        running = _named(dig(self._get("/api/ps")[1], "models"), "name")
        in_memory = {entry["name"]: entry for entry in running}
        for entry in _named(on_disk, "name"):
            served = Served(name=entry["name"], status="unloaded")
            if loaded := in_memory.get(served.name):
                served.status, served.window = "loaded", positive(loaded.get("context_length"))
                in_vram, size = positive(loaded.get("size_vram")), positive(loaded.get("size"))
                served.partly_on_cpu = bool(in_vram and size and in_vram < size)
            self._listing.models.append(served)
        return True

    def _lm_studio(self) -> bool:
        models = self._listing.models
        for entry in _named(dig(self._get("/api/v1/models")[1], "models"), "key"):
            instances = _named(entry.get("loaded_instances"), "id")
            windows = (positive(dig(each, "config", "context_length")) for each in instances)
            served = Served(name=entry["key"], aliases=[each["id"] for each in instances])
            served.window = min(filter(None, windows), default=None)
            served.status = "loaded" if instances else "unloaded"
            models.append(served)
        if not models:
            models += [
                Served(name=each["id"], status="loaded" if state == "loaded" else "unloaded")
                for each in _named(dig(self._get("/api/v0/models")[1], "data"), "id")
                if (state := each.get("state"))
            ]
        if models:
            self._listing.kind = "LM Studio"
        return bool(models)


def _named(entries: object, key: str) -> list[dict[str, Any]]:
    listed = entries if isinstance(entries, list) else []
    return [entry for entry in listed if isinstance(dig(entry, key), str)]
