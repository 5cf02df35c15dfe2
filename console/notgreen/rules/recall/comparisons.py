"""Count both sides."""

from notgreen.model.evidence import Block, Evidence, Lines
from notgreen.model.findings import Finding
from notgreen.readings.recall import Comparison, Side
from notgreen.text.wording import count

_REMEDY = "Fix the step between the two sides. The evidence has a command that shows each."
_NOTHING = (
    "Check that each side reads the store that is in use. "
    'If both should be empty, set must = "at-most" and right = { value = 0 }.'
)


def judge_comparison(comparison: Comparison) -> Finding:
    left, right = comparison.left, comparison.right
    difference, fault = _difference(comparison)
    tolerance = 0 if comparison.must == "both-nonzero" else comparison.tolerance
    figures = f"{_figure(left)}, {_figure(right)}"
    state, really, remedy = "ok", f"The comparison holds: {figures}.", ""
    if not left.number and not right.number and not comparison.wants_none:
        state, really, remedy = "unknown", "Both sides are empty, which proves nothing.", _NOTHING
    elif comparison.must == "subset" and not left.number:
        state, really = "unknown", f"There is nothing in {left.label} to compare."
        remedy = "Check that it reads the store that is in use."
    elif difference > tolerance:
        state, really, remedy = "mismatch", f"{fault}: {figures}.", comparison.remedy or _REMEDY
    elif difference:
        really = f"{fault}: {figures}. That is within the tolerance."
    return comparison.finding(
        state,
        says=_figure(left),
        really=really,
        facts={
            "left": left.number,
            "right": right.number,
            "must": comparison.must,
            "difference": difference,
            "only_left": left.examples,
            "only_right": right.examples,
        },
        measures={"difference": difference},
        evidence=Evidence(
            says_from=left.origin,
            really_from=right.origin,
            blocks=lists_of_strays(left, right),
            remedy=remedy,
            command=commands_of(left, right),
        ),
    )


def lists_of_strays(*sides: Side) -> list[Block]:
    return [
        Lines(f"Only in {side.label} ({side.alone:,})", side.examples)
        for side in sides
        if side.alone
    ]


def commands_of(*sides: Side) -> str:
    return "\n".join(side.command for side in sides if side.command)


def _difference(comparison: Comparison) -> tuple[float, str]:
    left, right, must = comparison.left, comparison.right, comparison.must
    if must in ("same-set", "subset"):
        sides = [left] if must == "subset" else [left, right]
        faults = [f"{count(s.alone, 'value')} only in {s.label}" for s in sides if s.alone]
        return sum(side.alone for side in sides), f"It found {' and '.join(faults)}"
    if must == "both-nonzero":
        idle = right if left.number else left
        return int(not idle.number), f"The count of {idle.label} is zero"
    excess = round(left.number - right.number, 9)
    if must == "at-most":
        return max(excess, 0), f"The count of {left.label} is {excess:,} too high"
    if must == "at-least":
        return max(-excess, 0), f"The count of {left.label} is {-excess:,} too low"
    return abs(excess), f"The counts are {abs(excess):,} apart"


def _figure(side: Side) -> str:
    return f"{side.label} {side.number:,}"
