"""A user of this box."""

from pathlib import Path

from msgspec import Struct


class Account(Struct, frozen=True):
    name: str
    uid: int
    gid: int
    home: Path
    scratch: Path | None = None
    """Holds this user's locks, instead of /tmp."""
