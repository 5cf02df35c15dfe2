"""Samples of one measure, kept few however long it is watched."""

from notgreen.model.past import Sample

MOST_SAMPLES = 120
RESAMPLE_SECONDS = 600.0
"""How often a value that stays the same is noted."""
_CLOSEST_SECONDS = 5.0


def add_sample(series: list[Sample], now: float, value: float) -> bool:
    """Returns whether the series changed. A level stretch keeps only its two ends."""
    if series:
        last_at, last = series[-1]
        if now <= last_at or (value == last and now - last_at < RESAMPLE_SECONDS):
            return False
    if len(series) > 1:
        level = series[-2][1] == series[-1][1] == value
        if level or now - series[-2][0] < _CLOSEST_SECONDS:
            series.pop()
    series.append((now, value))
    _thin(series)
    return True


def merged(ours: list[Sample], theirs: list[Sample]) -> list[Sample]:
    both = sorted(dict([*theirs, *ours]).items())
    series = [
        sample
        for index, sample in enumerate(both)
        if index in (0, len(both) - 1) or not both[index - 1][1] == sample[1] == both[index + 1][1]
    ]
    _thin(series)
    return series


def _thin(series: list[Sample]) -> None:
    """Drop the samples that are closest together for their age, so the recent past stays sharp."""
    if len(series) <= MOST_SAMPLES:
        return
    now = series[-1][0]

    def hole_left(index: int) -> float:
        return (series[index + 1][0] - series[index - 1][0]) / (now - series[index][0])

    # Every other one, so that no two neighbours go at once; a tenth, so that this is seldom done.
    while len(series) > MOST_SAMPLES:
        candidates = sorted(range(1, len(series) - 1, 2), key=hole_left)
        for index in sorted(candidates[: MOST_SAMPLES // 10], reverse=True):
            del series[index]
