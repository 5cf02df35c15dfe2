"""A conversation with an agent: its pin, its weight and its recent turns."""

from msgspec import Struct

from notgreen.model.panes import Pane
from notgreen.readings.base import Reading


class Turn(Struct, kw_only=True):
    """From a user's message to the last answer to it."""

    at: float
    seconds: float
    model: str
    calls: int = 1
    prompt_tokens: int | None = None
    failure: str = ""
    """Why it ended without an answer, in our words."""


class Answerer(Struct, kw_only=True):
    model: str
    calls: int
    paid: bool


class Pin(Struct, kw_only=True):
    model: str
    by: str
    """Who set it, such as "the user"."""
    is_default: bool
    stops_fallbacks: bool = False
    paid: bool = False
    given: bool = False
    """It is how a sub-agent is given its model, and ends with its task."""


class Session(Reading, kw_only=True, omit_defaults=True):
    pane: Pane = "sessions"
    store: str
    default_model: str | None
    pin: Pin | None = None
    parents_pin: str | None = None
    """The model that it inherits from a pinned parent, whose row raises the alarm."""
    tokens: int | None = None
    """The size of the last prompt; None unless the runtime vouches for it."""
    window: int | None = None
    fixed_tokens: int = 0
    """About how much of every prompt is not conversation, so that no compaction sheds it."""
    bootstrap_chars: int = 0
    updated_at: float | None = None
    finished: str = ""
    """Why it takes no further turn, if so, as words that follow "it is"."""
    resets_at: float | None = None
    """From this time on, the next message starts an empty conversation. A pin stays."""
    compactions: int = 0
    unsaved: int = 0
    """How many automatic compactions ran with no save step before them."""
    save_snippet: str = ""
    turns: list[Turn] = []
    """The latest, oldest first. Only read for notable and recent sessions."""
    first_turn: Turn | None = None
    answerers: list[Answerer] = []
    command: str = ""

    @property
    def percent(self) -> float | None:
        if self.tokens is None or not self.window:
            return None
        return 100 * self.tokens / self.window


class UnopenedStore(Reading, kw_only=True):
    """A runtime's own word that it cannot open the database that its sessions are kept in."""

    pane: Pane = "sessions"
    subject: str = "session store"
    key: str = "store"
    program: str
    agents: list[str] = []
    """Those whose sessions it holds, where the runtime names them."""
    paths: list[str]
    since: float
    error: str
    consequence: str
    """What that means for the people who write to it, as a clause."""
    stops_gateway: str = ""
    """The id of the gateway's row, if the gateway refused to start because of it."""
    log_file: str
    log: list[str]
    remedy: str
    repair_command: str
