"""The blocks that evidence and previews are made of."""

from rich.cells import cell_len

from notgreen.model.evidence import Attempts, Block, Calendar, Lines, Pairs, Table
from notgreen.ui.drawing import charts
from notgreen.ui.drawing.lines import Line, clip, fit, paragraph, section

_INDENT = ("  ", "")
_WIDEST_LABEL = 24
_NARROWEST_COLUMN = 6


def draw_block(block: Block, width: int) -> list[Line]:
    inner = width - len(_INDENT[0])
    match block:
        case Pairs():
            lines = pairs(block.rows, inner)
        case Table():
            lines = table(block.columns, block.rows, inner)
        case Lines():
            lines = _quoted(block, inner)
        case Attempts():
            lines = charts.attempts(block, inner)
        case Calendar():
            lines = charts.calendar(block)
    return section(block.title, indented(lines))


def indented(lines: list[Line]) -> list[Line]:
    return [[_INDENT, *line] for line in lines]


def pairs(rows: list[tuple[str, str]], width: int, style: str = "muted") -> list[Line]:
    widest = min(max((cell_len(label) for label, _ in rows), default=0), _WIDEST_LABEL, width // 3)
    lines: list[Line] = []
    for label, value in rows:
        if cell_len(label) > widest:
            lines += paragraph(label, width, style)
            label = ""
        lead = label + " " * (widest + 2 - cell_len(label))
        lines += paragraph(value or " ", width, lead=(lead, style))
    return lines


def table(columns: list[str], rows: list[list[str]], width: int) -> list[Line]:
    """The widest columns give way first. The last one wraps."""
    widths = [
        max(cell_len(row[at]) for row in [columns, *rows] if at < len(row))
        for at in range(len(columns))
    ]
    surplus = sum(widths) + 2 * (len(widths) - 1) - width
    while surplus > 0 and (widest := max(widths)) > _NARROWEST_COLUMN:
        cut = min(surplus, max(widest // 8, 1))
        widths[widths.index(widest)] -= cut
        surplus -= cut
    lines: list[Line] = []
    for row, style in [(columns, "muted"), *((row, "") for row in rows)]:
        lead = "".join(
            piece
            for text, cells in zip(row[:-1], widths, strict=False)
            for piece, _ in fit([(clip(text, cells), "")], cells + 2)
        )
        lines += paragraph(row[-1] or " " if row else "", width, style, (lead, style))
    return lines


def _quoted(block: Lines, width: int) -> list[Line]:
    first = block.first_number
    digits = len(str((first or 0) + len(block.lines)))
    lines: list[Line] = []
    for offset, text in enumerate(block.lines):
        lead = "│ " if first is None else f"{first + offset:{digits}} │ "
        lines += paragraph(text or " ", width, lead=(lead, "faint"))
    return lines
