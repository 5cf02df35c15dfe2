"""An agent's folder that no config of ours names, or that turns out to be used by a container."""

from pathlib import Path

from msgspec import Struct

from notgreen.readings.account import Account
from notgreen.readings.enclosure import Enclosure


class FoundHome(Struct, kw_only=True, frozen=True):
    system: str
    name: str
    """Shown beside its rows, and part of their ids."""
    home: Path
    env: dict[str, str] = {}
    """The variables that lead from that home to the folder."""
    folders: tuple[Path, ...]
    """The folder and those of its profiles, with links resolved."""
    owner: Account | None = None
    used_by: str = ""
    """What gave it away, as the subject of a sentence."""
    unit: str = ""
    """The service that starts it, if that has a row in Units."""
    enclosure: Enclosure | None = None
    standby: bool = False
    """That container runs no gateway now, so it yields to one that does."""
    already_read: bool = False
    """It is in the user's own home or in a `[[home]]`, whose ids it keeps."""
