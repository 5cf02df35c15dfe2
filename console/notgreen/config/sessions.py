"""Settings of the Sessions pane."""

from notgreen.config.base import Section


class Sessions(Section, kw_only=True, frozen=True):
    pass
