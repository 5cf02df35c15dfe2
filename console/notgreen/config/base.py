"""What config sections are made of."""

import json
import math
import re
from typing import Annotated, Self

from msgspec import Meta, Struct

Positive = Annotated[int, Meta(gt=0)]
Percent = Annotated[float, Meta(gt=0, le=100)]
Name = Annotated[str, Meta(min_length=1)]

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


class Section(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """A table of the config file. Raise ValueError in `__post_init__` to refuse a combination."""


class Seconds(float):
    """A length of time, written as a number of seconds or as "500ms", "90s", "6h", "1d"."""

    @classmethod
    def parse(cls, written: object) -> Self:
        seconds = math.nan
        if isinstance(written, int | float) and not isinstance(written, bool):
            seconds = written
        elif match := re.fullmatch(r"(\d+(?:\.\d+)?) ?(ms|[smhdw])?", str(written).strip()):
            seconds = float(match[1]) * _UNITS[match[2] or "s"]
        if not 0 <= seconds < 100 * 365 * 86400:
            raise ValueError(f'Expected a time such as "90s", "6h" or "1d", got {written!r}')
        return cls(seconds)


def quoted(text: str) -> str:
    """As a TOML string."""
    return json.dumps(text, ensure_ascii=False)
