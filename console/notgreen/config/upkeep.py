"""Settings of the Upkeep pane."""

from notgreen.config.base import Percent, Positive, Seconds, Section


class Upkeep(Section, kw_only=True, frozen=True):
    old_after: Seconds = Seconds(30 * 86400)
    """Logs and debug dumps that have not been written to for this long count as leftovers."""
    orphan_after: Seconds = Seconds(3600)
    """A transcript that no session refers to is left alone for this long, in case it is in use."""
    routing_window: Seconds = Seconds(7 * 86400)
    """How far back to count claude-mem's calls to each model."""
    routing_min_calls: Positive = 20
    """With fewer calls than this in that time, routing is not judged."""
    unrouted_percent: Percent = 10
    """Routing is `unrouted` when the cheap model gets less than this share of the calls."""
    oversized_ratio: Positive = 20
    """An index over this many times the size of its database is `oversized`."""
    oversized_min_mb: Positive = 20
    """An index below this many MB is never `oversized`, since even an empty one takes room."""
    swelling_ratio: Positive = 10
    """A database is `swelling` when its write-ahead log is over this many times its size."""
    swelling_min_mb: Positive = 100
    """A write-ahead log below this many MB is never `swelling`."""
