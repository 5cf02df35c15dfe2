"""What is kept of each finding. These structs are the stored format."""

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


class Record(Struct, kw_only=True):
    changes: list[tuple[float, str]] = []
    """When each state began, oldest first."""
    samples: dict[str, list[Sample]] = {}
    seen: float = 0.0

    def enter(self, state: str, now: float) -> bool:
        """Returns whether that is a change."""
        if self.changes and (self.changes[-1][1] == state or self.changes[-1][0] > now):
            return False
        self.changes = [*self.changes, (now, state)][-MOST_CHANGES:]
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
        )

    def joined(self, other: "Record") -> "Record":
        """With what another notgreen saw of the same finding."""
        joint = Record(seen=max(self.seen, other.seen))
        for at, state in sorted([*other.changes, *self.changes], key=lambda change: change[0]):
            joint.enter(state, at)
        for name in self.samples | other.samples:
            joint.samples[name] = merged(self.samples.get(name, []), other.samples.get(name, []))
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
