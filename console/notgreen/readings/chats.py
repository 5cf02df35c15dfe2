"""Channel accounts, conversations with people, and the queues between the two."""

from typing import Literal

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading

Gateway = Literal["up", "starting", "down", "unseen"]
"""It is "unseen" in saved files, and where it runs out of our sight."""
FaultKind = Literal["refused", "conflict", "retrying", "stalled", "not-running"]
Stage = Literal[
    "queued", "working", "failed", "empty", "stopped", "silent", "sending", "unsent", "answered",
    "unrecorded",
]  # fmt: skip
"""How far the last message got. A "queued" one has not been handed to the agent, and a "stopped"
one was cut short by the person who wrote it."""


class Fault(Struct, kw_only=True):
    """What keeps a channel from listening."""

    kind: FaultKind
    since: float
    error: str = ""
    times: int = 1
    gave_up: bool = False
    seen_at: float | None = None
    """Where only the log tells of it, its last line. It is known to have lasted that long."""
    calm_at: float = 0.0
    """No runtime logs a recovery, so it counts as over if the log has said no more by then."""


class Channel(Reading, kw_only=True):
    """One account on one chat service."""

    pane: Pane = "chats"
    channel: str
    account: str = ""
    agents: list[str]
    gateway_id: str
    gateway: Gateway = "unseen"
    says: str = ""
    off: str = ""
    """Why it is not meant to listen, if so."""
    fault: Fault | None = None
    connected: bool = False
    """The running gateway vouches for it."""
    heard_at: float | None = None
    """The last answer from the service, where a healthy transport gets them without a break."""
    asked_at: float | None = None
    """When `heard_at` was learnt. Silence is measured up to then, and not up to now."""
    doubt: str = ""
    """Why nothing shows whether it listens, as a clause."""
    token_at: str = ""
    """Where its token or login is set."""
    says_from: str = ""
    really_from: str = ""
    log: list[str] = []
    command: str = ""


class Turn(Struct, kw_only=True):
    """The way of one message. It holds none of its words."""

    stage: Stage
    received: float
    fetched: float | None = None
    handed_over: float | None = None
    model_called: float | None = None
    written: float | None = None
    sent: float | None = None
    last_sign: float = 0.0
    """The latest sign of work on it, or when it ended."""
    model: str = ""
    error: str = ""


class Conversation(Reading, kw_only=True):
    """`subject` is the session key, and `owner` the agent."""

    pane: Pane = "chats"
    channel: str = ""
    account: str = ""
    address: str = ""
    """The chat, as the queues name it."""
    gateway_id: str
    says: str = ""
    turn: Turn
    failed_turns: int = 0
    """In a row, up to the last."""
    replies: list[float] = []
    """When its latest answers were written, oldest first."""
    models: list[str] = []
    """Those that its next turn would try."""
    lost_ids: list[str] = []
    """The queue's entries that the chat itself claims."""
    lost_at: float | None = None
    """When it last lost a reply, where that is on record."""
    store: str = ""
    command: str = ""


class Stranger(Reading, kw_only=True):
    """Someone who waits to be paired. The code is a secret, and is never read."""

    pane: Pane = "chats"
    channel: str
    asked_at: float
    command: str


class Incoming(Struct, kw_only=True):
    """The latest message that was fetched from one chat."""

    channel: str
    account: str
    address: str
    fetched: float
    handed_over: float | None = None
    gave_up: bool = False
    error: str = ""


class Outgoing(Struct, kw_only=True):
    """A reply that has not been sent. A runtime may have erased whom it was for."""

    id: str
    at: float
    gave_up: bool
    channel: str = ""
    account: str = ""
    address: str = ""
    session: str = ""
    error: str = ""


class Queues(Reading, kw_only=True):
    """What an install holds for all its agents. Entries that fit no conversation get rows."""

    pane: Pane = "chats"
    gateway_id: str
    incoming: list[Incoming] = []
    outgoing: list[Outgoing] = []
    store: str = ""
