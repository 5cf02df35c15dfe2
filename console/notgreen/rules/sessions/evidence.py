"""Turn times beside a fresh session's, which tell a slow model from a heavy session."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from operator import attrgetter
from statistics import median

from notgreen.model.evidence import Block, Pairs, Table
from notgreen.readings.sessions import Session, Turn
from notgreen.text.wording import count, local_time

FreshTurns = dict[tuple[str, str, str], list[Turn]]
"""First turns, by system, place and model."""

_SECONDS = attrgetter("seconds")
_MUCH_SLOWER = 2


def fresh_turns(sessions: list[Session]) -> FreshTurns:
    """Only those of one model call: a first turn full of tool calls says nothing of the model."""
    fresh: FreshTurns = defaultdict(list)
    for session in sessions:
        if (turn := session.first_turn) and turn.calls == 1 and not turn.failure:
            fresh[session.system, session.place, turn.model].append(turn)
    for turns in fresh.values():
        turns.sort(key=_SECONDS)
    return fresh


def blocks(session: Session, fresh: FreshTurns) -> list[Block]:
    found: list[Block] = [Pairs("Session", _particulars(session))]
    if session.turns:
        columns = ["started", "took", "calls", "prompt tokens", "model", "outcome"]
        found.append(Table("Recent turns", columns, [_row(turn) for turn in session.turns]))
    if answered := [turn for turn in session.turns if not turn.failure]:
        model = answered[-1].model
        own = [turn for turn in answered if turn.model == model]
        others = fresh.get((session.system, session.place, model), [])
        found.append(Pairs(f"Turn time on {model}", _comparison(own, others)))
    if session.answerers:
        rows = [[a.model, f"{a.calls:,}", "paid" if a.paid else ""] for a in session.answerers]
        found.append(Table("Models that really answered", ["model", "calls", "cost"], rows))
    return found


def _particulars(session: Session) -> list[tuple[str, str]]:
    pin, bootstrap = session.pin, session.bootstrap_chars
    rows = {
        "agent's model": session.default_model,
        "pinned to": pin and f"{pin.model}, by {pin.by}",
        "inherits the pin": session.parents_pin,
        "last prompt": session.tokens is not None and f"{session.tokens:,} tokens",
        "context window": session.window and f"{session.window:,} tokens",
        "instructions and tools": session.fixed_tokens and _fixed_part(session),
        "bootstrap files": bootstrap and f"{bootstrap:,} characters",
        "compactions": session.compactions,
        "last used": session.updated_at and local_time(session.updated_at),
    }
    return [(label, str(value)) for label, value in rows.items() if value]


def _fixed_part(session: Session) -> str:
    if session.fixed_tokens == session.tokens:  # the estimate was higher, and has been capped
        return "nearly all of that prompt"
    return f"about {session.fixed_tokens:,} tokens of every prompt"


def _row(turn: Turn) -> list[str]:
    prompt = f"{turn.prompt_tokens:,}" if turn.prompt_tokens else ""
    took, outcome = f"{turn.seconds:.1f} s", turn.failure or "answered"
    return [local_time(turn.at), took, str(turn.calls), prompt, turn.model, outcome]


def _comparison(own: list[Turn], fresh: list[Turn]) -> list[tuple[str, str]]:
    here = median(turn.seconds for turn in own)
    rows = [("this session", f"{here:.1f} s, the median of {count(len(own), 'turn')}")]
    # Every session is compared with all the others, so they are sorted once and never walked.
    at = bisect_left(fresh, own[-1].seconds, key=_SECONDS)
    end = bisect_right(fresh, own[-1].seconds, key=_SECONDS)
    if own[-1] in fresh[at:end]:
        fresh = fresh[:at] + [turn for turn in fresh[at:end] if turn != own[-1]] + fresh[end:]
    if not fresh:
        return [*rows, ("a new session", "There is none on this model to compare with.")]
    there = (fresh[(len(fresh) - 1) // 2].seconds + fresh[len(fresh) // 2].seconds) / 2
    rows.append(
        ("a new session", f"{there:.1f} s, the median of {count(len(fresh), 'first turn')}")
    )
    per_call = median(turn.seconds / turn.calls for turn in own)
    if here < _MUCH_SLOWER * there or here < there + 1:
        return [*rows, ("so", "This session is not much slower than a new one.")]
    if per_call < _MUCH_SLOWER * there:
        return [*rows, ("so", "Its turns are long because each calls the model many times.")]
    return [*rows, ("so", "It is this session that is slow, not the model.")]
