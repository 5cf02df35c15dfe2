"""Settings of the Index pane."""

from notgreen.config.base import Seconds, Section


class Index(Section, kw_only=True, frozen=True):
    in_flight: Seconds = Seconds(120)
    """While its writer is alive, a row or note this young is not yet part of a gap."""
    frozen_after: Seconds = Seconds(6 * 3600)
    """A gap that history shows has not shrunk for this long is `frozen`."""
    draining_within: Seconds = Seconds(600)
    """Where no log tells of a catch-up, a gap seen to shrink this lately is `draining`."""
    remote_every: Seconds = Seconds(300)
    """How often a remote Chroma is asked for all its ids."""
    timeout: Seconds = Seconds(30)
    """How long a remote Chroma or an embedding provider may take over one request."""
    wait_for_idle: Seconds = Seconds(600)
    """How long a fix waits for claude-mem's queue and catch-up before it refuses."""
    stalled_after: Seconds = Seconds(180)
    """A fix stops following a gap that has not moved for this long."""
    follow_for: Seconds = Seconds(1800)
    """The longest that a fix follows a catch-up, or waits for a reindex."""
