"""Settings of the Jobs pane."""

from notgreen.config.base import Section


class Jobs(Section, kw_only=True, frozen=True):
    pass


class Job(Section, kw_only=True, frozen=True):
    pass
