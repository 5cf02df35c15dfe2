"""The context windows that Hermes has found out from servers."""

from contextlib import suppress

from notgreen.access import files
from notgreen.access.shapes import dig
from notgreen.model.errors import Unreadable
from notgreen.systems.hermes.install import Install

_MAX_BYTES = 1_000_000


class LearntWindows:
    def __init__(self, install: Install) -> None:
        self._known: object = None
        with suppress(Unreadable):
            if text := files.read_text(install.home / "context_length_cache.yaml", _MAX_BYTES):
                import yaml

                with suppress(yaml.YAMLError, RecursionError, ValueError):
                    self._known = dig(yaml.safe_load(text), "context_lengths")

    def of(self, model: str | None, url: object) -> object:
        return dig(self._known, f"{model}@{str(url or '').rstrip('/')}")
