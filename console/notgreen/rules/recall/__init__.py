"""Is it written, and does it come back?"""

from collections.abc import Iterator

from notgreen.model.findings import Finding
from notgreen.readings.recall import (
    CanaryResult,
    Comparison,
    DailyNotes,
    Extractor,
    JournalDays,
    NotAsked,
    ObservationFlow,
    SearchHabit,
    TraceAudit,
)
from notgreen.readings.relevance import RelevanceResult
from notgreen.rules.base import Moment, Readings
from notgreen.rules.recall.canaries import judge_canary
from notgreen.rules.recall.capture import judge_observations, judge_searches
from notgreen.rules.recall.comparisons import judge_comparison
from notgreen.rules.recall.extractors import judge_extractor
from notgreen.rules.recall.journals import judge_daily_notes, judge_journal
from notgreen.rules.recall.relevance import judge_relevance
from notgreen.rules.recall.traces import judge_trace


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    yield from (judge_journal(each, moment) for each in readings.of(JournalDays))
    yield from (judge_daily_notes(each, moment) for each in readings.of(DailyNotes))
    yield from (judge_searches(each, moment) for each in readings.of(SearchHabit))
    yield from (judge_observations(each, moment) for each in readings.of(ObservationFlow))
    yield from (judge_canary(each, moment) for each in readings.of(CanaryResult))
    yield from map(judge_comparison, readings.of(Comparison))
    yield from (judge_trace(each, moment) for each in readings.of(TraceAudit))
    yield from (judge_extractor(each, moment) for each in readings.of(Extractor))
    yield from (judge_relevance(each, moment) for each in readings.of(RelevanceResult))
    for skipped in readings.of(NotAsked):
        yield skipped.finding("not-run", says="", really="It is not asked under --now.")
