"""What the runtimes' session readers share: turns out of messages, and who is paid to answer."""

import ipaddress
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from msgspec import Struct

from notgreen.config.sessions import Sessions
from notgreen.readings.sessions import Session, Turn

TURNS_SHOWN = 6
_MOST_NOTABLE = 60
_MOST_RECENT = 12
_PRIVATE_SUFFIXES = (".local", ".lan", ".home", ".internal", ".home.arpa", ".ts.net", ".localhost")


class Message(Struct, kw_only=True):
    """A user's message, or a model's answer."""

    at: float
    model: str | None = None
    """None for the user."""
    prompt_tokens: int | None = None
    paid: bool = False
    failure: str = ""


def turns_in(messages: Iterable[Message]) -> Iterator[Turn]:
    asked_at: float | None = None
    turn: Turn | None = None
    for message in messages:
        if message.model is None:
            if turn:
                yield turn
            asked_at, turn = message.at, None
        elif asked_at is not None:
            turn = Turn(
                at=asked_at,
                seconds=max(message.at - asked_at, 0),
                model=message.model,
                calls=turn.calls + 1 if turn else 1,
                prompt_tokens=message.prompt_tokens,
                failure=message.failure,
            )
    if turn:
        yield turn


def worth_a_closer_look(sessions: list[Session], limits: Sessions) -> list[Session]:
    """The few whose transcripts are opened, so that a pass does not grow with their size."""

    def is_notable(session: Session) -> bool:
        heavy = (session.percent or 0) >= limits.heavy_percent
        return heavy or bool(session.pin or session.unsaved)

    recent = sorted(sessions, key=lambda each: (bool(each.finished), -(each.updated_at or 0)))
    notable = [session for session in recent if is_notable(session)]
    others = [session for session in recent if not is_notable(session)]
    return notable[:_MOST_NOTABLE] + others[:_MOST_RECENT]


def is_own_server(url: object) -> bool:
    """Whether an address is on this box or a private network, where nobody sends a bill."""
    try:
        host = urlsplit(str(url or "")).hostname or ""
    except ValueError:
        return False
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(host) and ("." not in host or host.endswith(_PRIVATE_SUFFIXES))
