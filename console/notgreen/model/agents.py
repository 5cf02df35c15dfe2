"""One line for each agent: is it answering? Field names are the JSON contract."""

from datetime import datetime

from msgspec import Struct

from notgreen.model.pane_spec import Verdict, states

AGENT_STATES = states(
    fail={
        "not-answering": "A message sent to it now would get no answer, or the last one got none.",
        "partly-answering": "It answers some chats or channels, and not others.",
    },
    note={"unproven": "Nothing shows whether it would answer now."},
    idle={
        "stopped": "Its gateway is not running, and nothing needs it.",
        "starting": "Its gateway has just started.",
        "idle": "It has no channel, and nobody has written to it lately.",
    },
    ok={
        "answering": "It answered the last message, and nothing stands in the way of the next.",
        "listening": "Its channels are listening, and nobody has written to it lately.",
    },
)


class Channel(Struct, frozen=True):
    name: str
    state: str
    verdict: Verdict


class Agent(Struct, kw_only=True):
    id: str
    name: str
    system: str
    runs_on: str
    """The runtime's name, as people write it."""
    place: str = ""
    host: str = ""
    state: str
    verdict: Verdict
    really: str
    """Why it is in that state. A kiosk shows it: no chat text."""
    cause: str | None = None
    """The id of the finding to look at first."""
    model: str | None = None
    channels: list[Channel] = []
    last_reply: datetime | None = None
    tokens: int | None = None
    """In the last 24 hours, as is `cost`."""
    cost: float | None = None
    pages: list[str] = []
    """The kinds of page of stored text that can be opened from it."""
