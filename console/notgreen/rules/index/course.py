"""What history says of a gap: is it standing still, or closing, and how fast?"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from notgreen.model.past import Sample
from notgreen.rules.base import Moment
from notgreen.text.wording import duration


class Course(Struct, kw_only=True):
    still_for: float = 0.0
    """How long the gap has been open with none of it indexed."""
    per_minute: float | None = None
    """How fast it closes, if it has lately been seen to."""
    seconds_left: float | None = None

    @property
    def pace(self) -> str:
        if self.per_minute is None or self.seconds_left is None:
            return ""
        return f" That will take about {duration(self.seconds_left)}."

    @property
    def facts(self) -> dict[str, float | None]:
        return {
            "still_for_seconds": round(self.still_for),
            "per_minute": self.per_minute and round(self.per_minute, 2),
            "seconds_left": self.seconds_left and round(self.seconds_left),
        }


def course_of(finding_id: str, measures: dict[str, float], moment: Moment) -> Course:
    """From the `gap`, `stored` and `indexed` measures."""
    gaps, stored, indexed = (
        [*moment.past.series(finding_id, name), (moment.now, measures[name])]
        for name in ("gap", "stored", "indexed")
    )
    if not measures["gap"]:
        return Course()
    window = moment.config.index.draining_within
    still_since = start = gaps[0][0]
    gained = 0.0
    for (before, was), (after, gap) in pairwise(gaps):
        # Rows that were deleted, or a store that began again, close a gap and recover nothing.
        reset = value_at(stored, after) < value_at(stored, before)
        risen = value_at(indexed, after) - value_at(indexed, before)
        caught_up = 0 if reset else min(was - gap, risen)
        if not was or caught_up > 0:
            still_since = after
        if gap > was or reset:
            gained = 0
        elif caught_up > 0 and moment.now - after <= window:
            start = start if gained else before
            gained += caught_up
    course = Course(still_for=moment.now - still_since)
    if gained and moment.now > start:
        course.per_minute = 60 * gained / (moment.now - start)
        course.seconds_left = 60 * measures["gap"] / course.per_minute
    return course


def value_at(series: Sequence[Sample], moment: float) -> float:
    """The value that held then; before the first sample, that sample's."""
    return series[max(bisect_right(series, moment, key=lambda sample: sample[0]) - 1, 0)][1]


def held_for(series: Sequence[Sample], value: float, now: float) -> float:
    since = now
    for at, earlier in reversed(series):
        if earlier != value:
            break
        since = at
    return now - since
