"""Asks every agent of every system why it does not know something."""

import asyncio
import pickle
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from notgreen.engine.fixing.memories import search_and_offer
from notgreen.engine.plan import Plan, systems_with
from notgreen.engine.source_tree import with_found_homes
from notgreen.engine.workers.pool import Workers
from notgreen.model.answers import Answer, WhyReply
from notgreen.model.errors import Absent, Unreadable
from notgreen.readings.calls import Call, call
from notgreen.readings.scope import Scope
from notgreen.readings.searches import Search
from notgreen.text.wording import size

_AT_ONCE = 4
_LOOK_SECONDS = 0.25
_LAST = {"unknown": 1, "never-written": 2}


async def ask_why(plan: Plan, workers: Workers, text: str) -> AsyncIterator[WhyReply]:
    """What could not be searched is an `unknown` answer. Leaving the loop ends the workers."""
    asking = _Asking(workers, text, not plan.scope.read_only and (plan.scope.live or plan.demo))
    task = asyncio.ensure_future(asking.ask_all(plan))
    try:
        last = None
        while last is None or not last.done:
            await asyncio.wait([task], timeout=_LOOK_SECONDS)
            if (now := asking.so_far(task.done())) != last:
                last = now
                yield now
        task.result()
    finally:
        task.cancel()


class _Asking:
    def __init__(self, workers: Workers, text: str, may_save: bool) -> None:
        self._workers, self._text, self._may_save = workers, text, may_save
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._answers: list[Answer] = []
        self._started = self._finished = self._bytes = 0

    def so_far(self, done: bool) -> WhyReply:
        progress = f"{self._finished} of {self._started} agents, {size(self._bytes)} read"
        reply = WhyReply(
            text=self._text,
            answers=_weighed(self._answers),
            progress=progress if self._started else "",
            done=done,
        )
        return self._workers.redactor.clean(reply)

    async def ask_all(self, plan: Plan) -> None:
        arguments = pickle.dumps(((self._text,), {}))
        plan = await with_found_homes(plan, self._workers)
        await asyncio.gather(
            *(
                self._ask_system(system, Call(module, "searches", arguments), scope)
                for system, module in systems_with("why").items()
                for scope in plan.scopes_of(system)
            )
        )

    async def _ask_system(self, system: str, listing: Call, scope: Scope) -> None:
        with self._or_unknown(system, scope.place, ""):
            deadline = scope.config.refresh.deadline
            searches: list[Search] = await self._workers.ask(listing, scope, deadline, redact=False)
            self._started += len(searches)
            await asyncio.gather(*(self._ask_agent(system, search) for search in searches))

    async def _ask_agent(self, system: str, search: Search) -> None:
        scope, read = search.scope, 0
        run = call(search_and_offer, search, self._text) if self._may_save else search.run
        async with self._slots:
            with self._or_unknown(system, scope.place, search.owner):
                deadline = scope.config.refresh.deadline
                async for step in self._workers.stream(run, scope, deadline, redact=False):
                    if isinstance(step, int):
                        self._bytes, read = self._bytes + step - read, step
                    else:
                        self._answers += [
                            replace(a, system=system, place=scope.place) for a in step
                        ]
                        read = -1
                if read >= 0:
                    raise Unreadable("the search ended before it had an answer.")
        self._finished += 1

    @contextmanager
    def _or_unknown(self, system: str, place: str, owner: str) -> Iterator[None]:
        try:
            yield
        except Absent:
            pass
        except (Unreadable, OSError) as error:
            advice = f"It could not be searched: {error}"
            answer = Answer(owner=owner, diagnosis="unknown", advice=advice, complete=False)
            self._answers.append(replace(answer, system=system, place=place))


def _weighed(answers: list[Answer]) -> list[Answer]:
    """Finds come first. Where one agent has the very words, another's near match is no find."""
    if any(answer.exact and answer.path for answer in answers):
        answers = [answer if answer.exact else _without_match(answer) for answer in answers]
    return sorted(answers, key=lambda a: (_LAST.get(a.diagnosis, 0), a.system, a.place, a.owner))


def _without_match(answer: Answer) -> Answer:
    where = f"{answer.path}:{answer.line}" if answer.line else answer.path
    return Answer(
        system=answer.system,
        place=answer.place,
        owner=answer.owner,
        diagnosis="never-written" if answer.complete else "unknown",
        complete=answer.complete,
        advice=f"Only similar words were found here, at {where}. Agents do not share memory, so "
        "tell this one too, and have it save what you say.",
    )
