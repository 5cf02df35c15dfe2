"""The cap on a Hermes context file, which grows with the model's window."""

from typing import Any

from msgspec import Struct

from notgreen.access.shapes import dig
from notgreen.systems.hermes.install import Install
from notgreen.systems.hermes.windows import LearntWindows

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
    model = install.settings.get("model")
    learnt = LearntWindows(install).of(install.model, dig(model, "base_url"))
    window: Any = dig(model, "context_length") or learnt
    if not str(window).isdecimal():
        return ContextCap(LEAST_CHARS, "the lowest that any model gets", known=False)
    chars = max(LEAST_CHARS, min(int(int(window) * 4 * 0.06), MOST_CHARS))
    return ContextCap(chars, f"the one for a model with a window of {int(window):,} tokens")
