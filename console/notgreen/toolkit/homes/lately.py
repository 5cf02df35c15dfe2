"""Keeps a find for a while after its trace has gone, which is when it matters most."""

import time
from collections.abc import Mapping
from typing import TypeVar

from notgreen.access.remembered import Remembered
from notgreen.readings.scope import Scope

T = TypeVar("T")

_DAY = 86400
_DAYS_KEPT = 7


def seen_lately(scope: Scope, name: str, kind: type[T], now: Mapping[str, T]) -> dict[str, T]:
    """What is seen now, and then what was seen in the last week."""
    memory = Remembered(scope, "homes", name, dict[str, tuple[int, kind]])  # type: ignore[valid-type]
    today, before = int(time.time() // _DAY), memory.recall() or {}
    kept = {key: (today, found) for key, found in now.items()}
    kept |= {k: v for k, v in before.items() if k not in now and today - v[0] <= _DAYS_KEPT}
    if kept != before:
        memory.keep(kept)
    return {key: found for key, (_, found) in kept.items()}
