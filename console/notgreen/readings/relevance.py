"""How well a search answers a file of questions. It is kept on disk, so it holds no memory text."""

from statistics import fmean

from msgspec import Struct

from notgreen.config.relevance import Setting
from notgreen.model.panes import Pane
from notgreen.readings.base import Reading


class Asked(Struct, kw_only=True, frozen=True):
    """What the search returned for one question."""

    entries: int
    on_topic: int
    answered: bool
    rank: int | None
    """Of the first hit that holds an expected text."""


class Score(Struct, kw_only=True):
    """All questions under one setting."""

    setting: Setting
    asked: dict[str, Asked] = {}
    """By a digest of the question and its answer, in the order of the file."""
    failure: str = ""
    """Why this setting measured nothing. It then has no numbers."""

    @property
    def label(self) -> str:
        shown = (str(v).lower() if isinstance(v, bool) else v for v in self.setting.values())
        return " ".join(map("{}={}".format, self.setting, shown))

    @property
    def answered(self) -> int:
        return sum(each.answered for each in self.asked.values())

    @property
    def entries(self) -> int:
        return sum(each.entries for each in self.asked.values())

    @property
    def share_on_topic(self) -> float:
        return sum(each.on_topic for each in self.asked.values()) / (self.entries or 1)

    @property
    def first_hit(self) -> float | None:
        """The mean rank, among the questions that were answered."""
        ranks = [each.rank for each in self.asked.values() if each.answered and each.rank]
        return fmean(ranks) if ranks else None


class Run(Struct, kw_only=True):
    at: float
    records: int | None = None
    """In the store, if that is known."""
    distinct: int = 0
    """How many different entries came back."""
    scores: list[Score] = []
    failure: str = ""
    """Why the instrument measured nothing. It then has no scores."""
    warning: str = ""
    """What the search said beside its hits."""

    @property
    def failures(self) -> list[str]:
        return list(filter(None, [self.failure, *(score.failure for score in self.scores)]))


class RelevanceResult(Reading, kw_only=True):
    pane: Pane = "recall"
    run: Run | None
    baseline: Run | None
    questions: dict[str, str]
    """What is asked, by its digest."""
    route: str
    tolerance: float
    max_age: float
    scheduled: bool
