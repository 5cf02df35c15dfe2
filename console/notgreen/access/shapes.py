"""Checks that parsed data has the shape that its format promises."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from notgreen.model.errors import Unreadable

T = TypeVar("T")


def shaped(value: object, kind: type[T], origin: str) -> T:
    """`value` as a struct or other type, or `Unreadable` naming the field that does not fit."""
    try:
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Unreadable(f"{origin}: unknown format: {error}") from None


def dig(value: object, *keys: str) -> Any:
    """The item under nested keys, or None where any is missing."""
    for key in keys:
        # Asking Mapping takes five times as long, and this runs for every line of a transcript.
        if not isinstance(value, dict) and (value is None or not isinstance(value, Mapping)):
            return None
        value = value.get(key)
    return value


def section(value: object, *keys: str) -> dict[str, Any]:
    """The mapping under nested keys, or an empty one where there is anything else."""
    found = dig(value, *keys)
    return {str(key): item for key, item in found.items()} if isinstance(found, Mapping) else {}
