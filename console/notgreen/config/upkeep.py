"""Settings of the Upkeep pane."""

from notgreen.config.base import Percent, Positive, Seconds, Section


class Upkeep(Section, kw_only=True, frozen=True):
    old_after: Seconds = Seconds(30 * 86400)
    """Logs and debug dumps that have not been written for this long are cruft."""
    orphan_after: Seconds = Seconds(3600)
    """A transcript that nothing refers to is left alone for this long: a run may be writing it."""
    routing_window: Seconds = Seconds(7 * 86400)
    """How far back calls per model are counted."""
    routing_min_calls: Positive = 20
    """With fewer calls than this, routing is not judged."""
    unrouted_percent: Percent = 10
    """Routing is `unrouted` when the cheap tier gets less than this share of the calls."""
    oversized_ratio: Positive = 20
    """An index over this many times the size of its source is `oversized`."""
    oversized_min_mb: Positive = 20
    """A smaller index is never `oversized`: even an empty one reserves some room."""
