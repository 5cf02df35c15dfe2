"""Gauges, sparklines, strips of attempts and calendars."""

import math
from collections.abc import Sequence
from datetime import timedelta

from notgreen.model.evidence import Attempts, Calendar
from notgreen.ui.drawing.lines import Line, flow

_LEVELS = "▁▂▃▄▅▆▇█"
_MARKS = {
    "ran": ("●", "ok"),
    "skipped": ("○", "warn"),
    "failed": ("✗", "fail"),
    "running": (">", "accent"),
}
_MOST_WEEKS = 14


def gauge(used: float, cap: float, width: int, style: str) -> Line:
    share = min(max(used / cap, 0.0), 1.0) if cap > 0 and math.isfinite(used / cap) else 1.0
    # It looks full only when it is, and empty likewise.
    cells = width if share == 1 else min(math.ceil(share * width - 0.5) or share > 0, width - 1)
    return [("━" * cells, style), ("─" * (width - cells), "faint")]


def sparkline(values: Sequence[float], width: int) -> str:
    values = values[-width:]
    low, high = min(values, default=0.0), max(values, default=0.0)
    scale = (len(_LEVELS) - 1) / (high - low) if high > low else 0
    return "".join(_LEVELS[round((value - low) * scale)] for value in values)


def marks(outcomes: Sequence[str]) -> Line:
    return [_MARKS[outcome] for outcome in outcomes]


def attempts(block: Attempts, width: int) -> list[Line]:
    spaced = ([(f"{mark} ", style)] for mark, style in marks(block.outcomes))
    legend: Line = []
    for outcome, (mark, style) in _MARKS.items():
        if number := sum(each == outcome for each in block.outcomes):
            legend += [(mark, style), (f" {number} {outcome}  ", "muted")]
    return [*flow(spaced, width), legend]


def calendar(block: Calendar) -> list[Line]:
    covered, missing = set(block.covered), set(block.missing)
    monday = max(block.first, block.last - timedelta(weeks=_MOST_WEEKS))
    monday -= timedelta(monday.weekday())
    lines: list[Line] = [[("          Mo  Tu  We  Th  Fr  Sa  Su", "muted")]]
    month = ""
    while monday <= block.last:
        days = [monday + timedelta(offset) for offset in range(7)]
        label = f"{min(days[-1], block.last):%b %Y}"
        line: Line = [(f"{label if label != month else '':9}", "muted")]
        for day in days:
            if not block.first <= day <= block.last:
                line.append(("    ", ""))
            elif day in missing:
                line.append((f"[{day.day:2}]", "fail"))
            else:
                line.append((f" {day.day:2} ", "ok") if day in covered else ("  · ", "faint"))
        lines.append(line)
        monday, month = monday + timedelta(7), label
    legend = [("[ ]", "fail"), (" missing  ", "muted"), ("·", "faint"), (" none due", "muted")]
    return [*lines, legend]
