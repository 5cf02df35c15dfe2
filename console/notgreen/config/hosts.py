"""Other boxes, reached over SSH."""

from notgreen.config.base import Section


class Host(Section, kw_only=True, frozen=True):
    pass
