"""A pane as a table with columns of its own."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from msgspec import Struct
from rich.cells import cell_len

from notgreen.model.findings import Finding, urgency
from notgreen.model.naming import full_name, name_of
from notgreen.model.pane_spec import Column, PaneSpec
from notgreen.ui.drawing import cells
from notgreen.ui.drawing.lines import Line, clip, fit
from notgreen.ui.drawing.rows import (
    LABEL,
    draw_label,
    draw_name,
    draw_words,
    is_problem,
    style_of,
    told,
    words_height,
)
from notgreen.ui.folding import key_of
from notgreen.ui.sheets.entries import Entry, Sheet

_STATE, _REALLY = "STATE", "REALLY"
_GAP = 2
_NAME_AT_LEAST, _NAME_BEFORE_SPARES, _NAME_AT_MOST = 20, 32, 44
_TEXT_AT_LEAST, _TEXT_AT_MOST = 12, 32
_WORDS_AT_LEAST = 38


class Sorting(Struct, frozen=True):
    title: str
    backwards: bool = False


def table(
    spec: PaneSpec, rows: Sequence[Finding], sorting: Sorting | None, width: int, now: datetime
) -> Sheet:
    layout = _Layout(spec, rows, width)
    entries = [
        Entry(partial(layout.draw, row, now), layout.height(row), key_of(row), row)
        for row in _sorted(spec, rows, sorting)
    ]
    titles = [spec.name_title, _STATE, *(column.title for column in layout.widths)]
    return Sheet(entries, layout.heading(sorting), titles)


def _sorted(spec: PaneSpec, rows: Sequence[Finding], sorting: Sorting | None) -> list[Finding]:
    """Text from A to Z, and numbers from the highest. Empty cells come last either way."""
    if sorting is None:
        return list(rows)
    if sorting.title == _STATE:
        return sorted(rows, key=lambda row: (urgency(row)[0], row.state), reverse=sorting.backwards)
    column = next((each for each in spec.columns if each.title == sorting.title), None)

    def value(row: Finding) -> tuple[float, str] | None:
        if column and column.kind in cells.WIDTHS:
            number = cells.number_in(row, column)
            return None if number is None else (-number, "")
        text = cells.text_in(row, column) if column else name_of(row)[0]
        return (0, text.casefold()) if text else None

    valued = [(value(row), row) for row in rows]
    filled = [(found, row) for found, row in valued if found]
    filled.sort(key=lambda pair: pair[0], reverse=sorting.backwards)
    return [row for _, row in filled] + [row for found, row in valued if not found]


class _Layout:
    """What is really so stands beside the columns where there is room, else under them."""

    def __init__(self, spec: PaneSpec, rows: Sequence[Finding], width: int) -> None:
        self.title = spec.name_title
        self.with_owner = all(column.kind != "owner" for column in spec.columns)
        names = {full_name(row) if self.with_owner else name_of(row)[0] for row in rows}
        wanted = min(max(map(cell_len, {*names, f"{self.title} "})), _NAME_AT_MOST)
        self.state = max(map(cell_len, {f"{_STATE} ", *(row.state for row in rows)}))
        self.name = min(wanted, _NAME_AT_LEAST)
        wishes = {column: _wish(column, rows) for column in spec.columns}
        self.widths = {
            column: wish if column.kind in cells.WIDTHS else min(wish, _TEXT_AT_LEAST)
            for column, wish in wishes.items()
            if wish
        }
        for column in sorted(self.widths, key=lambda column: column.spare)[::-1]:
            if self._used + column.spare * (min(wanted, _NAME_BEFORE_SPARES) - self.name) > width:
                del self.widths[column]
        self.name = max(min(wanted, self.name + width - self._used), 4)
        beside = width - self._used >= _WORDS_AT_LEAST
        for column in self.widths:
            spare = max(width - self._used - beside * _WORDS_AT_LEAST, 0)
            self.widths[column] = min(wishes[column], self.widths[column] + spare)
        self.beside = beside
        self.indent = self._used + _GAP if beside else LABEL + _GAP
        self.words = width - self.indent

    @property
    def _used(self) -> int:
        return LABEL + self.name + sum(_GAP + each for each in (self.state, *self.widths.values()))

    def heading(self, sorting: Sorting | None) -> Line:
        def title(text: str, width: int, right: bool = False) -> Line:
            """The arrow takes the gap beside it."""
            if not sorting or sorting.title != text:
                return [(f"{text.rjust(width * right):{width + _GAP}}", "muted")]
            arrow = "↑" if sorting.backwards else "↓"
            return [(f"{text.rjust(width * right) + arrow:{width + _GAP}}", "accent")]

        line = [(" " * LABEL, ""), *title(self.title, self.name), *title(_STATE, self.state)]
        for column, width in self.widths.items():
            line += title(column.title, width, cells.is_right_aligned(column))
        return (
            [*line, (_REALLY, "muted")]
            if self.beside
            else [*line[:-1], (line[-1][0].rstrip(), line[-1][1])]
        )

    def height(self, row: Finding) -> int:
        if not is_problem(row):
            return 1
        return words_height(told(row), self.words) + (not self.beside)

    def draw(self, row: Finding, now: datetime) -> list[Line]:
        gap = " " * _GAP, ""
        line = [*draw_label(row), *draw_name(row, self.name, self.with_owner), gap]
        line += fit([(row.state, style_of(row))], self.state)
        for column, width in self.widths.items():
            line += [gap, *cells.draw_cell(row, column, width, now)]
        if not is_problem(row):
            return [[*line, gap, (clip(told(row), self.words), "muted")] if self.beside else line]
        words = draw_words(row, self.words)
        if self.beside:
            line += [gap, *words.pop(0)]
        return [line, *([(" " * self.indent, ""), *more] for more in words)]


def _wish(column: Column, rows: Sequence[Finding]) -> int:
    """Nothing for a column that is empty in every row."""
    if column.kind in cells.WIDTHS:
        filled = any(cells.number_in(row, column) is not None for row in rows)
        widest = cells.WIDTHS[column.kind] * filled
    else:
        texts = {cells.text_in(row, column) for row in rows}
        widest = min(max(map(cell_len, texts), default=0), _TEXT_AT_MOST)
    return widest and max(widest, len(column.title))
