"""Finds where `save` would add a fact: for the answers of `why`, and again for the gate."""

import pickle
from collections.abc import Iterator
from contextlib import suppress

from notgreen.engine.plan import Plan, systems_with
from notgreen.engine.workers.pool import Workers
from notgreen.model.answers import Answer
from notgreen.model.errors import Absent, Unreadable
from notgreen.model.fixes import Options, Refused
from notgreen.readings.calls import Call, call
from notgreen.readings.scope import Scope
from notgreen.readings.searches import Memory, Search

_IN_NO_FILE = ("only-in-chat", "compacted-away", "refused")
"""Not `pruned`: a tool's output is outside text, which nobody has told the agent to believe."""


def search_and_offer(scope: Scope, search: Search, text: str) -> Iterator[int | list[Answer]]:
    """Runs in a worker. An answer gets `save_to` only if at least the words asked for would fit."""
    for step in search.run(scope):
        lost = [] if isinstance(step, int) else [a for a in step if a.diagnosis in _IN_NO_FILE]
        if lost and search.memories:
            with suppress(Unreadable, Absent):
                memories: list[Memory] = search.memories(scope)
                for answer in lost:
                    if memory := next((m for m in memories if answer.owner in m.owners), None):
                        _offer(scope, answer, memory, text)
        yield step


def _offer(scope: Scope, answer: Answer, memory: Memory, text: str) -> None:
    try:
        memory.save(scope).preview(Options(fact=text))
    except (Refused, OSError) as error:
        answer.advice += f" notgreen cannot save it now. {error}"
    else:
        answer.save_to = memory.id


async def save_offer(plan: Plan, workers: Workers, memory_id: str) -> tuple[Call, Scope]:
    """Raises `Refused`."""
    system = memory_id.removeprefix("budgets/").partition("/")[0].partition("@")[0]
    module = systems_with("why").get(system)
    reason = f"No agent here has a memory with the id {memory_id}. `notgreen why` prints the id."
    for scope in plan.scopes if module else ():
        listing = Call(str(module), "searches", pickle.dumps((("",), {})))
        asking, deadline = call(_named, listing, memory_id), scope.config.refresh.deadline
        try:
            found: tuple[Call, Scope] | None = await workers.ask(asking, scope, deadline, False)
        except Absent:
            continue
        except Unreadable as error:
            reason = f"The agent's memory could not be read: {error}"
        else:
            if found:
                return found
    raise Refused(reason)


def _named(scope: Scope, listing: Call, memory_id: str) -> tuple[Call, Scope] | None:
    searches: list[Search] = listing(scope)
    named = [search for search in searches if f"/{search.owner}/" in memory_id]
    for search in named or searches:  # another agent's folder may hang
        with suppress(Absent):
            for memory in search.memories(search.scope) if search.memories else ():
                if memory.id == memory_id:
                    return memory.save, search.scope
    return None
