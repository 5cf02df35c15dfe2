"""Measures a `[[relevance]]` when that is wanted, and keeps its last run and its baseline."""

import time
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from notgreen.access import files, tracking
from notgreen.access.remembered import Remembered, digest
from notgreen.config.base import Seconds
from notgreen.config.loading import MAX_BYTES, ConfigError, parse_table
from notgreen.config.recall import DAY
from notgreen.config.relevance import Question, Questions, Relevance
from notgreen.model.errors import Unreadable
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.relevance import RelevanceResult, Run
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.declared import SLACK, SYSTEM, or_unjudged
from notgreen.text.redaction import Redactor

OWNER = "relevance"
_UNSCHEDULED_MAX_AGE = 7 * DAY


class _Last(Struct):
    measured: str
    """A digest of the search and the questions: a run of others does not count."""
    tried_at: float
    run: Run | None


class _Kept:
    def __init__(self, scope: Scope, check: Relevance) -> None:
        self.questions = _questions(scope, check)
        self._check = check
        asked = replace(check, every=None, tolerance=0, timeout=Seconds(1))
        self._measured = digest(f"{asked!r} {list(self.questions)}")
        name = f"{scope.config_dir} {check.name}"
        self._last = Remembered(scope, "relevance", name, _Last)
        self.baseline = Remembered(scope, "baselines", name, Run)
        tracking.watch(self._last.path)  # another notgreen may measure
        tracking.watch(self.baseline.path)

    def last(self) -> _Last:
        last = self._last.recall(also_in_the_past=True)
        fits = last and last.measured == self._measured and last.tried_at < time.time() + 3600
        return last if last and fits else _Last(self._measured, 0, None)

    def keep(self, run: Run | None) -> str:
        clean = Redactor(tracking.secrets).clean(run)
        return self._last.keep(_Last(self._measured, time.time(), clean))

    def saved_baseline(self) -> Run | None:
        baseline = self.baseline.recall(also_in_the_past=True)
        if baseline is None and files.exists(self.baseline.path):
            raise Unreadable(f"{self.baseline.path}: the baseline is damaged. Save it again.")
        return baseline

    def reading(self, run: Run | None, baseline: Run | None) -> RelevanceResult:
        check = self._check
        return RelevanceResult(
            system=SYSTEM,
            owner=OWNER,
            subject=check.name,
            run=run,
            baseline=baseline,
            questions={key: question.ask for key, question in self.questions.items()},
            route=f"{check.via} search" if check.via else check.url or check.command[0],
            tolerance=check.tolerance,
            max_age=2 * check.every + check.timeout if check.every else _UNSCHEDULED_MAX_AGE,
            scheduled=check.every is not None,
        )


def probe(scope: Scope, check: Relevance) -> Probe:
    return Probe(
        name=f"relevance-{check.name}",
        panes=("recall",),
        read=call(read_relevance, check),
        path=scope.configured(check.questions),
        every=min(check.every, scope.config.refresh.poll) if check.every else None,
        deadline=check.timeout + SLACK,
        depth="either",
    )


def read_relevance(scope: Scope, check: Relevance) -> Outcome:
    def read() -> Outcome:
        kept = _Kept(scope, check)
        last = kept.last()
        due = check.every is not None and time.time() - last.tried_at >= check.every
        if scope.live and not scope.read_only and (scope.deep or due):
            # Noted first: a run that we cannot remember would be repeated at every poll.
            if (trouble := kept.keep(last.run)) and not scope.deep:
                raise Unreadable(f"Its result could not be saved: {trouble}")
            *_, run = _measure(scope, check, kept)
            assert isinstance(run, Run)
            kept.keep(run)
            last.run = run
        examined = (last.run.records or last.run.distinct) if last.run else 0
        return Outcome(readings=[kept.reading(last.run, kept.saved_baseline())], examined=examined)

    return or_unjudged("recall", OWNER, check.name, read)


def measure_now(
    scope: Scope, check: Relevance, as_baseline: bool
) -> Iterator[str | RelevanceResult]:
    """For `notgreen recall`: how far it has come, and then the result.

    A check that is not as the config has it is a trial, of which nothing is kept.
    """
    kept = _Kept(scope, check)
    declared = check in scope.config.relevance
    baseline = kept.saved_baseline() if declared and not as_baseline else None
    for step in _measure(scope, check, kept):
        if isinstance(step, str):
            yield step
            continue
        trouble = kept.keep(step) if declared else ""
        if as_baseline and not step.failures and any(score.answered for score in step.scores):
            baseline = step
            trouble = trouble or kept.baseline.keep(replace(step, warning=""))
        yield kept.reading(step, baseline)
        if trouble:
            raise Unreadable(f"The result could not be saved: {trouble}")


def _measure(scope: Scope, check: Relevance, kept: _Kept) -> Iterator[str | Run]:
    from notgreen.systems.own_config.recall.scoring import measuring  # most reads only recall

    run = yield from measuring(scope, check, kept.questions)
    yield run


def _questions(scope: Scope, check: Relevance) -> dict[str, Question]:
    path = scope.configured(check.questions)
    text = files.read_text(path, MAX_BYTES)
    if text is None:
        raise Unreadable(f"{path}: no such file")
    try:
        written = parse_table(text, Questions).question
    except ConfigError as error:
        raise Unreadable(f"{path}: {error}") from None
    return {digest(repr((each.ask, each.expected, each.on_topic))): each for each in written}
