"""Settings of the Recall pane."""

from notgreen.config.base import Section


class Journals(Section, kw_only=True, frozen=True):
    pass


class Journal(Section, kw_only=True, frozen=True):
    pass


class Canary(Section, kw_only=True, frozen=True):
    pass


class Compare(Section, kw_only=True, frozen=True):
    pass


class Trace(Section, kw_only=True, frozen=True):
    pass


class Qdrant(Section, kw_only=True, frozen=True):
    pass
