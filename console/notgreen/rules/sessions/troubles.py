"""What can be the matter with a session."""

from collections.abc import Iterator

from notgreen.readings.sessions import Pin, Session
from notgreen.rules.base import Moment, Trouble
from notgreen.text.wording import count, span

_MOSTLY = 2 / 3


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
            f"compacted {count(session.unsaved, 'time')} with no save step",
            "What was only said in chat may be gone from the model's view: write what matters to "
            "a memory file, and make sure that the save step is on and its model answers.",
            session.save_snippet,
        )


def usage(session: Session) -> str:
    return f"{session.percent:.0f}% of its window: {session.tokens:,} of {session.window:,} tokens"


def is_mostly_fixed(session: Session) -> bool:
    return bool(session.tokens) and session.fixed_tokens >= _MOSTLY * (session.tokens or 0)


def _pinned(session: Session, pin: Pin) -> Trouble:
    typed = session.instead.get("unpin", "")
    how = "Type this in that chat, which also discards the conversation." if typed else "Unpin it."
    fallbacks = "; fallbacks are off" if pin.stops_fallbacks else ""
    if pin.is_default:
        really = f"pinned to its agent's own model by {pin.by}{fallbacks}"
        remedy = f"It is harmless until the default changes: this session will not follow. {how}"
        return Trouble("pinned-default", really, remedy, typed)
    really = f"pinned to {pin.model}{' (paid)' if pin.paid else ''} by {pin.by}{fallbacks}"
    return Trouble("pinned", really, f"A pin outlasts config edits and restarts. {how}", typed)


def _weight(session: Session, moment: Moment) -> Trouble:
    spent = _why_not_used_again(session, moment)
    bloated = not spent and (session.percent or 0) >= moment.config.sessions.bloated_percent
    state, really = "bloated" if bloated else "heavy", usage(session)
    if is_mostly_fixed(session):
        part = "bootstrap files" if session.bootstrap_chars >= session.fixed_tokens else "tools"
        where = "Budgets lists them" if part == "bootstrap files" else "Allow it fewer of them"
        remedy = f"The weight is {part}, which every prompt carries and compaction cannot shed."
        return Trouble(state, f"{really}, mostly {part}", f"{remedy} {where}.")
    if spent:
        return Trouble(state, f"{really}; {spent}", "Nothing needs doing unless it is used again.")
    typed = session.instead.get("compact", "")
    how = "Type this in that chat to compress it." if typed else "Compact it, or start afresh."
    return Trouble(
        state, really, f"Every turn sends all of this again, which slows it. {how}", typed
    )


def _why_not_used_again(session: Session, moment: Moment) -> str:
    if session.finished:
        return session.finished
    if session.resets_at is not None and session.resets_at <= moment.now:
        return "its next turn starts afresh"
    dormant_after = moment.config.sessions.dormant_after
    if session.updated_at and moment.now - session.updated_at > dormant_after:
        return f"unused for over {span(dormant_after)}"
    return ""
