"""Where the config sends each `provider/model`."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.readings.scope import Scope
from notgreen.systems.openclaw.agents import resolve_model
from notgreen.systems.openclaw.index.settings import Search, is_current
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.sessions.models import declared_model
from notgreen.toolkit.models.endpoints import Endpoint, positive
from notgreen.toolkit.models.routes import Route

_OPENAI_STYLE = (None, "openai-completions", "openai-responses", "ollama")
_LOADING_OPTIONS = ("num_ctx", "num_batch", "num_gpu", "main_gpu", "use_mmap", "num_thread")
_VARIABLE_NAME = re.compile(r"[A-Z][A-Z0-9_]*_(KEY|TOKEN)")


class Providers:
    def __init__(self, scope: Scope, install: Install) -> None:
        self._install = install
        providers = dig(install.settings, "models", "providers")
        self._providers: dict[str, Any] = providers if isinstance(providers, dict) else {}
        self._spellings = {name.lower(): name for name in self._providers}
        self._variables = read_dotenv(install.state_dir / ".env") | scope.env

    def declared(self) -> Iterator[Route]:
        for provider, details in self._providers.items():
            listed = dig(details, "models")
            for model in listed if isinstance(listed, list) else ():
                if name := dig(model, "id"):
                    yield self.route(f"{provider}/{name}")

    def route(self, written: str) -> Route:
        reference = resolve_model(self._install.settings, written)
        provider, slash, name = reference.partition("/")
        if not slash:
            return Route(subject=reference, name=reference)
        provider = self._spellings.get(provider.lower(), provider)
        reference, details = f"{provider}/{name}", self._providers.get(provider)
        model = declared_model(self._install, reference)
        url = dig(model, "baseUrl") or dig(details, "baseUrl")
        api = dig(model, "api") or dig(details, "api")
        return Route(
            subject=reference,
            name=name,
            provider=provider.lower(),
            endpoint=self._endpoint(url, details) if isinstance(url, str) and url else None,
            window=positive(dig(model, "contextTokens")) or positive(dig(model, "contextWindow")),
            max_tokens=positive(dig(model, "maxTokens")),
            tools=dig(model, "compat", "supportsTools") is not False,
            openai_style=api in _OPENAI_STYLE,
            ollama_options=self._loading(reference, details, model) if api == "ollama" else (),
        )

    def embedder(self, search: Search) -> Route:
        route = self.route(f"{search.provider or 'auto'}/{search.model}")
        endpoint, url = route.endpoint, search.remote.get("baseUrl")
        if isinstance(url, str) and url:
            details = {"apiKey": endpoint and endpoint.key} | search.remote
            endpoint = self._endpoint(url, details)
        return replace(route, endpoint=endpoint, window=None, tools=False, embeds=True)

    def _loading(self, reference: str, provider: Any, model: Any) -> tuple[tuple[str, int], ...]:
        """What it tells Ollama with each request. Older releases do not send `contextTokens`."""
        shared = dig(self._install.settings, "agents", "defaults", "models", reference)
        size = positive(dig(model, "contextTokens")) if is_current(self._install) else None
        options = {"num_ctx": size} if size else {}
        for section in (provider, shared, model):
            for name in _LOADING_OPTIONS:
                value = dig(section, "params", name)
                if isinstance(value, int) and (value > 0 or name != "num_ctx"):
                    options[name] = value
        return tuple(options.items())

    def _endpoint(self, url: str, details: Any) -> Endpoint | None:
        if "${" in url:  # a variable that only the gateway's own environment has
            return None
        written = dig(details, "headers")
        headers = (
            (str(name), self._secret(value))
            for name, value in (written.items() if isinstance(written, dict) else ())
        )
        key = self._secret(dig(details, "apiKey"))
        return Endpoint(url, key, tuple((name, value) for name, value in headers if value))

    def _secret(self, written: object) -> str:
        """Empty for one that is kept where we do not look, such as a vault."""
        if dig(written, "source") == "env":
            return self._variables.get(str(dig(written, "id")), "")
        if not isinstance(written, str) or "${" in written:
            return ""
        return self._variables.get(written, "") if _VARIABLE_NAME.fullmatch(written) else written
