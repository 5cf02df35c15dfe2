"""A `[[relevance]]` check, and its file of questions."""

from itertools import product
from typing import Annotated

from msgspec import Meta

from notgreen.config.base import Name, Seconds, Section
from notgreen.config.measuring import Measurement, require_pace
from notgreen.config.recall import ASK, Search

Value = bool | int | float | str
Setting = dict[str, Value]

LIMIT = "limit"
"""The one setting that a runtime's own search has."""
_USUAL_LIMIT = 6
_MOST_SETTINGS = 50


class Question(Section, kw_only=True, frozen=True):
    ask: Name
    expect: Name | int | Annotated[tuple[Name | int, ...], Meta(min_length=1)]
    topic: Name | tuple[Name, ...] = ()

    @property
    def expected(self) -> tuple[str, ...]:
        return tuple(map(str, self.expect if isinstance(self.expect, tuple) else [self.expect]))

    @property
    def on_topic(self) -> tuple[str, ...]:
        return (*self.expected, *((self.topic,) if isinstance(self.topic, str) else self.topic))

    def __post_init__(self) -> None:
        if not all(text.strip() for text in (self.ask, *self.on_topic)):
            raise ValueError("ask, expect and topic cannot be blank")


class Questions(Section, kw_only=True, frozen=True):
    question: Annotated[tuple[Question, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        asked = [" ".join(each.ask.casefold().split()) for each in self.question]
        if twice := next((ask for ask in asked if asked.count(ask) > 1), None):
            raise ValueError(f"the question {twice!r} is there twice, and would count double")


class Relevance(Search, kw_only=True, frozen=True):
    questions: Name
    """The file of questions, each with what a right answer holds."""
    settings: dict[str, Value | Annotated[tuple[Value, ...], Meta(min_length=1)]] = {}
    """Values to compare, such as `{ k = [4, 8] }`. Each fills its `{k}`. `via` takes `limit`."""
    records: Measurement | None = None
    """How to count the store's records, written like one side of a comparison."""
    tolerance: Annotated[float, Meta(ge=0, le=100)] = 5
    """By how many percentage points the share on topic may fall below the baseline."""
    every: Seconds | None = None
    """How often to measure. Without it, only `notgreen recall` and a deep check do."""
    timeout: Seconds = Seconds(600)
    """How long all of its searches together may take."""

    @property
    def choices(self) -> dict[str, list[Value]]:
        written = self.settings or ({LIMIT: _USUAL_LIMIT} if self.via else {})
        return {
            name: list(dict.fromkeys(values)) if isinstance(values, tuple) else [values]
            for name, values in written.items()
        }

    @property
    def combinations(self) -> list[Setting]:
        choices = self.choices
        return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]

    def __post_init__(self) -> None:
        super().__post_init__()
        require_pace(self.every, self.timeout)
        request = f"{self.url} {self.body} {self.command}"
        if self.command and ASK not in request:
            raise ValueError(f"command must say where the question goes, with {ASK}")
        for name, values in self.choices.items():
            if self.via and name != LIMIT:
                raise ValueError(f"with via, the only setting is {LIMIT}, and not {name}")
            if self.via and not all(type(value) is int and value > 0 for value in values):
                raise ValueError(f"{LIMIT} takes whole numbers above 0")
            if not self.via and (f"{{{name}}}" not in request or f"{{{name}}}" == ASK):
                raise ValueError(f"the setting {name} needs a {{{name}}} of its own to fill")
        if len(self.combinations) > _MOST_SETTINGS:
            raise ValueError(f"settings make over {_MOST_SETTINGS} combinations")
