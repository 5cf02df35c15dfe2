"""Settings of the Sessions pane."""

from notgreen.config.base import Percent, Seconds, Section


class Sessions(Section, kw_only=True, frozen=True):
    bloated_percent: Percent = 75
    """A chat that is in use is `bloated` once it fills this much of the context window."""
    heavy_percent: Percent = 40
    """A chat is `heavy` once it fills this much of the context window."""
    dormant_after: Seconds = Seconds(30 * 86400)
    """A chat that nobody has used for this long is never `bloated`."""
    finished_for: Seconds = Seconds(86400)
    """How long an archived session, a past run or a finished sub-agent can still be `heavy`."""
