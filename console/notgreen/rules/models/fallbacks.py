"""Whether a model's fallbacks would be there when it fails."""

from collections.abc import Iterator, Mapping

from notgreen.model.panes import STATES
from notgreen.rules.base import Moment, Trouble
from notgreen.rules.models.case import Case
from notgreen.text.wording import count, one_line


def fallback_troubles(case: Case, cases: Mapping[str, Case], moment: Moment) -> Iterator[Trouble]:
    model = case.model
    chains = {
        user: [cases[each] for each in ids]
        for user, ids in model.fallbacks.items()
        if all(each in cases for each in ids)
    }
    if stranded := [user for user, chain in chains.items() if all(map(is_dead, chain))]:
        first = chains[stranded[0]][0].model
        yield Trouble(
            "no-fallback",
            f"No fallback works for {', '.join(stranded)}.",
            f"Fix {first.subject}, or name a fallback that works in {model.origin}.",
            cause=first.id,
        )
    since = moment.now - moment.config.models.errors_within
    if errors := [each for each in model.unrescued if each.at >= since]:
        last = max(errors, key=lambda each: each.at)
        yield Trouble(
            "no-fallback",
            f"No fallback was tried after {count(len(errors), 'error')}, the last in {last.user}.",
            "Fix the error itself, because fallbacks do not cover every rejected request. On "
            "llama.cpp the cause is often a tool's schema, which a deep check tests.",
            quote=one_line(last.error),
        )
    shared = [
        user
        for user, chain in chains.items()
        if model.server and all(each.model.server == model.server for each in chain)
    ]
    if shared:
        yield Trouble(
            "shared-fallback",
            f"Its fallbacks for {', '.join(shared)} are on the same server.",
            "They would go down together. Add a fallback on another server.",
        )


def is_dead(case: Case) -> bool:
    return any(STATES["models"][each.state] == "fail" for each in case.troubles)
