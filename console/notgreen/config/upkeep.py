"""Settings of the Upkeep pane."""

from notgreen.config.base import Section


class Upkeep(Section, kw_only=True, frozen=True):
    pass
