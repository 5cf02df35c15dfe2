"""Makes turns out of calls: a turn that was retried five times has failed only once."""

import re
import time
from collections.abc import Iterable, Sequence

from notgreen.access.remembered import Remembered
from notgreen.readings.model_calls import ModelCall
from notgreen.readings.model_turns import ModelTurn, Takeover
from notgreen.readings.scope import Scope

_DAY = 86400
_REFUSALS = (401, 402, 403)
_REFUSAL_WORDS = re.compile(
    r"^(billing_error|authentication_failed)|credit balance is too low|token refresh failed"
)


def failed_turn(at: float, user: str, status: int | None, error: str) -> ModelTurn:
    refused = status in _REFUSALS or bool(_REFUSAL_WORDS.search(error))
    return ModelTurn(at=at, user=user, failed=True, refused=refused, status=status, error=error)


def turns_in(calls: Iterable[ModelCall], agent: str) -> list[ModelTurn]:
    """Of one model's calls. A turn that a person or a restart cut short is no fault of its own."""
    turns = []
    for parts in _by_turn(call for call in calls if call.outcome != "aborted"):
        last, user = parts[-1], _user(parts[-1], agent)
        turn = ModelTurn(at=last.at, user=user)
        if last.outcome == "error":
            turn = failed_turn(last.at, user, last.status, last.error)
        # After a tool call, or in a heartbeat, there may be nothing left to say.
        elif last.kind in ("chat", "job") and all(call.outcome == "empty" for call in parts):
            turn.failed = True
        turn.accepted = any(call.outcome != "error" for call in parts)
        turns.append(turn)
    return turns


def takeover(
    scope: Scope, agent: str, chain: Sequence[str], place: str, calls: Sequence[ModelCall]
) -> Takeover | None:
    """`chain` is the primary model and its fallbacks, and `calls` were all meant for the first."""
    now = scope.now or time.time()
    since = max(now - _DAY, _primary_since(scope, f"{place} {agent}", chain[0], now))
    recent = (call for call in calls if call.at >= since and call.outcome != "aborted")
    endings = [parts[-1] for parts in _by_turn(call for call in recent if call.model in chain)]
    answered = [call for call in endings if call.outcome == "ok"]
    if not (rescued := [call for call in answered if call.model != chain[0]]):
        return None
    # Some runtimes store the failed try apart from the turn, and a fallback takes a while.
    ended = [c for c in endings if c.outcome == "ok" or c.model != chain[0] or c.at < now - 120]
    return Takeover(
        agent=agent,
        answered=len(answered),
        by_fallbacks=len(rescued),
        fallback=rescued[-1].model,
        goes_on=ended[-1] is rescued[-1],
    )


def _primary_since(scope: Scope, agent: str, primary: str, now: float) -> float:
    """Yesterday's primary may be today's fallback, and its turns were no takeover."""
    kept = Remembered(scope, "models", f"primary {agent}", tuple[str, float])
    known, since = kept.recall() or (primary, 0.0)
    since = min(since, now) if known == primary else now
    kept.keep((primary, since))
    return since


def _by_turn(calls: Iterable[ModelCall]) -> list[list[ModelCall]]:
    turns: dict[tuple[str, float, str], list[ModelCall]] = {}
    for call in calls:
        turns.setdefault((call.session, call.turn or call.at, call.task), []).append(call)
    return sorted(turns.values(), key=lambda parts: parts[-1].at)


def _user(call: ModelCall, agent: str) -> str:
    purpose = call.task.replace("_", " ") or {"other": "side task"}.get(call.kind, call.kind)
    return f"{purpose} of {agent}"
