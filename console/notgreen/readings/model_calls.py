"""A call to a model, as a runtime's transcript records it."""

from typing import Literal

from msgspec import Struct

Kind = Literal["chat", "job", "heartbeat", "other"]
Billing = Literal["metered", "subscription", "unlisted"]
"""A price table says nothing of an "unlisted" server, such as the user's own."""

COUNTS = ("count", "input", "output", "cache_read", "cache_write", "cache_write_1h")


class ModelCall(Struct, kw_only=True, array_like=True, gc=False):
    id: str = ""
    """A digest that every copy of the call shares."""
    at: float
    model: str
    """As the runtime names it. Empty where a failed call names none."""
    provider: str = ""
    session: str = ""
    kind: Kind = "chat"
    job: str = ""
    task: str = ""
    """What a side call was made for, such as a title."""
    turn: float = 0
    """When the message that it answers was written. The calls of one turn or run share it."""
    count: int = 1
    """Older calls that are alike are added up by the hour, with the time of the last."""
    input: int = 0
    """Without the cached tokens."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour, which costs more."""
    cost: float | None = None
    """Dollars, as the runtime recorded them. None is unknown."""
    list_price: bool = False
    """`cost` was not recorded, but worked out from the usual price."""
    billing: Billing | None = None
    outcome: Literal["ok", "empty", "error", "aborted"] = "ok"
    status: int | None = None
    """An error's HTTP status."""
    error: str = ""
    uses_tool: bool = False
    """The turn goes on after it."""
    sends: bool = False
    """It calls the tool that sends somebody a message."""
    silent: bool = False
    """It answered with the runtime's word for having nothing to say."""
    copied: bool = False
    """Seen only in a fork of the session that made it."""
    total_since: float = 0
    """If set, its figures come from a running total that began then, and not from the call."""

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write
