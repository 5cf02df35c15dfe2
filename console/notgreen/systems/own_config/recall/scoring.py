"""Puts every question through the search under every setting, and first doubts the instrument."""

import importlib
import time
from collections.abc import Generator
from contextlib import suppress

from msgspec.structs import replace

from notgreen.access import tracking
from notgreen.config.base import Seconds
from notgreen.config.recall import Canary, Search
from notgreen.config.relevance import LIMIT, Question, Relevance, Setting
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.fixes import Refused
from notgreen.readings.relevance import Asked, Run, Score
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.measuring.measurements import measure
from notgreen.systems.own_config.recall.asking import ask_own, module_of, rank_of
from notgreen.text.wording import count, duration, sentence
from notgreen.toolkit.recall.searching import Found

_ENOUGH_TO_DIFFER = 3
"""Two questions may well get the same hits."""


def measuring(
    scope: Scope, check: Relevance, questions: dict[str, Question]
) -> Generator[str, None, Run]:
    """Yields how far it has come."""
    try:
        with tracking.unwatched():
            return (yield from _measuring(scope, check, questions))
    except (Absent, Refused, Unreadable) as error:
        return Run(at=time.time(), failure=sentence(str(error)))


def _measuring(
    scope: Scope, check: Relevance, questions: dict[str, Question]
) -> Generator[str, None, Run]:
    ends, run = time.monotonic() + check.timeout, Run(at=time.time())
    if check.records:
        run.records = int(measure(scope, check.records, check.timeout, as_set=False).number())
        _require_records(run.records)
    seen: set[tuple[str, str]] = set()
    for setting in check.combinations:
        score, answers = Score(setting=setting), set()
        for number, (key, question) in enumerate(questions.items(), 1):
            yield f"Asking question {number} of {len(questions)} {score.label}".strip()
            if (left := ends - time.monotonic()) < 1:
                raise Unreadable(f"The searches took over {duration(check.timeout)}. Raise timeout")
            found = _search(scope, check, question, setting, left)
            if found.failure and not found.hits:
                raise Unreadable(f"The search failed: {found.failure}")
            run.warning = run.warning or found.failure
            if found.records is not None and not check.records:
                run.records = _require_records(found.records)
            score.asked[key] = _asked(question, found)
            hits = tuple((hit.place, hit.text) for hit in found.hits)
            seen.update(hits)
            answers.add(hits)
        run.scores.append(_doubted(score, same_hits=len(answers) == 1))
    run.distinct = len(seen)
    if check.via:  # only now, since a first search may build the index
        run.records = _records_of(scope, check)
        if run.records == 0 and seen:
            run.records = None
        _require_records(run.records)
    if failure := _no_result(run.scores, check):
        return replace(run, scores=[], failure=failure)
    return run


def _search(
    scope: Scope, check: Relevance, question: Question, setting: Setting, timeout: float
) -> Found:
    if check.via:
        canary = replace(_canary(check), ask=question.ask, timeout=Seconds(timeout))
        search = importlib.import_module(module_of(check.via)).search
        found: Found = search(scope, replace(canary, limit=int(setting[LIMIT])))
        return found
    found = ask_own(scope, check, {**setting, "ask": question.ask}, timeout, by_line=True)
    if not found.ranked:
        raise Unreadable("The answer holds no list of hits. Set pick to the field that has them")
    return found


def _canary(check: Relevance) -> Canary:
    """A runtime's search takes its question in this form."""
    search = {key: getattr(check, key) for key in Search.__struct_fields__}
    return Canary(ask="?", expect="?", **search)


def _records_of(scope: Scope, check: Relevance) -> int | None:
    with suppress(Absent, Unreadable):  # a search may be within reach where its files are not
        return int(
            importlib.import_module(module_of(check.via or "")).records(scope, _canary(check))
        )
    return None


def _require_records(records: int | None) -> int | None:
    if records is not None and records <= 0:
        raise Unreadable("The store is empty. Check that the search uses the one that is in use")
    return records


def _asked(question: Question, found: Found) -> Asked:
    texts = [hit.text for hit in found.hits]
    ranks = [rank_of(expected, texts) for expected in question.expected]
    return Asked(
        entries=len(texts),
        on_topic=sum(any(rank_of(word, [text]) for word in question.on_topic) for text in texts),
        answered=all(ranks),
        rank=min(filter(None, ranks), default=None),
    )


def _doubted(score: Score, same_hits: bool) -> Score:
    search = f"With {score.label}, the search" if score.setting else "The search"
    if not score.entries:
        failure = (
            f"{search} found nothing for any of {count(len(score.asked), 'question')}. "
            "A filter may be excluding everything."
        )
    elif same_hits and len(score.asked) >= _ENOUGH_TO_DIFFER:
        failure = f"{search} gave every question the same hits. The question may not reach it."
    else:
        return score
    return Score(setting=score.setting, failure=failure)


def _no_result(scores: list[Score], check: Relevance) -> str:
    measured = [score for score in scores if not score.failure]
    if not measured:
        return scores[0].failure
    for name in check.choices:
        pairs = [
            (one, other)
            for one in measured
            for other in measured
            if one is not other and one.setting | {name: other.setting[name]} == other.setting
        ]
        if pairs and all(one.asked == other.asked for one, other in pairs):
            return (
                f"Every value of {name} gave identical results. Either it does not reach the "
                "search, or a filter leaves too little to choose from."
            )
    return ""
