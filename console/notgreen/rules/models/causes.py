"""One dead server, login or key is one alarm, however many models are behind it."""

from collections.abc import Hashable, Iterable

from notgreen.model.panes import STATES
from notgreen.rules.base import Trouble
from notgreen.rules.models.case import Case


def point_to_leaders(judged: Iterable[tuple[Case, Trouble]]) -> None:
    groups: dict[Hashable, list[tuple[Case, Trouble]]] = {}
    for case, shown in judged:
        if shared := _what_failed(case, shown):
            groups.setdefault(shared, []).append((case, shown))
    for group in groups.values():
        group.sort(key=lambda member: member[0].model.id, reverse=True)
        leader = min(group, key=lambda member: _rank(*member))[0]
        for case, shown in group:
            if case is not leader:
                shown.cause = leader.model.id


def _what_failed(case: Case, shown: Trouble) -> Hashable:
    model = case.model
    if shown.state == "unreachable" and case.listing and case.listing.trouble:
        return "server", model.server
    if shown.state in ("login-expired", "login-expiring") and model.login:
        return "login", model.login.id
    if shown.state in ("refused", "cooling-down"):
        return "key", model.account
    if shown.state == "erroring":
        last = case.record.failures[-1]
        is_providers = last.status in (None, 429) or (last.status or 0) >= 500
        return ("provider", model.account, last.status) if is_providers and last.error else None
    return None


def _rank(case: Case, shown: Trouble) -> tuple[object, ...]:
    """The first to fail stays the leader, so that the next one sends no second alert."""
    model, record = case.model, case.record
    failures = {"refused": record.refusals, "erroring": record.failures}.get(shown.state)
    since = failures[0].at if failures else 0
    order = list(STATES["models"]).index(shown.state)
    return order, since, not model.primary_for, not model.fallbacks, -len(model.used_by)
