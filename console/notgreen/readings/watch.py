"""What `notgreen watch` leaves in the history store."""

from msgspec import Struct

NOTE = "watch"
UNIT = "notgreen-watch.service"
LABEL, MAC_LOG = "notgreen-watch", "Library/Logs/notgreen-watch.log"
"""Its launchd agent, and that one's log in the user's home."""
HEARTBEAT, LISTENER, TEXTFILE = "heartbeat", "metrics port", "metrics file"
"""What can fail besides a channel."""


class Failure(Struct):
    error: str
    waiting: int


class WatchStatus(Struct, kw_only=True):
    pid: int
    at: float
    every: float
    channels: int = 0
    stopped: bool = False
    failures: dict[str, Failure] = {}
    """By channel."""
