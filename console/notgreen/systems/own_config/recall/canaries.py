"""Asks a `[[recall]]` question when that is wanted, and otherwise recalls the last answer."""

import time

from notgreen.config.recall import DAY, Canary
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.recall import Answer, CanaryResult
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.declared import SLACK, SYSTEM
from notgreen.systems.own_config.recall.last_answers import LastAnswer

OWNER = "canary"


def probe(scope: Scope, canary: Canary) -> Probe:
    return Probe(
        name=f"canary-{canary.name}",
        panes=("recall",),
        read=call(read_canary, canary),
        every=min(canary.every, scope.config.refresh.poll) if canary.every else None,
        deadline=canary.timeout + SLACK,
        depth="either",
    )


def read_canary(scope: Scope, canary: Canary) -> Outcome:
    answer = _answer(scope, canary)
    reading = CanaryResult(
        system=SYSTEM,
        owner=OWNER,
        subject=canary.name,
        answer=answer,
        question=canary.ask,
        route=f"{canary.via} search" if canary.via else canary.url or canary.command[0],
        max_rank=canary.max_rank,
        max_age=canary.max_age or (2 * canary.every + canary.timeout if canary.every else DAY),
        scheduled=canary.every is not None,
    )
    return Outcome(readings=[reading], examined=len(answer.hits) if answer else 0)


def _answer(scope: Scope, canary: Canary) -> Answer | None:
    now = scope.now or time.time()
    last = LastAnswer(scope, canary, now)
    due = canary.every is not None and now - last.asked_at >= canary.every
    if scope.read_only or not scope.live or not (scope.deep or due):
        return last.answer
    # Noted first: a question that we cannot remember would be asked, and paid for, at every poll.
    if (trouble := last.keep(last.answer)) and not scope.deep:
        return Answer(at=now, obstacle=f"Its answer could not be saved: {trouble}")
    from notgreen.systems.own_config.recall.asking import ask  # most reads only recall

    answer = ask(scope, canary)
    last.keep(answer)
    return answer
