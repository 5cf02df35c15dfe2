"""Settings of the Budgets pane."""

from typing import Literal

from notgreen.config.base import Name, Percent, Positive, Seconds, Section


class Budgets(Section, kw_only=True, frozen=True):
    near_percent: Percent = 90
    """A file that has used this much of its cap is `near`."""
    full_chars: Positive = 50
    """A store that refuses writes is `full` with fewer characters than this free."""
    refused_within: Seconds = Seconds(30 * 86400)
    """How far back a refused write is shown in the evidence."""


class Budget(Section, kw_only=True, frozen=True):
    """A file that a program of your own puts into a prompt."""

    path: Name
    max_chars: Positive | None = None
    """The most characters that it takes, as `wc -m` counts them."""
    max_lines: Positive | None = None
    """The most lines that it takes."""
    when_over: Literal["cut", "refuse"] = "cut"
    """Whether the program drops the end of a longer file, or refuses to write more."""

    def __post_init__(self) -> None:
        if self.max_chars is None and self.max_lines is None:
            raise ValueError("give max_chars, max_lines or both")
