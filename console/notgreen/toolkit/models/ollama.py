"""Ollama's own API. Its lists and /api/show load nothing."""

import re
import time
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from notgreen.access.remembered import Remembered
from notgreen.access.shapes import dig
from notgreen.readings.models import Served, ollama_name
from notgreen.readings.scope import Scope
from notgreen.toolkit.jobs.schedules import parse_time
from notgreen.toolkit.models.endpoints import Endpoint, named, positive

_NUM_CTX = re.compile(r"^num_ctx\s+(\d+)", re.MULTILINE)
_DAY = 86400
_WINDOW_KEPT_DAYS = 7


class _Known(Struct, kw_only=True):
    """Of one digest. A model that is changed gets another."""

    shown: bool = False
    capabilities: list[str] = []
    trained_window: int | None = None
    modelfile_window: int | None = None
    loaded_window: int | None = None
    loaded_on_day: int = 0


def ollama_models(scope: Scope, endpoint: Endpoint, in_use: Sequence[str]) -> list[Served] | None:
    """None if the server is not Ollama."""
    timeout, now = scope.config.models.timeout, time.time()
    on_disk = dig(endpoint.detail("/api/tags", timeout)[1], "models")
    if not isinstance(on_disk, list):
        return None
    running = named(dig(endpoint.detail("/api/ps", timeout)[1], "models"), "name")
    in_memory = {_digest(entry): entry for entry in running}  # copies share one runner
    kept = Remembered(scope, "models", f"ollama {endpoint.address}", dict[str, _Known])
    earlier, wanted = kept.recall() or {}, set(map(ollama_name, in_use))
    models, known = [], {}
    for entry in named(on_disk, "name"):
        name, digest = entry["name"], _digest(entry)
        facts = known[digest] = earlier.setdefault(digest, _Known())
        # For a cloud model, Ollama would pass the question on to another host.
        if ollama_name(name) in wanted and not facts.shown and not entry.get("remote_host"):
            _learn(facts, endpoint.detail("/api/show", timeout, {"model": name})[1])
        models.append(_served(name, facts, in_memory.get(digest), now))
    kept.keep(known)
    return models


def chat_request(name: str, served: Served | None, options: dict[str, Any]) -> dict[str, Any]:
    """Other options than it was loaded with would load it again, and end its keep-alive."""
    request: dict[str, Any] = {"model": name, "stream": False, "options": dict(options)}
    if served and served.status == "loaded" and served.window:
        # Ollama compares the size that was asked for, though it loads no more than the trained one.
        capped = served.window == served.trained_window
        request["options"]["num_ctx"] = max(served.window, options.get("num_ctx", 0) * capped)
    return request | ({"keep_alive": -1} if served and served.kept_loaded else {})


def _digest(entry: dict[str, Any]) -> str:
    return str(entry.get("digest") or entry["name"])


def _learn(facts: _Known, shown: Any) -> None:
    if not isinstance(shown, dict) or "error" in shown:
        return
    capabilities, about = shown.get("capabilities"), shown.get("model_info")
    written = _NUM_CTX.search(str(shown.get("parameters")))
    facts.shown = True
    facts.capabilities = list(map(str, capabilities)) if isinstance(capabilities, list) else []
    facts.modelfile_window = positive(written[1]) if written else None
    family = dig(about, "general.architecture")
    facts.trained_window = positive(dig(about, f"{family}.context_length"))


def _served(name: str, facts: _Known, loaded: dict[str, Any] | None, now: float) -> Served:
    served = Served(
        name=name,
        status="unloaded",
        capabilities=facts.capabilities,
        trained_window=facts.trained_window,
        window=facts.modelfile_window,
    )
    today = int(now // _DAY)
    if loaded:
        served.status, served.window = "loaded", positive(loaded.get("context_length"))
        in_vram, size = positive(loaded.get("size_vram")), positive(loaded.get("size"))
        served.partly_on_cpu = bool(in_vram and size and in_vram < size)
        served.kept_loaded = (parse_time(loaded.get("expires_at")) or 0) > now + 365 * _DAY
        facts.loaded_window, facts.loaded_on_day = served.window, today
    elif not served.window and today - facts.loaded_on_day <= _WINDOW_KEPT_DAYS:
        # The server's default depends on its memory and its environment, and no request tells it.
        served.window, served.window_is_past = facts.loaded_window, bool(facts.loaded_window)
    return served
