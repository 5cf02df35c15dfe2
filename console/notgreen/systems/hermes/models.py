"""The models that a Hermes profile, its fallbacks, its jobs and its pins use."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from notgreen.access.env_files import read_dotenv
from notgreen.access.shapes import dig
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.scope import Scope
from notgreen.systems.hermes.install import SYSTEM, Install
from notgreen.systems.hermes.jobs.store import stored_jobs
from notgreen.systems.hermes.sessions.reading import live_overrides
from notgreen.text.wording import count
from notgreen.toolkit.models.roster import Roster, Route
from notgreen.toolkit.models.endpoints import Endpoint, positive
from notgreen.toolkit.sessions.conversations import is_own_server

_LEAST_WINDOW = 64_000
"""Hermes needs this much from any model that it talks to, whatever the config says."""
_SELF_HOSTED = ("", "auto", "custom", "ollama", "vllm", "llamacpp", "llama.cpp", "lmstudio")


def probes(scope: Scope, install: Install) -> list[Probe]:
    read = call(read_models, install)
    return [Probe(name="models", panes=("models",), read=read, path=install.home)]


def read_models(scope: Scope, install: Install) -> Outcome:
    roster = Roster(scope, SYSTEM, install.profile, install.home / "config.yaml")
    routes = _Routes(scope, install)
    if install.model:
        fallbacks = [routes.to(str(each["model"]), each) for each in _fallbacks(install)]
        roster.add_chain(install.profile, routes.to(install.model, {}), fallbacks)
    with roster.consulting("models of jobs", ("jobs", "jobs")):
        for job in stored_jobs(install):
            name = job.model or install.model
            if name and job.active and not job.no_agent and (job.model or job.base_url):
                where = {"provider": job.provider, "base_url": job.base_url}
                roster.add(routes.to(name, where), f"job {job.name or job.id}")
    with roster.consulting("models of pins", ("sessions", "sessions")):
        pins = Counter(
            routes.to(pin.model, {"provider": pin.provider, "base_url": pin.base_url})
            for pin in live_overrides(install)
            if pin.model
        )
        for route, number in pins.items():
            roster.add(route, count(number, "pinned session"))
    return roster.outcome()


def _fallbacks(install: Install) -> Iterator[dict[str, Any]]:
    for key in ("fallback_providers", "fallback_model"):
        written = install.settings.get(key)
        for entry in written if isinstance(written, list) else [written]:
            if isinstance(entry, dict) and entry.get("provider") and entry.get("model"):
                yield entry


class _Routes:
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
        route = Route(subject=name, name=name, endpoint=self._home, window=_LEAST_WINDOW)
        if not at_home:
            place = endpoint.address.partition("//")[2] if endpoint else where.get("provider")
            return replace(route, key=f"{name}@{place}", endpoint=endpoint)
        if name != self._install.model:
            return route
        sizes = (positive(self._default.get(key)) for key in ("context_length", "ollama_num_ctx"))
        window = max(next(filter(None, sizes), 0), _LEAST_WINDOW)
        return replace(route, window=window, max_tokens=positive(self._default.get("max_tokens")))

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
