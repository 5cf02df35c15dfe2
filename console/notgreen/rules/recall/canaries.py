"""A question whose answer is only in memory either comes back or does not."""

from notgreen.model.evidence import Block, Evidence, Lines, Pairs
from notgreen.model.findings import Finding, instant
from notgreen.readings.recall import Answer, CanaryResult
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import count, duration, local_time

_ASK_NOW = "notgreen check --deep --only recall"
_HOW_TO_ASK = "Set `every` to ask it on a schedule. To ask it now, press D or run this:"


def judge_canary(canary: CanaryResult, moment: Moment) -> Finding:
    answer = canary.answer
    if answer is None:
        evidence = Evidence(remedy=_HOW_TO_ASK, snippet=_ASK_NOW)
        really = "The question has not been asked yet. A deep check asks it."
        return canary.finding("not-run", says="", really=really, evidence=evidence)
    age = max(moment.now - answer.at, 0)
    ago = f"{duration(age)} ago" if age >= 120 else "just now"
    shown = _trouble(canary, answer) or _pass(canary, answer, moment)
    return canary.finding(
        shown.state,
        says="" if answer.obstacle else count(len(answer.hits), "hit"),
        really=f"{shown.really} It was {'tried' if answer.obstacle else 'asked'} {ago}.",
        quote=shown.quote,
        facts={
            "rank": answer.rank,
            "hits": len(answer.hits),
            "missing": answer.missing,
            "forbidden": answer.forbidden,
            "asked_at": instant(answer.at).isoformat(),
        },
        measures={"rank": answer.rank} if answer.rank else {},
        evidence=Evidence(
            says_from=canary.route,
            really_from=f"its answer of {local_time(answer.at)}",
            blocks=_blocks(canary, answer),
            remedy=shown.remedy,
            snippet=shown.snippet,
            command=answer.command,
        ),
    )


def _trouble(canary: CanaryResult, answer: Answer) -> Trouble | None:
    if answer.obstacle:
        really, remedy = "The question could not be asked.", "Fix that error, and ask again:"
        return Trouble("unknown", really, remedy, _ASK_NOW, answer.obstacle)
    if answer.forbidden:  # first: with another project's notes for an answer, that is the cause
        beside = "instead of" if answer.missing else "beside"
        really = f"The search found forbidden text {beside} the answer."
        remedy = "Give each project its own store, or make the search filter by project."
        return Trouble("wrong-project", really, remedy, quote=", ".join(answer.forbidden))
    if answer.missing:
        nothing = "The search failed." if answer.failure else "The search found nothing."
        really = "None of the search's hits holds the answer." if answer.hits else nothing
        remedy = (
            "Look for a gap in the Index pane. Then run `notgreen why` with the expected text, "
            "to see where it gets lost."
        )
        return Trouble("unanswered", really, remedy, quote=answer.failure)
    if answer.rank and answer.rank > canary.max_rank:
        really = f"The answer is only hit {answer.rank}, outside the top {canary.max_rank}."
        remedy = "Look at the hits above it. If they are transcripts, search notes separately."
        return Trouble("buried", really, remedy)
    return None


def _pass(canary: CanaryResult, answer: Answer, moment: Moment) -> Trouble:
    if moment.now - answer.at <= canary.max_age:
        rank = f", as hit {answer.rank}" if answer.rank else ""
        return Trouble("ok", f"The search found the answer{rank}.")
    # Nothing is amiss if nobody asked for more; a schedule that is not kept is a blind spot.
    state = "unknown" if canary.scheduled and moment.live else "not-run"
    return Trouble(state, "The last good answer is too old to count.", _HOW_TO_ASK, _ASK_NOW)


def _blocks(canary: CanaryResult, answer: Answer) -> list[Block]:
    rows = [("asked", canary.question)]
    rows += [("not found", text) for text in answer.missing]
    rows += [("forbidden", text) for text in answer.forbidden]
    blocks: list[Block] = [Pairs("Question", rows)]
    if any(answer.hits):
        blocks.append(Lines("Hits, best first", answer.hits, first_number=1))
    return blocks
