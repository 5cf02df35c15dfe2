"""Settings of the Spend pane."""

from typing import Annotated

from msgspec import Meta

from notgreen.config.base import Positive, Section

Dollars = Annotated[float, Meta(ge=0, lt=1e9)]


class Spend(Section, kw_only=True, frozen=True):
    daily_limit: Dollars | None = None
    """An agent that costs more dollars than this in 24 hours is `over-budget`."""
    agent_limits: dict[str, Dollars] = {}
    """Another `daily_limit` for some agents or profiles, by name."""
    daily_tokens: Positive | None = None
    """The same in tokens, which also covers subscriptions and models with no price."""
    runaway_times: Annotated[float, Meta(gt=1, lt=1e9)] = 3
    """An agent is `runaway` when it costs this many times the median of the 7 days before."""
    runaway_over: Dollars = 1
    """It must also have cost more dollars than this."""
    runaway_history: Annotated[int, Meta(ge=1, le=7)] = 3
    """How many of those 7 days its records must reach back to."""
    idle_over: Dollars = 1
    """The dollars in 24 hours that heartbeats and jobs may cost without delivering anything."""
