"""Settings of the Recall pane."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from notgreen.config.base import Name, Positive, Seconds, Section
from notgreen.config.measuring import Fetch, require_pace

DAY = 86400
ASK = "{ask}"
"""Stands for a canary's question in its `url`, `body` or `command`."""

Days = Annotated[int, Meta(ge=0)]
DateOrder = Literal["day-first", "month-first"]


class Journals(Section, kw_only=True, frozen=True):
    """The agents' own daily notes."""

    max_gap_days: Days = 1
    """How many days of use may follow the newest note."""
    min_prompts: Positive = 10
    """How many prompts must have gone unrecorded before that is a fault."""
    min_notes: Positive = 3
    """An agent with notes for fewer days than this keeps no journal."""


class Capture(Section, kw_only=True, frozen=True):
    prompts: Positive = 10
    """claude-mem is `not-capturing` after this many prompts with no observation."""
    prompts_with_summaries: Positive = 30
    """The same while summaries still arrive, as they do in a chat that uses no tool."""
    lasting: Seconds = Seconds(3600)
    """How long those prompts must have kept coming."""
    failures: Positive = 3
    """Or after this many failures in a row of its observer."""
    unsearched_prompts: Positive = 20
    """An agent's index is `never-searched` after this many prompts with no search."""
    unsearched_days: Positive = 3
    """On how many different days those prompts must fall."""
    untold_prompts: Positive = 5
    """With no rule that tells it to search, this many prompts are enough."""
    untold_days: Positive = 2
    """On how many different days those must fall."""


class Journal(Section, kw_only=True, frozen=True):
    path: Name
    """A folder, a glob or one file."""
    every: Seconds = Seconds(DAY)
    """How often an entry is due."""
    grace_days: Days = 0
    """Further days of patience, for a job that writes up yesterday."""
    manifest: str = ""
    """A file in the folder whose rows give the covered dates: JSON, JSON lines, CSV or text."""
    manifest_field: str = ""
    """The field or column that holds the date, if it has none of the usual names."""
    date_order: DateOrder | None = None
    """How to read 03-04-2026, where the other names do not tell."""
    by_mtime: bool = False
    """Go by modification times even if some names hold a date."""

    def __post_init__(self) -> None:
        if self.every < 3600:
            raise ValueError('every is under an hour; write days as "1d" or "7d"')
        if self.by_mtime and self.manifest:
            raise ValueError("by_mtime does not go with manifest")


class Canary(Fetch, kw_only=True, frozen=True):
    name: Name
    ask: Name
    """A question whose answer is only in memory."""
    expect: Name | Annotated[tuple[Name, ...], Meta(min_length=1)]
    """Text that must come back, whatever its case and spacing."""
    forbid: Name | tuple[Name, ...] = ()
    """Text that must not, such as another project's name."""
    via: Literal["openclaw", "claude-mem"] | None = None
    """A runtime's own search, instead of `url` or `command`."""
    agent: str = ""
    """OpenClaw's agent, if not its default one."""
    profile: str = ""
    """OpenClaw's profile, if not the main one."""
    project: str = ""
    """claude-mem's project, if not all of them."""
    max_rank: Positive = 5
    """A hit further down than this is `buried`."""
    every: Seconds | None = None
    """Asks on this schedule. Without it, only a deep check asks."""
    max_age: Seconds | None = None
    """How long a pass counts. The default is twice `every`, or a day."""
    timeout: Seconds = Seconds(120)
    """How long the answer may take."""

    @property
    def expected(self) -> tuple[str, ...]:
        return (self.expect,) if isinstance(self.expect, str) else self.expect

    @property
    def forbidden(self) -> tuple[str, ...]:
        return (self.forbid,) if isinstance(self.forbid, str) else self.forbid

    def __post_init__(self) -> None:
        super().__post_init__()
        require_pace(self.every, self.timeout)
        route = self.one_of("via", "url", "command")
        self.only_with(("url", "command"), "pick")
        for key, via in ("agent", "openclaw"), ("profile", "openclaw"), ("project", "claude-mem"):
            if self.is_set(key) and self.via != via:
                raise ValueError(f'{key} goes only with via = "{via}"')
        if not all(text.strip() for text in (*self.expected, *self.forbidden)):
            raise ValueError("expect and forbid cannot be blank")
        if route == "url" and ASK not in f"{self.url}{self.body}":
            raise ValueError(f"url or body must say where the question goes, with {ASK}")
        echoed = all(text.casefold() in self.ask.casefold() for text in self.expected)
        if echoed and route != "via" and not self.pick:
            raise ValueError("expect is part of ask, so an echo would pass; change it, or set pick")


class Trace(Fetch, kw_only=True, frozen=True):
    name: Name
    file: str = ""
    """A file that holds the trace, instead of `url` or `command`."""
    stages: Name = "stages"
    """Where the stages are: a list of `{name, entries}`, or an object of lists."""
    prompt: Name = "prompt"
    """Where the assembled prompt is."""
    id: Name = "id"
    """The field that tells entries apart. Without it their text does."""
    text: Name = "text"
    """The field that holds what goes into the prompt."""
    trims: tuple[Name, ...] | None = None
    """The stages that may only remove. The default is those with trim or budget in their name."""
    memory_line: str = ""
    """A regular expression for the prompt's memory lines. By default, the list that they form."""
    every: Seconds = Seconds(3600)
    """How often it is fetched. A changed file is read again at once."""
    timeout: Seconds = Seconds(30)
    """How long it may take."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_pace(self.every, self.timeout)
        self.one_of("file", "url", "command")
        try:
            re.compile(self.memory_line)
        except re.error as error:
            raise ValueError(f"memory_line is not a regular expression: {error}") from None
