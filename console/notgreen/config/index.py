"""Settings of the Index pane."""

from notgreen.config.base import Seconds, Section


class Index(Section, kw_only=True, frozen=True):
    in_flight: Seconds = Seconds(120)
    """How long a new record or note may wait to be indexed, while its program is running."""
    frozen_after: Seconds = Seconds(6 * 3600)
    """An index is `frozen` when its gap has not shrunk for this long."""
    draining_within: Seconds = Seconds(600)
    """An index is `draining` if its gap shrank within this time. A worker's log comes first."""
    remote_every: Seconds = Seconds(300)
    """How often a remote Chroma is asked for all its ids."""
    timeout: Seconds = Seconds(30)
    """How long a remote Chroma or an embedding provider may take to answer one request."""
    wait_for_idle: Seconds = Seconds(600)
    """How long a fix waits for claude-mem's worker to finish its work. Then it refuses."""
    stalled_after: Seconds = Seconds(180)
    """A fix stops watching an index that has made no progress for this long."""
    follow_for: Seconds = Seconds(1800)
    """The longest that a fix watches an index catch up, or waits for a reindex."""
