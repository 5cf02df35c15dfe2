"""Settings of the console and the kiosk."""

from notgreen.config.base import Section


class Console(Section, kw_only=True, frozen=True):
    pass


class Kiosk(Section, kw_only=True, frozen=True):
    pass
