"""What happened, for the timeline. Field names are the JSON contract."""

from datetime import datetime

from msgspec import Struct

from notgreen.model.pane_spec import Verdict


class Event(Struct, kw_only=True):
    at: datetime
    kind: str
    """began, ended, fix, restarted, edited or upgraded."""
    finding: str
    """The id of the row that it happened to."""
    pane: str
    name: str
    verdict: Verdict
    text: str
    """A kiosk shows it: no memory, chat or log text."""
    state: str = ""
    """The alarm that began or ended."""
    seconds: float | None = None
    """How long that alarm lasted, once it is over."""
    host: str = ""


class Events(Struct, kw_only=True):
    events: list[Event] = []
    """Newest first."""
    last_visit: datetime | None = None
    """When a person last had the console open, before this time."""
    missing: list[str] = []
    """Why some events may be missing, such as a history that cannot be read."""
