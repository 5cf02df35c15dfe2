"""Settings of the Units pane."""

from notgreen.config.base import Section


class Units(Section, kw_only=True, frozen=True):
    pass


class Unit(Section, kw_only=True, frozen=True):
    pass
