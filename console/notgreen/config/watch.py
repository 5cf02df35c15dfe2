"""Settings of the headless watcher and its alerts."""

from notgreen.config.base import Section


class Watch(Section, kw_only=True, frozen=True):
    pass


class Alert(Section, kw_only=True, frozen=True):
    pass
