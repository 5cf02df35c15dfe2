"""Rows from any pane, each in a sentence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from rich.cells import cell_len

from notgreen.model.findings import Finding
from notgreen.model.naming import full_name
from notgreen.model.panes import spec_of
from notgreen.text.wording import count
from notgreen.ui.drawing.lines import Line, clip, fit, paragraph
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
from notgreen.ui.drawing.times import lasted
from notgreen.ui.folding import key_of
from notgreen.ui.sheets.entries import Entry

_AGE_FROM = 110
_STATE_FROM = 140
_AGE = 10
_NAMED_CONSEQUENCES = 2
_LEAST_WORDS = 24


def listed(
    rows: Sequence[Finding],
    width: int,
    now: datetime,
    consequences: Mapping[str, Sequence[Finding]] = {},
    remedies: bool = False,
) -> list[Entry]:
    layout = _Layout(rows, width)
    entries = []
    for row in rows:
        under = layout.under(row, consequences.get(row.id, ()), remedies)
        height = layout.height(row) + len(under)
        entries.append(Entry(partial(layout.draw, row, now, under), height, key_of(row), row))
    return entries


class _Layout:
    """A name that is longer than the others is shown whole, and its sentence starts later."""

    def __init__(self, rows: Sequence[Finding], width: int) -> None:
        def widest(texts: set[str]) -> int:
            return max(map(cell_len, texts), default=0)

        self.width = width
        self.pane = widest({spec_of(row.pane).title for row in rows}) + 1
        short = {name for name in map(full_name, rows) if cell_len(name) <= width // 5}
        self.name = (widest(short) or width // 8) + 2
        self.state = (width >= _STATE_FROM) * (widest({row.state for row in rows}) + 2)
        self.age = (width >= _AGE_FROM) * _AGE
        self.indent = LABEL + self.pane + self.state + self.name
        if width - self.indent < _LEAST_WORDS:
            self.name, self.indent = LABEL - self.indent + self.name, LABEL
        self.words = width - self.indent - self.age

    def height(self, row: Finding) -> int:
        return words_height(told(row), self.words, self._overhang(row)) if is_problem(row) else 1

    def under(self, row: Finding, consequences: Sequence[Finding], remedies: bool) -> list[Line]:
        lines: list[Line] = []
        if consequences:
            lines.append(
                [(clip(f"↳ It also affects {_summed_up(consequences)}.", self.words), "muted")]
            )
        if remedies and row.alarming:
            lines += paragraph(row.evidence.remedy, self.words, "muted", ("→ ", "note"))
        return lines

    def draw(self, row: Finding, now: datetime, under: list[Line]) -> list[Line]:
        overhang = self._overhang(row)
        line = [*draw_label(row), (spec_of(row.pane).title.ljust(self.pane), "muted")]
        line += fit([(row.state, style_of(row))], self.state)
        line += [*draw_name(row, self.name + overhang - 2, True), ("  ", "")]
        first, *others = (
            draw_words(row, self.words, overhang)
            if is_problem(row)
            else [[(clip(told(row), self.words - overhang), "muted")]]
        )
        line = fit([*line, *first], self.width - self.age)
        if self.age and row.since and is_problem(row):
            line.append((lasted((now - row.since).total_seconds()).rjust(self.age), "muted"))
        return [line, *([(" " * self.indent, ""), *more] for more in (*others, *under))]

    def _overhang(self, row: Finding) -> int:
        return min(max(cell_len(full_name(row)) + 2 - self.name, 0), self.words - 1)


def _summed_up(rows: Sequence[Finding]) -> str:
    if len(rows) <= _NAMED_CONSEQUENCES:
        return " and ".join(map(full_name, rows))
    by_pane = Counter(spec_of(row.pane).title for row in rows)
    return ", ".join(f"{count(number, 'row')} in {title}" for title, number in by_pane.items())
