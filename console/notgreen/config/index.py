"""Settings of the Index pane."""

from notgreen.config.base import Section


class Index(Section, kw_only=True, frozen=True):
    pass
