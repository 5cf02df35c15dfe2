"""Works the timeline out from what history keeps of each row, and from the log of fixes."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from notgreen.engine.history.records import GONE, Record
from notgreen.model.events import Event
from notgreen.model.findings import instant
from notgreen.model.fixes import Attempt
from notgreen.model.panes import ALARMS, STATES, Verdict, meaning_of, spec_of
from notgreen.text.wording import duration

_BLIP_SECONDS = 60.0
"""A read that failed for less than this is not worth a line."""
_OUTCOMES: dict[str, tuple[Verdict, str]] = {
    "fixed": ("ok", "which fixed it"),
    "improving": ("note", "which helped"),
    "no effect": ("warn", "which had no effect"),
    "failed": ("fail", "which failed"),
}


class _Spell(Struct):
    began: float
    state: str
    ended: float | None = None
    then: str = ""


def events_in(
    records: Iterable[tuple[str, Record]], attempts: Iterable[Attempt], since: float, now: float
) -> list[Event]:
    """Newest first."""
    events: list[Event] = []
    names = {}
    for key, record in records:
        events += _of_row(key, record, now)
        names[key] = record.name
    events += _of_fixes(attempts, names)
    wanted = [event for event in events if int(since) <= event.at.timestamp() <= now]
    return sorted(wanted, key=lambda event: event.at)[::-1]


def _of_row(key: str, record: Record, now: float) -> Iterator[Event]:
    pane = key.partition("/")[0]
    verdicts = STATES.get(pane, {})
    event = partial(Event, finding=key, pane=pane, name=_name(key, record.name))
    for spell in _spells(record, verdicts):
        told = record.told_at(spell.began)
        brief = (spell.ended or now) - spell.began < _BLIP_SECONDS
        if (told and told.follows) or (spell.state == "unknown" and brief):
            continue
        seconds = None if spell.ended is None else round(spell.ended - spell.began)
        alarm = partial(event, state=spell.state, seconds=seconds)
        text = told.text if told else meaning_of(pane, spell.state)
        yield alarm(at=instant(spell.began), kind="began", verdict=verdicts[spell.state], text=text)
        if spell.ended is not None and verdicts.get(spell.then) not in ALARMS:
            verdict = "ok" if verdicts.get(spell.then) == "ok" else "idle"
            what = "It is gone" if spell.then == GONE else f"It is {spell.then} now"
            what = "It is well again" if verdict == "ok" else what
            text = f"{what}, after {duration(spell.ended - spell.began)}."
            yield alarm(at=instant(spell.ended), kind="ended", verdict=verdict, text=text)
    for fact, milestone in spec_of(pane).milestones.items():
        for (_, old), (at, new) in pairwise(record.milestones.get(fact, ())):
            text = milestone.text.format(old=old, new=new)
            noted = event(at=instant(at), kind=milestone.kind, verdict="note", text=text)
            system = key.split("/")[1]
            yield replace(noted, name=system, state=new) if milestone.of_the_system else noted


def _spells(record: Record, verdicts: Mapping[str, Verdict]) -> list[_Spell]:
    """Each alarm from its start to its end. One goes on through a time when it was unreadable."""
    spells: list[_Spell] = []
    for at, state in record.changes:
        if spells and (last := spells[-1]).ended is None:
            if state in (last.state, "unknown"):
                continue
            last.ended, last.then = at, state
        if verdicts.get(state) in ALARMS:
            spells.append(_Spell(at, state))
    return spells


def _of_fixes(attempts: Iterable[Attempt], names: Mapping[str, str]) -> Iterator[Event]:
    for attempt in attempts:
        if attempt.result and attempt.result.effect in _OUTCOMES:
            verdict, outcome = _OUTCOMES[attempt.result.effect]
            yield Event(
                at=attempt.at,
                kind="fix",
                finding=attempt.finding,
                pane=attempt.finding.partition("/")[0],
                name=_name(attempt.finding, names.get(attempt.finding, "")),
                verdict=verdict,
                text=f"{attempt.user} ran the fix {attempt.fix}, {outcome}.",
            )


def _name(key: str, kept: str) -> str:
    """The first release kept no names."""
    return kept or " ".join(key.split("/")[1:])
