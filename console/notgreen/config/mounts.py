"""Settings of the Mounts pane."""

from notgreen.config.base import Section


class Mounts(Section, kw_only=True, frozen=True):
    pass


class Mount(Section, kw_only=True, frozen=True):
    pass
