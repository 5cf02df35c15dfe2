"""What history tells the rules."""

from collections.abc import Sequence

Sample = tuple[float, float]
"""An epoch and a value."""


class Past:
    """Samples of each finding's `measures`, oldest first, not yet including the present read.

    A value is sampled when it changes, and now and then while it stays the same; older samples
    are thinned. So a value held from its sample until the next.
    """

    def __init__(self, samples: dict[tuple[str, str], list[Sample]] | None = None) -> None:
        self.samples = samples if samples is not None else {}

    def series(self, finding_id: str, measure: str) -> Sequence[Sample]:
        return self.samples.get((finding_id, measure), ())
