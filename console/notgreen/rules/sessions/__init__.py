"""Judges sessions: what each is pinned to, and how much of its window it has used."""

from collections.abc import Iterator

from notgreen.model.evidence import Evidence
from notgreen.model.findings import Finding, instant
from notgreen.readings.sessions import Session, UnopenedStore
from notgreen.rules.base import Moment, Readings, Trouble, worst
from notgreen.rules.sessions.evidence import FreshTurns, blocks, fresh_turns
from notgreen.rules.sessions.stores import judge_store
from notgreen.rules.sessions.troubles import is_mostly_fixed, troubles, usage


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    yield from (judge_store(store, moment) for store in readings.of(UnopenedStore))
    sessions = readings.of(Session)
    fresh = fresh_turns(sessions)
    for session in sessions:
        yield moment.judged(_finding, session, fresh)


def _finding(session: Session, fresh: FreshTurns, moment: Moment) -> Finding:
    found = list(troubles(session, moment))
    shown = worst("sessions", found) if found else _untroubled(session)
    pin, tokens, window, percent = session.pin, session.tokens, session.window, session.percent
    facts = {
        "pinned_model": pin.model if pin else None,
        "default_model": session.default_model,
        "tokens": tokens,
        "window": window,
        "percent": None if percent is None else round(percent, 1),
        "compactions": session.compactions,
        "last_used": instant(session.updated_at) if session.updated_at else None,
    }
    if pin:
        facts["pinned_by"] = pin.by
    if session.parents_pin:
        facts["inherited_model"] = session.parents_pin
    if is_mostly_fixed(session):
        facts["fixed_tokens"] = session.fixed_tokens
    evidence = Evidence(
        says_from="the agent's config" if shown.state.startswith("pinned") else session.store,
        really_from=session.store,
        blocks=blocks(session, fresh) if found or session.turns else [],
        remedy=" ".join(dict.fromkeys(each.remedy for each in (shown, *found))),
        snippet=shown.snippet,
        command=session.command,
    )
    in_use = bool(found) and not session.finished
    return session.finding(
        shown.state,
        says=_says(session, shown.state),
        really=shown.really,
        also=[each.state for each in found],
        facts=facts,
        fixes=["unpin", "compact", "fresh"] if pin else ["compact", "fresh"],
        gauge=(tokens, window) if tokens is not None and window else None,
        measures={"tokens": tokens} if in_use and tokens is not None else None,
        evidence=evidence,
    )


def _says(session: Session, state: str) -> str:
    """The claim that `really` is set against: the config's model, or the session's standing."""
    if state.startswith("pinned"):
        return f"its agent uses {session.default_model or 'the default model'}"
    return "finished" if session.finished else "in use"


def _untroubled(session: Session) -> Trouble:
    over = f" It is {session.finished}." if session.finished else ""
    if session.tokens == 0:
        return Trouble("ok", f"This chat is empty.{over}")
    if session.percent is not None:
        return Trouble("ok", f"{usage(session)}.{over}")
    if session.tokens is not None:
        really = f"It holds {session.tokens:,} tokens, and the model's context window is not known."
        return Trouble("unmeasured", really, "Give the model's context size in its config.")
    if session.finished:
        return Trouble("unmeasured", f"Its size was not recorded.{over}")
    return Trouble("unmeasured", "Its size is not known until its next turn records it.")
