"""Settings of the Chats pane."""

from notgreen.config.base import Positive, Seconds, Section


class Chats(Section, kw_only=True, frozen=True):
    retrying_for: Seconds = Seconds(300)
    """How long a channel may try to reconnect before it is `disconnected`."""
    silent_for: Seconds = Seconds(600)
    """How long a connected channel may hear nothing from its service before it is `deaf`."""
    conflicts: Positive = 3
    """How many clashes in one spell with another poller make a channel `contested`."""
    calm_for: Seconds = Seconds(120)
    """How long a retry must go without a new error before the trouble counts as over."""
    answer_within: Seconds = Seconds(600)
    """How long a message may wait, with no sign of work on it, before it is `unanswered`."""
    send_within: Seconds = Seconds(60)
    """How long the sending of a reply may be retried before it is `undelivered`."""
    missed_after: Seconds = Seconds(86400)
    """The age at which an `unanswered` or `undelivered` chat fades to `missed`."""
    active_within: Seconds = Seconds(7 * 86400)
    """A conversation has a row for this long after its last message."""
    every: Seconds = Seconds(30)
    """How often a gateway is asked about its channels."""
