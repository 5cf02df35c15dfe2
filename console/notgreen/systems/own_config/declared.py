"""What the probes of our config's own checks have in common."""

from collections.abc import Callable

from notgreen.model.errors import Unreadable
from notgreen.model.panes import Pane
from notgreen.readings.base import Unjudged
from notgreen.readings.probes import Outcome

SYSTEM = "own-config"
SLACK = 3.0
"""Lets a check's own time-out, which names its cause, come before the engine's."""


def or_unjudged(pane: Pane, owner: str, subject: str, read: Callable[[], Outcome]) -> Outcome:
    """A failure keeps the check's own row, and its pace: the engine would retry within seconds."""
    try:
        return read()
    except Unreadable as error:
        unjudged = Unjudged(
            pane=pane, system=SYSTEM, owner=owner, subject=subject, reason=str(error)
        )
        return Outcome(readings=[unjudged], detail=str(error))
