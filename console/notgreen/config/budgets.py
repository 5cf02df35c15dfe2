"""Settings of the Budgets pane."""

from notgreen.config.base import Section


class Budgets(Section, kw_only=True, frozen=True):
    pass


class Budget(Section, kw_only=True, frozen=True):
    pass
