"""The cap on a Hermes context file, which grows with the model's window."""

from typing import Any

from msgspec import Struct

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.model.probes import Unreadable
from notgreen.systems.hermes.install import Install

LEAST_CHARS = 20_000
MOST_CHARS = 500_000


class ContextCap(Struct):
    chars: int
    origin: str
    known: bool = True


def context_cap(install: Install) -> ContextCap:
    fixed = install.settings.get("context_file_max_chars")
    if isinstance(fixed, int | float) and 1 <= fixed < 2**53:
        return ContextCap(int(fixed), "context_file_max_chars")
    window: Any = dig(install.settings, "model", "context_length") or _remembered_window(install)
    if not str(window).isdecimal():
        return ContextCap(LEAST_CHARS, "the least that any model gets", known=False)
    chars = max(LEAST_CHARS, min(int(int(window) * 4 * 0.06), MOST_CHARS))
    return ContextCap(chars, f"that of a window of {int(window):,} tokens")


def _remembered_window(install: Install) -> object:
    """Hermes notes the windows that servers tell it, by `model@url`."""
    import yaml

    try:
        cache = yaml.safe_load(files.read_text(install.home / "context_length_cache.yaml") or "")
    except (Unreadable, yaml.YAMLError, ValueError, RecursionError):
        return None
    url = str(dig(install.settings, "model", "base_url") or "").rstrip("/")
    return dig(cache, "context_lengths", f"{install.model}@{url}")
