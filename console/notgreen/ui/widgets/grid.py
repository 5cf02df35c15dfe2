"""How the overview shares the terminal among the panes."""

from collections.abc import Sequence

from msgspec import Struct

from notgreen.model.findings import Finding
from notgreen.ui.drawing.rows import Columns, is_problem

_COLUMNS_FROM = ((230, 3), (140, 2), (100, 1))
_LEAST_HEIGHT = 24
_MOST_MEASURED = 100


class Grid(Struct):
    columns: int
    heights: list[int]


def plan_grid(panes: Sequence[Sequence[Finding]], width: int, height: int) -> Grid | None:
    """None where one list of problems makes better use of the room."""
    columns = min(next((n for least, n in _COLUMNS_FROM if width >= least), 0), len(panes))
    if not columns or height < _LEAST_HEIGHT:
        return None
    frame = 1 if columns == 1 else 2
    bands = [panes[at : at + columns] for at in range(0, len(panes), columns)]
    wishes = [
        [
            max(wanted) + frame
            for wanted in zip(
                *(wanted_lines(rows, width // len(band) - 3, True) for rows in band), strict=True
            )
        ]
        for band in bands
    ]
    heights = [frame + 1] * len(bands)
    spare = height - sum(heights)
    # A line at a time, in turn: first for problems, then for healthy rows, then as air.
    for limits in (*zip(*wishes, strict=True), [height] * len(bands)):
        while spare > 0 and (short := [at for at, n in enumerate(limits) if heights[at] < n]):
            for at in short[:spare]:
                heights[at] += 1
            spare -= len(short[:spare])
    return Grid(columns, heights)


def wanted_lines(rows: Sequence[Finding], width: int, remedies: bool) -> tuple[int, int, int]:
    """For its problems, for those with nothing cut short, and for its other rows too."""
    rows = rows[:_MOST_MEASURED]
    columns = Columns.fitting(rows, max(width, 20))
    least = [columns.least_lines(row, remedies) for row in rows]
    problems = sum(lines for row, lines in zip(rows, least, strict=True) if is_problem(row))
    wrapped = sum(map(columns.wrapped_lines, rows))
    return problems, problems + wrapped, sum(least) + wrapped
