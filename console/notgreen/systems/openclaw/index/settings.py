"""How an agent's memory search is set up, under either of the names that the config has had."""

from typing import Any

from msgspec import Struct

from notgreen.access.shapes import dig, shaped
from notgreen.readings.index import Embedder
from notgreen.systems.openclaw.agents import Agent
from notgreen.systems.openclaw.index.store import KEYWORDS_ONLY, Identity
from notgreen.systems.openclaw.install import Install
from notgreen.systems.openclaw.settings import merged

_PLUGIN = "memory-core"
_NEW_NAME_FROM = (2026, 9, 6)


class ExtraPath(Struct):
    path: str
    pattern: str = ""


class Search(Struct, kw_only=True, rename="camel"):
    enabled: bool = True
    provider: str = ""
    model: str = ""
    fallback: str = ""
    sources: list[str] = []
    remote: dict[str, Any] = {}
    extra_paths: list[str | ExtraPath] = []

    @property
    def embedder(self) -> Embedder:
        return Embedder(self.provider, self.model)


def search_of(install: Install, agent: Agent) -> Search:
    shared = dig(install.settings, "memory", "search") or dig(
        install.settings, "agents", "defaults", "memorySearch"
    )
    own = dig(agent.entry, "memory", "search") or agent.entry.get("memorySearch")
    origin = f"{install.config_path}: {settings_key(install, agent)}"
    search = shaped(merged(shared or {}, own or {}), Search, origin)
    if dig(own, "extraPaths") is not None:  # the one key that adds to the defaults
        search.extra_paths += shaped(shared or {}, Search, origin).extra_paths
    return search


def is_current(install: Install) -> bool:
    """Whether it is of the generation that says `memory.search`, and indexes USER.md."""
    if install.version:
        return install.version >= _NEW_NAME_FROM
    settings = install.settings
    return bool(dig(settings, "memory", "search") or dig(settings, "agents", "entries"))


def settings_key(install: Install, agent: Agent) -> str:
    if is_current(install) or dig(install.settings, "memory", "search"):
        return f"agents.entries.{agent.id}.memory.search" if agent.entry else "memory.search"
    return f"memorySearch of agent {agent.id}" if agent.entry else "agents.defaults.memorySearch"


def why_off(install: Install, search: Search) -> str:
    plugins = install.settings.get("plugins")
    slot = dig(plugins, "slots", "memory")
    if not search.enabled:
        return "Memory search is switched off."
    if search.sources and "memory" not in search.sources:
        return "Only transcripts are indexed."
    if slot not in (None, _PLUGIN, "none") or dig(install.settings, "memory", "backend") == "qmd":
        return "Another backend keeps its memory, and notgreen does not read that one."
    switches = (dig(plugins, "enabled"), dig(plugins, "entries", _PLUGIN, "enabled"))
    if slot == "none" or False in switches or _PLUGIN in (dig(plugins, "deny") or ()):
        return "The memory plugin is switched off."
    return ""


def is_mismatched(install: Install, search: Search, built: Identity) -> bool:
    """Only what the config spells out is compared: defaults and local models go by other names."""
    if search.provider in ("none", "local") or built.model == KEYWORDS_ONLY:
        return False
    if built.provider == search.fallback != search.provider:
        return False
    own_provider = dig(install.settings, "models", "providers", search.provider) is not None
    if search.provider not in ("", "auto", built.provider) and not own_provider:
        return True
    return bool(search.model) and _bare(search.model) != _bare(built.model)


def _bare(model: str) -> str:
    return model.strip().rpartition("/")[2]
