"""The cells of a pane's table: each one's value to sort by, and how it looks."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from notgreen.model.evidence import Attempts
from notgreen.model.findings import Finding
from notgreen.model.naming import name_of
from notgreen.model.pane_spec import Column, Kind
from notgreen.text.amounts import dollars, rounded
from notgreen.text.wording import size
from notgreen.ui.drawing import charts
from notgreen.ui.drawing.lines import Line, clip, fit
from notgreen.ui.drawing.rows import is_problem, style_of
from notgreen.ui.drawing.times import from_now, lasted


def short_dollars(number: float) -> str:
    return dollars(number).replace("under ", "<") if number < 100 else f"${number:,.0f}"


def short_model(name: str) -> str:
    """Without its provider."""
    return name.rpartition("/")[2]


_NUMBERS: dict[Kind, Callable[[float], str]] = {
    "number": lambda number: f"{number:,.0f}" if number < 1e6 else rounded(number),
    "tokens": rounded,
    "bytes": size,
    "dollars": short_dollars,
    "percent": lambda number: f"{number:.0f}%",
    "milliseconds": lambda number: f"{number:,.0f} ms" if number >= 1 else "<1 ms",
}
WIDTHS: dict[Kind, int] = {
    "number": 7,
    "tokens": 5,
    "bytes": 6,
    "dollars": 6,
    "percent": 4,
    "milliseconds": 8,
    "time": 11,
    "age": 8,
    "gauge": 13,
    "trend": 10,
    "attempts": 8,
}
"""These hold still while values change. A column of any other kind is as wide as its text."""


def is_right_aligned(column: Column) -> bool:
    return column.kind in _NUMBERS or column.kind == "age"


def text_in(row: Finding, column: Column) -> str:
    if column.kind == "owner":
        return name_of(row)[1] or row.system
    value = row.says if column.kind == "says" else _fact(row, column)
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    text = text.partition(" (")[0]  # an aside is for the detail
    return short_model(text) if column.kind == "model" else text


def number_in(row: Finding, column: Column) -> float | None:
    """More is worse, or later."""
    match column.kind:
        case "gauge":
            return row.gauge[0] / row.gauge[1] if row.gauge and row.gauge[1] > 0 else None
        case "trend":
            return row.trend[-1] - row.trend[0] if row.trend else None
        case "attempts":
            outcomes = _attempts(row, WIDTHS["attempts"])
            return sum(each != "ran" for each in outcomes) if outcomes else None
        case "time" | "age":
            when = _time(row, column)
            return when.timestamp() * (1 if column.kind == "time" else -1) if when else None
    value = _fact(row, column)
    return value if isinstance(value, int | float) and math.isfinite(value) else None


def draw_cell(row: Finding, column: Column, width: int, now: datetime) -> Line:
    style = "" if is_problem(row) and not row.silenced else "muted"
    number = number_in(row, column) if column.kind in WIDTHS else None
    text = "" if column.kind in WIDTHS else clip(text_in(row, column), width)
    if number is None:
        return fit([(text, style)], width)
    if column.kind == "gauge":
        bar = charts.gauge(number, 1, width - 5, style_of(row))
        return fit([*bar, (f"{min(number, 9.99):.0%}".rjust(5), style)], width)
    if column.kind == "attempts":
        return fit(charts.marks(_attempts(row, width)), width)
    if column.kind == "trend":
        return fit(
            [(charts.sparkline(row.trend, width), (style and style_of(row)) or "faint")], width
        )
    if column.kind in _NUMBERS:
        text = _NUMBERS[column.kind](number)
    elif when := _time(row, column):
        since = (now - when).total_seconds()
        text = from_now(when, now) if column.kind == "time" else lasted(since)
    return fit([(text.rjust(width) if is_right_aligned(column) else text, style)], width)


def _fact(row: Finding, column: Column) -> object:
    value = row.facts.get(column.fact, row.measures.get(column.fact))
    return row.facts.get(column.otherwise) if value in (None, []) else value


def _time(row: Finding, column: Column) -> datetime | None:
    value = _fact(row, column)
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    return value if isinstance(value, datetime) and value.tzinfo else None


def _attempts(row: Finding, most: int) -> list[str]:
    found = (block for block in row.evidence.blocks if isinstance(block, Attempts))
    return next((list(block.outcomes[-most:]) for block in found), [])
