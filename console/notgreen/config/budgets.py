"""Settings of the Budgets pane."""

from typing import Literal

from notgreen.config.base import Name, Percent, Positive, Seconds, Section


class Budgets(Section, kw_only=True, frozen=True):
    near_percent: Percent = 90
    """A file is `near` once it has used this percentage of its limit."""
    full_chars: Positive = 50
    """A memory that refuses new entries at its limit is `full` once fewer characters than this
    are free."""
    refused_within: Seconds = Seconds(30 * 86400)
    """For how long a write that the memory refused is still shown on its row."""
    start_up_percent: Percent = 15
    """claude-mem's start-up context is `over` once it takes this percentage of a session's first
    prompt."""


class Budget(Section, kw_only=True, frozen=True):
    """A file that a program of your own puts into a prompt."""

    path: Name
    """Where the file is. A relative path starts in the folder of this config."""
    max_chars: Positive | None = None
    """How many characters your program takes from it, as `wc -m` counts them. Give this,
    `max_lines` or both."""
    max_lines: Positive | None = None
    """How many lines your program takes from it."""
    when_over: Literal["cut", "refuse"] = "cut"
    """What your program does at the limit: "cut" drops the end of the file, and "refuse" loads
    it all but will not add to it."""

    def __post_init__(self) -> None:
        if self.max_chars is None and self.max_lines is None:
            raise ValueError("give max_chars, max_lines or both")
