"""What the readers of channels and conversations share."""

import re
from collections.abc import Iterable

from notgreen.readings.chats import Fault, FaultKind, Gateway
from notgreen.readings.probes import Outcome
from notgreen.readings.scope import Scope
from notgreen.readings.units import Daemon
from notgreen.toolkit.spend.events import short_error
from notgreen.toolkit.units.daemons import again_in

PAIRING_LASTS = 3600.0
REPLIES_KEPT = 20

_REFUSAL = re.compile(
    r"(?i)unauthori[sz]ed|\b401\b|\b4004\b|invalid[_ ](?:auth|token)|improper token"
    r"|token\b.{0,100}\b(?:invalid|revoked|expired|rejected)|token_(?:revoked|expired)"
    r"|unknown_token|account_inactive|logged[ _-]?out|not (?:linked|paired)"
    r"|auth(?:entication)? ?(?:failed|error)"
)
_CONFLICT = re.compile(r"(?i)conflict|(?<!address )already in use")
_BOT_TOKEN = re.compile(r"\d{3,}:[\w-]{8,}")
_SHORTEST_ECHO = 12


def kind_of_error(error: str) -> FaultKind:
    if _CONFLICT.search(error):
        return "conflict"
    return "refused" if _REFUSAL.search(error) else "retrying"


def continued(earlier: Fault | None, fault: Fault) -> Fault:
    """A fault of the same kind is the same spell. A refusal stands until a start succeeds."""
    if earlier and earlier.kind == "refused" and fault.kind != "conflict":
        return fault if fault.kind == "refused" and fault.since < earlier.since else earlier
    if earlier and earlier.kind == fault.kind:
        fault.since = min(fault.since, earlier.since)
    return fault


def gateway_state(daemon: Daemon | None) -> Gateway:
    if daemon is None or daemon.answer == "out-of-sight":
        return "unseen"
    return "up" if daemon.answer == "answers" else "starting" if daemon.starting else "down"


def following(scope: Scope, daemon: Daemon | None, outcome: Outcome) -> Outcome:
    """Channels are read again as soon as their gateway is, or the two would disagree."""
    if daemon:
        outcome.pid, outcome.again_in = daemon.pid, again_in(scope, daemon)
    return outcome


def why_unseen(daemon: Daemon | None) -> str:
    return "its gateway is out of sight" if daemon else "saved files have no gateway to ask"


def safe_error(error: object, said: Iterable[str] = ()) -> str:
    """An error without secrets, and without any stretch of what was `said` in the chat.

    A rejected token may since have left the config, so it is known only by its shape.
    """
    text = short_error(_BOT_TOKEN.sub("[redacted]", str(error or "")), ())
    for message in (" ".join(each.split()) for each in said):
        width = min(len(message), _SHORTEST_ECHO)
        echoed = [at for at in range(len(text) - width + 1) if text[at : at + width] in message]
        if echoed and width >= _SHORTEST_ECHO // 2:
            text = f"{text[: echoed[0]]}…{text[echoed[-1] + width :]}"
    return text
