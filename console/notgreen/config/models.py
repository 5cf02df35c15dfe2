"""Settings of the Models pane."""

from notgreen.config.base import Section


class Models(Section, kw_only=True, frozen=True):
    pass


class Model(Section, kw_only=True, frozen=True):
    pass
