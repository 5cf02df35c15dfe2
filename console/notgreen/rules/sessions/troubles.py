"""What can be the matter with a session."""

from collections.abc import Iterator

from notgreen.readings.sessions import Pin, Session
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import count, duration

_MOSTLY = 2 / 3
_SLOWS = "Every turn sends the whole conversation again, which makes it slow and costly."


def troubles(session: Session, moment: Moment) -> Iterator[Trouble]:
    if session.pin and not session.pin.given and not session.finished:
        yield _pinned(session, session.pin)
    limits = moment.config.sessions
    long_over = session.finished and moment.now - (session.updated_at or 0) > limits.finished_for
    if (session.percent or 0) >= limits.heavy_percent and not long_over:
        yield _weight(session, moment)
    if session.unsaved and not session.finished:
        yield Trouble(
            "unsaved",
            f"It was compacted {count(session.unsaved, 'time')} without saving its memories first.",
            "The agent may have lost what was only said in this chat. Write what matters to a "
            "memory file, and check that saving before a compaction is on and its model answers.",
            session.save_snippet,
        )


def usage(session: Session) -> str:
    return f"This chat fills {session.percent:.0f}% of the model's context window"


def is_mostly_fixed(session: Session) -> bool:
    return bool(session.tokens) and session.fixed_tokens >= _MOSTLY * (session.tokens or 0)


def _typed(session: Session, fix: str) -> str:
    return session.refusals[fix][1] if fix in session.refusals else ""


def _pinned(session: Session, pin: Pin) -> Trouble:
    typed = _typed(session, "unpin")
    how = "Unpin it."
    if typed:
        how = f"Type {typed} in that chat. That clears the pin, and starts a new conversation."
    if pin.stops_fallbacks:
        how = f"While it is pinned, no fallback model steps in. {how}"
    if pin.is_default:
        really = f"This chat is pinned to its agent's own model, by {pin.by}."
        remedy = f"It will keep that model when you change the agent's. {how}"
        return Trouble("pinned-default", really, remedy, typed)
    paid = ", a paid model" if pin.paid else ""
    really = f"This chat is pinned to {pin.model}{paid}, by {pin.by}."
    really += " Its fallback models are off." if pin.stops_fallbacks else ""
    really += f" Type {typed} there to start over without the pin." if typed else ""
    return Trouble("pinned", really, f"A pin outlasts config edits and restarts. {how}", typed)


def _weight(session: Session, moment: Moment) -> Trouble:
    spent = _why_not_used_again(session, moment)
    bloated = not spent and (session.percent or 0) >= moment.config.sessions.bloated_percent
    state, really = "bloated" if bloated else "heavy", usage(session)
    if is_mostly_fixed(session):
        are_files = session.bootstrap_chars >= session.fixed_tokens
        part = "bootstrap files" if are_files else "tools"
        how = "Budgets lists the files to shorten." if are_files else "Give the agent fewer tools."
        remedy = f"Every prompt carries the {part}, so compacting or a new session will not help."
        return Trouble(state, f"{really}, mostly with {part}.", f"{remedy} {how}")
    if spent:
        remedy = "Nothing needs doing unless it is used again."
        return Trouble(state, f"{really}, but {spent}.", remedy)
    if typed := _typed(session, "compact"):
        how = (
            f"Type {typed} in that chat to shorten it, or {_typed(session, 'fresh')} to start over."
        )
        return Trouble(
            state, f"{really}. {how}" if bloated else f"{really}.", f"{_SLOWS} {how}", typed
        )
    remedy = f"{_SLOWS} Compact it, or start a fresh session."
    return Trouble(state, f"{really}.", remedy)


def _why_not_used_again(session: Session, moment: Moment) -> str:
    if session.finished:
        return f"it is {session.finished}"
    if session.resets_at is not None and session.resets_at <= moment.now:
        return "its next message starts a new session"
    dormant_after = moment.config.sessions.dormant_after
    if session.updated_at and moment.now - session.updated_at > dormant_after:
        return f"nobody has used it for over {duration(dormant_after)}"
    return ""
