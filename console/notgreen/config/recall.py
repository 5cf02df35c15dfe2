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
    """Daily notes are `stale` when the agent was used on more days than this with no note."""
    min_prompts: Positive = 10
    """They are `stale` only if at least this many prompts came after the newest note."""
    min_notes: Positive = 3
    """An agent with fewer daily notes than this is not expected to write them."""


class Capture(Section, kw_only=True, frozen=True):
    prompts: Positive = 10
    """claude-mem is `not-capturing` after this many prompts with no observation."""
    prompts_with_summaries: Positive = 30
    """Replaces `prompts` while summaries still arrive, as in a chat that uses no tool."""
    lasting: Seconds = Seconds(3600)
    """The prompts with no observation must be spread over at least this long."""
    failures: Positive = 3
    """claude-mem is also `not-capturing` when its observer fails this many times in a row."""
    unsearched_prompts: Positive = 20
    """An agent's index is `never-searched` after this many prompts with no search."""
    unsearched_days: Positive = 3
    """The prompts with no search must be spread over at least this many days."""
    untold_prompts: Positive = 5
    """Replaces `unsearched_prompts` if no workspace file tells the agent to search."""
    untold_days: Positive = 2
    """Replaces `unsearched_days` if no workspace file tells the agent to search."""


class Journal(Section, kw_only=True, frozen=True):
    path: Name
    """Where the entries are: a folder, a glob or one file."""
    every: Seconds = Seconds(DAY)
    """How often an entry is due."""
    grace_days: Days = 0
    """How many days late an entry may be. Use 1 for a job that writes about yesterday."""
    manifest: str = ""
    """A file in the folder that lists the entries' dates, as JSON, JSON lines, CSV or text."""
    manifest_field: str = ""
    """The field or column that holds the date, if it has none of the usual names."""
    date_order: DateOrder | None = None
    """How to read a date such as 03-04-2026, if the other file names do not settle it."""
    by_mtime: bool = False
    """Whether to date entries by modification time, even if some names hold a date."""

    def __post_init__(self) -> None:
        if self.every < 3600:
            raise ValueError('every is under an hour; write days as "1d" or "7d"')
        if self.by_mtime and self.manifest:
            raise ValueError("by_mtime does not go with manifest")


class Search(Fetch, kw_only=True, frozen=True):
    name: Name
    """The name of its row."""
    via: Literal["openclaw", "claude-mem"] | None = None
    """The program whose own search is asked, instead of `url` or `command`."""
    agent: str = ""
    """The OpenClaw agent to ask, if not the default one."""
    profile: str = ""
    """The OpenClaw profile to ask, if not the main one."""
    project: str = ""
    """The claude-mem project to search. By default, all are searched."""

    def __post_init__(self) -> None:
        super().__post_init__()
        route = self.one_of("via", "url", "command")
        self.only_with(("url", "command"), "pick")
        for key, via in ("agent", "openclaw"), ("profile", "openclaw"), ("project", "claude-mem"):
            if self.is_set(key) and self.via != via:
                raise ValueError(f'{key} goes only with via = "{via}"')
        if route == "url" and ASK not in f"{self.url}{self.body}":
            raise ValueError(f"url or body must say where the question goes, with {ASK}")


class Canary(Search, kw_only=True, frozen=True):
    ask: Name
    """A question whose answer is only in memory."""
    expect: Name | Annotated[tuple[Name, ...], Meta(min_length=1)]
    """Text that the search must find, or a list of texts. Case and spacing do not matter."""
    forbid: Name | tuple[Name, ...] = ()
    """Text that the search must not find, such as another project's name. It may be a list."""
    max_rank: Positive = 5
    """The answer is `buried` if it is not among this many first hits."""
    limit: Positive | None = None
    """How many hits to ask `via` for. The default is twice `max_rank`, and at least 20."""
    every: Seconds | None = None
    """How often to ask. Without it, only a deep check asks."""
    max_age: Seconds | None = None
    """How long a good answer counts. The default is twice `every`, or a day."""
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
        self.only_with(("via",), "limit")
        if not all(text.strip() for text in (*self.expected, *self.forbidden)):
            raise ValueError("expect and forbid cannot be blank")
        echoed = all(text.casefold() in self.ask.casefold() for text in self.expected)
        if echoed and not self.via and not self.pick:
            raise ValueError("expect is part of ask, so an echo would pass; change it, or set pick")


class Trace(Fetch, kw_only=True, frozen=True):
    name: Name
    """The name of its row."""
    file: str = ""
    """A file that holds the trace, instead of `url` or `command`."""
    stages: Name = "stages"
    """The field with the stages: a list of `{name, entries}`, or an object of lists."""
    prompt: Name = "prompt"
    """The field with the finished prompt."""
    decisions: Name = "decisions"
    """The field with the extractor's decisions, if the trace has any."""
    min_decisions: Positive = 50
    """The extractor `keeps-everything` once it has kept this many and rejected none."""
    id: Name = "id"
    """The field that identifies an entry. An entry without it is known by its text."""
    text: Name = "text"
    """The field of an entry that holds the text for the prompt."""
    trims: tuple[Name, ...] | None = None
    """The stages that may only remove entries. By default, any named with trim or budget."""
    memory_line: str = ""
    """A regular expression for the prompt's memory lines. Not needed if they form a list."""
    every: Seconds = Seconds(3600)
    """How often it is fetched. A changed file is read again at once."""
    timeout: Seconds = Seconds(30)
    """How long fetching it may take."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_pace(self.every, self.timeout)
        self.one_of("file", "url", "command")
        try:
            re.compile(self.memory_line)
        except re.error as error:
            raise ValueError(f"memory_line is not a regular expression: {error}") from None
