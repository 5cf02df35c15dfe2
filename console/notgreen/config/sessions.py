"""Settings of the Sessions pane."""

from notgreen.config.base import Percent, Seconds, Section


class Sessions(Section, kw_only=True, frozen=True):
    bloated_percent: Percent = 75
    """The share of its window at which a session that will be used again is `bloated`."""
    heavy_percent: Percent = 40
    """The share of its window at which a session is `heavy`."""
    dormant_after: Seconds = Seconds(30 * 86400)
    """A session untouched for this long is not expected to be used again."""
    finished_for: Seconds = Seconds(86400)
    """How long an archived session, a past run or a finished sub-agent can still be `heavy`."""
