"""Sets a search's scores beside its baseline, and its settings beside each other."""

import shlex
from collections.abc import Iterator
from statistics import fmean

from msgspec.structs import replace

from notgreen.model.evidence import Block, Evidence, Lines, Table
from notgreen.model.findings import Finding, instant
from notgreen.readings.relevance import RelevanceResult, Run, Score
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import count, duration, local_time


def judge_relevance(result: RelevanceResult, moment: Moment) -> Finding:
    run = result.run
    if run is None:
        evidence = Evidence(remedy="To ask them, press D or run this:", snippet=_command(result))
        really = "Its questions have not been asked yet."
        return result.finding("not-run", says="", really=really, evidence=evidence)
    age = max(moment.now - run.at, 0)
    shown = _trouble(result, run, moment)
    return result.finding(
        shown.state,
        says=_examined(run),
        really=shown.really + (f" That was {duration(age)} ago." if age >= 120 else ""),
        quote=run.warning,
        facts={
            "records": run.records,
            "distinct": run.distinct,
            "questions": len(result.questions),
            "settings": list(map(_facts, run.scores)),
            "buys_nothing": list(_wasted(run.scores)),
            "failures": run.failures,
            "asked_at": instant(run.at).isoformat(),
        },
        evidence=Evidence(
            says_from=result.route,
            really_from=f"its answers of {local_time(run.at)}",
            blocks=list(_blocks(result, run)),
            remedy=shown.remedy,
            snippet=shown.snippet,
        ),
    )


def _command(result: RelevanceResult, *flags: str) -> str:
    return shlex.join(["notgreen", "recall", result.subject, *flags])


def _trouble(result: RelevanceResult, run: Run, moment: Moment) -> Trouble:
    again, save = _command(result), _command(result, "--save-baseline")
    compared = list(_comparable(run, result.baseline)) if result.baseline else []
    if falls := [fall for pair in compared for fall in _falls(*pair, result.tolerance)]:
        remedy = "Look for a gap in Index, or a changed search. If this is how it should be, run:"
        return Trouble("below-baseline", " ".join([*falls, *run.failures]), remedy, save)
    if run.failures:
        really = f"The instrument failed. {' '.join(run.failures)}"
        return Trouble("unknown", really, "Remove the cause, and measure again:", again)
    if moment.now - run.at > result.max_age:
        state = "unknown" if result.scheduled and moment.live else "not-run"
        return Trouble(state, "The last result is too old to count.", "Measure again:", again)
    best = max(run.scores, key=lambda score: (score.answered, -score.entries))
    really = f"{_search(best)} answers {best.answered} of {count(len(best.asked), 'question')}."
    if not best.answered:
        remedy = "Check that the store holds the answers, in the words that `expect` has."
        return Trouble("unanswered", "The search answers none of the questions.", remedy)
    if not result.baseline:
        return Trouble("no-baseline", really, "To be told when it gets worse, run:", save)
    if not compared:
        really = "The baseline has none of these questions or settings, so nothing is compared."
        return Trouble("unknown", really, "Save a new one:", save)
    return Trouble("ok", f"{really} That is no worse than its baseline.")


def _comparable(run: Run, baseline: Run) -> Iterator[tuple[Score, Score]]:
    """Each setting now and then, with only the questions that both were asked."""
    lone = len(run.scores) == len(baseline.scores) == 1  # a changed value may be why it fell
    for now in run.scores:
        for then in baseline.scores:
            shared = [key for key in now.asked if key in then.asked]
            if shared and (lone or now.setting == then.setting):
                yield (
                    replace(now, asked={key: now.asked[key] for key in shared}),
                    replace(then, asked={key: then.asked[key] for key in shared}),
                )


def _falls(now: Score, then: Score, tolerance: float) -> Iterator[str]:
    slips = [
        asked.rank - was.rank
        for key, asked in now.asked.items()
        if asked.rank and (was := then.asked[key]).rank
    ]
    if now.answered < then.answered:
        questions = count(len(now.asked), "question")
        yield f"{_search(now)} answers {now.answered} of {questions}, down from {then.answered}."
    elif 100 * (then.share_on_topic - now.share_on_topic) > tolerance + 1e-9:
        shares = f"{now.share_on_topic:.0%} on topic, down from {then.share_on_topic:.0%}"
        yield f"{_search(now)} is {shares}."
    elif slips and fmean(slips) >= 1:
        yield f"{_search(now)} ranks its answers {fmean(slips):.1f} places lower than it did."


def _wasted(scores: list[Score]) -> Iterator[str]:
    """Each setting against the best one that differs only by a smaller number."""
    measured = [score for score in scores if not score.failure]
    for larger in measured:
        smaller = [score for score in measured if _is_smaller(score, larger)]
        best = max(smaller, key=lambda score: (score.answered, -score.entries), default=None)
        if best is None or larger.answered > best.answered:
            continue
        more = larger.entries - best.entries
        if fewer := best.answered - larger.answered:
            yield f"{larger.label} does harm: it answers {fewer} fewer than {best.label}."
        elif more >= 0 and not _ranks_better(larger, best):
            added = f"{count(more, 'more entry', 'more entries')} and " if more else ""
            yield f"{larger.label} buys nothing over {best.label}: {added}no more answers."


def _is_smaller(one: Score, other: Score) -> bool:
    values = [
        (v, other.setting[name]) for name, v in one.setting.items() if v != other.setting[name]
    ]
    if len(values) != 1 or any(isinstance(value, str | bool) for value in values[0]):
        return False
    return float(values[0][0]) < float(values[0][1])


def _ranks_better(one: Score, other: Score) -> bool:
    sooner = (one.first_hit or 0) < (other.first_hit or 0)
    return sooner or (one.entries == other.entries and one.share_on_topic > other.share_on_topic)


def _search(score: Score) -> str:
    return f"With {score.label}, the search" if score.setting else "The search"


def _examined(run: Run) -> str:
    if run.records is not None:
        return count(run.records, "record")
    return f"at least {count(run.distinct, 'record')}" if run.distinct else ""


def _facts(score: Score) -> dict[str, object]:
    if score.failure:
        return {"setting": score.setting, "failure": score.failure}
    return {
        "setting": score.setting,
        "answered": score.answered,
        "share_answered": round(score.answered / len(score.asked), 4),
        "entries": score.entries,
        "share_on_topic": round(score.share_on_topic, 4),
        "first_hit": score.first_hit and round(score.first_hit, 2),
        "ranks": [asked.rank if asked.answered else None for asked in score.asked.values()],
    }


def _blocks(result: RelevanceResult, run: Run) -> Iterator[Block]:
    if run.scores:
        yield _table("Results", run)
    if wasted := list(_wasted(run.scores)):
        yield Lines("Larger is not better", wasted)
    measured = [score for score in run.scores if not score.failure]
    missed = []
    for key, ask in result.questions.items():
        if under := [score.label for score in measured if not score.asked[key].answered]:
            missed.append(ask if len(under) == len(measured) else f"{ask} ({', '.join(under)})")
    if missed:
        yield Lines("Not answered", missed)
    if result.baseline and result.baseline.at != run.at:
        yield _table(f"Baseline of {local_time(result.baseline.at)}", result.baseline)


def _table(title: str, run: Run) -> Table:
    columns = ["setting", "answered", "entries", "on topic", "first hit"]
    return Table(
        title, columns, [[score.label or "as it is", *_cells(score)] for score in run.scores]
    )


def _cells(score: Score) -> list[str]:
    if score.failure:
        return ["no result", "", "", ""]
    return [
        f"{score.answered} of {len(score.asked)} ({score.answered / len(score.asked):.0%})",
        f"{score.entries:,}",
        f"{score.share_on_topic:.0%}",
        f"{score.first_hit:.1f}" if score.first_hit else "none",
    ]
