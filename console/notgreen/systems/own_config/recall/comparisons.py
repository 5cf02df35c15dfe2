"""Measures both sides of a `[[compare]]`."""

from notgreen.config.measuring import Compare
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe
from notgreen.readings.recall import Comparison, NotAsked, Side
from notgreen.readings.scope import Scope
from notgreen.systems.own_config.declared import SLACK, SYSTEM, or_unjudged
from notgreen.systems.own_config.measuring.measurements import Measured, local_path, measure, side

OWNER = "compare"


def probe(scope: Scope, compare: Compare) -> Probe:
    return Probe(
        name=f"compare-{compare.name}",
        panes=("recall",),
        read=call(read_comparison, compare),
        path=local_path(scope, compare.left) or local_path(scope, compare.right),
        every=compare.every,
        deadline=None if _is_saved(compare) else 2 * compare.timeout + SLACK,
    )


def read_comparison(scope: Scope, compare: Compare) -> Outcome:
    if not scope.live and not _is_saved(compare):
        return Outcome(readings=[NotAsked(system=SYSTEM, owner=OWNER, subject=compare.name)])
    return or_unjudged("recall", OWNER, compare.name, lambda: _read(scope, compare))


def _is_saved(compare: Compare) -> bool:
    return compare.left.is_saved and compare.right.is_saved


def _read(scope: Scope, compare: Compare) -> Outcome:
    first, second = (
        measure(scope, wanted, compare.timeout, as_set=compare.as_sets)
        for wanted in (compare.left, compare.right)
    )
    left_label, right_label = compare.left.label or "left", compare.right.label or "right"
    if compare.as_sets:
        ours, theirs = first.values(compare.left.strip), second.values(compare.right.strip)
        left, right = side(left_label, first, ours, theirs), side(right_label, second, theirs, ours)
    else:
        left, right = _number(left_label, first), _number(right_label, second)
    reading = Comparison(
        system=SYSTEM,
        owner=OWNER,
        subject=compare.name,
        left=left,
        right=right,
        must=compare.must,
        tolerance=compare.tolerance,
        remedy=compare.remedy,
        wants_none=compare.must == "at-most" and compare.right.value == 0,
    )
    return Outcome(
        readings=[reading], examined=int(left.number + right.number) if compare.as_sets else 2
    )


def _number(label: str, measured: Measured) -> Side:
    return Side(
        label=label, number=measured.number(), origin=measured.origin, command=measured.command
    )
