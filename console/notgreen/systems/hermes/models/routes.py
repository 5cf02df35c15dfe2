"""Where the config sends each model's requests."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import Install
from notgreen.toolkit.models.endpoints import Endpoint, positive
from notgreen.toolkit.models.routes import Route
from notgreen.toolkit.sessions.conversations import is_own_server

_LEAST_WINDOW = 64_000
"""Hermes needs this much from any model that it talks to, whatever the config says."""
_SELF_HOSTED = ("", "auto", "custom", "ollama", "vllm", "llamacpp", "llama.cpp", "lmstudio")


class Routes:
    def __init__(self, scope: Scope, install: Install) -> None:
        self._install = install
        self._variables = scope.env | read_dotenv(install.home / ".env")
        section = install.settings.get("model")
        self._default: dict[str, Any] = section if isinstance(section, dict) else {}
        self._home = self._endpoint(self._default)

    def to(self, name: str, where: dict[str, Any]) -> Route:
        """`where` may name a provider and an address; without them it is the default's."""
        endpoint = self._endpoint(where) if where.get("provider") or where.get("base_url") else None
        same_provider = where.get("provider") in (None, self._default.get("provider"))
        if endpoint and self._home:
            at_home = endpoint.address == self._home.address
        else:
            at_home = same_provider and not endpoint
        provider = str(where.get("provider") or self._default.get("provider") or "").strip().lower()
        if provider in ("", "auto"):
            provider = "custom" if endpoint or self._home else "auto"
        route = Route(
            subject=name, name=name, provider=provider, endpoint=self._home, window=_LEAST_WINDOW
        )
        if not at_home:
            place = endpoint.address.partition("//")[2] if endpoint else where.get("provider")
            return replace(route, key=f"{name}@{place}", endpoint=endpoint)
        if name != self._install.model:
            return route
        sizes = (positive(self._default.get(key)) for key in ("context_length", "ollama_num_ctx"))
        window = max(next(filter(None, sizes), 0), _LEAST_WINDOW)
        return replace(route, window=window, max_tokens=positive(self._default.get("max_tokens")))

    def fallbacks(self) -> Iterator[Route]:
        for key in ("fallback_providers", "fallback_model"):
            written = self._install.settings.get(key)
            for entry in written if isinstance(written, list) else [written]:
                if isinstance(entry, dict) and entry.get("provider") and entry.get("model"):
                    yield self.to(str(entry["model"]), entry)

    def side_tasks(self) -> Iterator[tuple[str, Route]]:
        """Those that are given a model or a server of their own."""
        auxiliary = self._install.settings.get("auxiliary")
        tasks = dict(auxiliary) if isinstance(auxiliary, dict) else {}
        for task, chosen in (
            tasks | {"delegation": self._install.settings.get("delegation")}
        ).items():
            if not isinstance(chosen, dict) or chosen.get("enabled") is False:
                continue
            name = chosen.get("model") or (chosen.get("base_url") and self._install.model)
            if task == "compression" and dig(self._install.settings, task, "enabled") is False:
                continue
            if name:
                inherits = chosen.get("provider") in ("", "auto", "main")
                route = self.to(str(name), chosen | ({"provider": None} if inherits else {}))
                window = route.window if task in ("compression", "delegation") else None
                yield str(task), replace(route, window=window, tools=task == "delegation")

    def _endpoint(self, where: dict[str, Any]) -> Endpoint | None:
        provider = str(where.get("provider") or "").strip().lower()
        named = self._named(provider)
        url = named.get("base_url") or named.get("api") or named.get("url") or where.get("base_url")
        if not isinstance(url, str) or not url.strip() or "${" in url:
            return None
        # A cloud provider may have kept the address of the local server that was used before it.
        if not named and provider not in _SELF_HOSTED and is_own_server(url):
            return None
        return Endpoint(url, self._key(named) or self._key(where))

    def _named(self, provider: str) -> dict[str, Any]:
        settings, wanted = self._install.settings, provider.removeprefix("custom:")
        mapped, listed = settings.get("providers"), settings.get("custom_providers")
        entries = [
            *(mapped.items() if isinstance(mapped, dict) else ()),
            *(("", entry) for entry in (listed if isinstance(listed, list) else ())),
        ]
        for key, entry in entries:
            names = (
                str(name).lower().replace(" ", "-") for name in (key, dig(entry, "name")) if name
            )
            if isinstance(entry, dict) and wanted.replace(" ", "-") in names:
                return entry
        return {}

    def _key(self, entry: dict[str, Any]) -> str:
        key = str(entry.get("api_key") or "").strip()
        if key and not key.startswith("${"):
            return key
        return self._variables.get(key[2:-1] or str(entry.get("key_env")), "")
