"""What is kept of each finding. These structs are the stored format."""

import math

from msgspec import Struct

from notgreen.engine.history.series import merged
from notgreen.model.findings import Finding
from notgreen.model.panes import STATES
from notgreen.model.past import Sample

GONE = "gone"
MOST_CHANGES = 20
_WORSE_BY = 1.5
_COUNTING_PANES = ("units", "jobs")
"""Their measures are counters, which climb merely because the fault goes on."""


class Told(Struct, array_like=True):
    """What a row said during one alarm."""

    at: float
    text: str
    follows: bool
    """Another alarm explained it."""


class Record(Struct, kw_only=True, omit_defaults=True):
    changes: list[tuple[float, str]] = []
    """When each state began, oldest first."""
    samples: dict[str, list[Sample]] = {}
    seen: float = 0.0
    name: str = ""
    told: list[Told] = []
    milestones: dict[str, list[tuple[float, str]]] = {}
    """When each value of such a fact was first seen, oldest first."""

    def enter(self, state: str, now: float) -> bool:
        """Returns whether that is a change."""
        if self.changes and (self.changes[-1][1] == state or self.changes[-1][0] > now):
            return False
        self.changes = [*self.changes, (now, state)][-MOST_CHANGES:]
        return True

    def tell(self, text: str, follows: bool) -> bool:
        """Keeps the first words of the present alarm. Returns whether anything is new."""
        began = self.changes[-1][0]
        known = self.told_at(began)
        if known and known.follows >= follows:
            return False
        earlier = [told for told in self.told if told is not known]
        self.told = [*earlier, Told(began, text, follows)][-MOST_CHANGES:]
        return True

    def told_at(self, began: float) -> Told | None:
        """Another notgreen may have seen the same alarm begin a little later."""
        ended = next((at for at, _ in self.changes if at > began), math.inf)
        during = [told for told in self.told if began <= told.at < ended]
        return max(during, key=lambda told: told.follows, default=None)

    def note_milestone(self, fact: str, value: str, now: float) -> bool:
        """Returns whether that is a change."""
        values = self.milestones.get(fact, [])
        if values and (values[-1][1] == value or values[-1][0] > now):
            return False
        self.milestones[fact] = [*values, (now, value)][-MOST_CHANGES:]
        return True

    def since(self) -> float:
        """A spell of being unreadable does not restart the clock."""
        began, current = self.changes[-1]
        for at, state in reversed(self.changes):
            if state == current:
                began = at
            elif state != "unknown":
                break
        return began

    def state_at(self, moment: float) -> str | None:
        return next((state for at, state in reversed(self.changes) if at <= moment), None)

    def until(self, moment: float) -> "Record":
        return Record(
            changes=[change for change in self.changes if change[0] <= moment],
            samples={
                name: [sample for sample in series if sample[0] <= moment]
                for name, series in self.samples.items()
            },
            seen=min(self.seen, moment),
            name=self.name,
            told=[told for told in self.told if told.at <= moment],
            milestones={
                fact: [value for value in values if value[0] <= moment]
                for fact, values in self.milestones.items()
            },
        )

    def joined(self, other: "Record") -> "Record":
        """With what another notgreen saw of the same finding."""
        joint = Record(seen=max(self.seen, other.seen), name=self.name or other.name)
        for at, state in sorted([*other.changes, *self.changes], key=lambda change: change[0]):
            joint.enter(state, at)
        for name in self.samples | other.samples:
            joint.samples[name] = merged(self.samples.get(name, []), other.samples.get(name, []))
        for fact in self.milestones | other.milestones:
            for at, value in sorted(self.milestones.get(fact, []) + other.milestones.get(fact, [])):
                joint.note_milestone(fact, value, at)
        joint.told = [*other.told, *self.told]
        joint.told = [told for at, _ in joint.changes if (told := joint.told_at(at))]
        return joint


class Acknowledged(Struct, kw_only=True):
    reason: str
    until: float
    by: str
    state: str
    measure: float | None = None

    def covers(self, finding: Finding, now: float) -> bool:
        """False once it has expired, or the finding has got worse."""
        order = list(STATES[finding.pane])
        if now >= self.until or self.state not in order:
            return False
        if finding.state != self.state:
            return order.index(finding.state) > order.index(self.state)
        measure = first_measure(finding)
        if finding.pane in _COUNTING_PANES or measure is None or self.measure is None:
            return True
        return measure <= self.measure * _WORSE_BY


def first_measure(finding: Finding) -> float | None:
    return next(iter(finding.measures.values()), None)
