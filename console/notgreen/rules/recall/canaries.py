"""A question whose answer is only in memory either comes back or does not."""

from notgreen.model.evidence import Block, Evidence, Lines, Pairs
from notgreen.model.findings import Finding, instant
from notgreen.readings.recall import Answer, CanaryResult
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import count, local_time, span

_ASK_NOW = "notgreen check --deep --only recall"
_HOW_TO_ASK = "Press D or run this to ask now. With `every` it is asked on a schedule."


def judge_canary(canary: CanaryResult, moment: Moment) -> Finding:
    answer = canary.answer
    if answer is None:
        evidence = Evidence(remedy=_HOW_TO_ASK, snippet=_ASK_NOW)
        really = "not asked yet: a deep check asks it"
        return canary.finding("not-run", says="", really=really, evidence=evidence)
    age = max(moment.now - answer.at, 0)
    ago = f"{span(age)} ago" if age >= 120 else "just now"
    shown = _trouble(canary, answer) or _pass(canary, answer, moment)
    return canary.finding(
        shown.state,
        says="" if answer.obstacle else count(len(answer.hits), "hit"),
        really=f"{shown.really} (asked {ago})",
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
        remedy = "Mend what is named above, then ask again."
        return Trouble("unknown", "could not be asked", remedy, _ASK_NOW, answer.obstacle)
    if answer.forbidden:  # first: with another project's notes for an answer, that is the cause
        really = "answered from elsewhere" if answer.missing else "forbidden text came back too"
        remedy = "Give each project its own store, or make the search filter by project."
        return Trouble("wrong-project", really, remedy, quote=", ".join(answer.forbidden))
    if answer.missing:
        nothing = "the search failed" if answer.failure else "nothing came back"
        really = "the answer is in none of the hits" if answer.hits else nothing
        remedy = (
            "Stored is not recalled. See whether Index has a gap, and let `notgreen why` follow "
            "the expected text from its file to the prompt."
        )
        return Trouble("unanswered", really, remedy, quote=answer.failure)
    if answer.rank and answer.rank > canary.max_rank:
        remedy = "See what outranks it. If transcripts do, search them and the notes apart."
        return Trouble("buried", f"at rank {answer.rank}, below the top {canary.max_rank}", remedy)
    return None


def _pass(canary: CanaryResult, answer: Answer, moment: Moment) -> Trouble:
    if moment.now - answer.at <= canary.max_age:
        return Trouble("ok", f"answered at rank {answer.rank}" if answer.rank else "answered")
    # Nothing is amiss if nobody asked for more; a schedule that is not kept is a blind spot.
    state = "unknown" if canary.scheduled and moment.live else "not-run"
    return Trouble(state, "the last pass is too old to count", _HOW_TO_ASK, _ASK_NOW)


def _blocks(canary: CanaryResult, answer: Answer) -> list[Block]:
    rows = [("asked", canary.question)]
    rows += [("not found", text) for text in answer.missing]
    rows += [("forbidden", text) for text in answer.forbidden]
    blocks: list[Block] = [Pairs("Question", rows)]
    if any(answer.hits):
        blocks.append(Lines("Hits, best first", answer.hits, first_number=1))
    return blocks
