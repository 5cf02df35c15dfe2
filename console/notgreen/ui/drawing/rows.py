"""The parts that every row has: its verdict, its name, and what is really so."""

from notgreen.model.findings import Finding
from notgreen.model.naming import name_of
from notgreen.model.panes import ALARMS
from notgreen.ui.drawing.lines import Line, clip, fit, flat, width_of, wrap, wrapped_height

LABEL = 6
_MOST_LINES = 4
"""Only a long quotation takes more, and the detail has that whole."""


def is_problem(row: Finding) -> bool:
    return row.verdict in ALARMS or row.verdict == "note"


def style_of(row: Finding) -> str:
    return "idle" if row.silenced else row.verdict


def told(row: Finding) -> str:
    text = f"{row.really.removesuffix('.')}: {row.quote}" if row.quote else row.really
    return ("(old) " if row.as_of else "") + ("↳ " if row.cause else "") + flat(text)


def draw_label(row: Finding) -> Line:
    label = row.verdict[:4].upper()
    if row.silenced:
        label = "ACK" if row.ignored is None else "IGN"
    return [("*" if row.was else " ", "accent"), (label.ljust(LABEL - 1), style_of(row))]


def draw_name(row: Finding, width: int, with_owner: bool) -> Line:
    name, owner = name_of(row)
    tail: Line = [(f" ({owner})", "muted")] if owner and with_owner else []
    room = width - min(width_of(tail), width // 4)
    if width_of([(name, ""), *tail]) <= width:
        room = width
    style = "strong" if is_problem(row) and not row.silenced else ""
    return fit([(clip(name, room, in_the_middle=True), style), *tail], width)


def words_height(text: str, width: int, overhang: int = 0) -> int:
    return min(wrapped_height(_after(overhang, text), width), _MOST_LINES)


def draw_words(row: Finding, width: int, overhang: int = 0) -> list[Line]:
    """The first line is shorter by `overhang`."""
    lines = wrap(_after(overhang, told(row)), width)
    if rest := lines[_MOST_LINES - 1 :]:
        lines[_MOST_LINES - 1 :] = [clip(" ".join(rest), width)]
    lines[0] = lines[0][overhang:]
    return [[(line, "muted" if row.silenced else "")] for line in lines]


def _after(overhang: int, text: str) -> str:
    return f"{'_' * (overhang - 1)} {text}" if overhang else text
