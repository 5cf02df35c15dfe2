"""Lines of text, each piece with the name of its style in the theme."""

from collections.abc import Iterable
from functools import lru_cache

from rich.cells import cached_cell_len, cell_len, chop_cells, set_cell_size

Piece = tuple[str, str]
"""A text and its style: "", strong, muted, faint, accent, code, a verdict, or "on-" and one."""
Line = list[Piece]

DOT: Piece = (" · ", "faint")


def width_of(line: Iterable[Piece]) -> int:
    return sum(cell_len(text) for text, _ in line)


def text_of(line: Iterable[Piece]) -> str:
    return "".join(text for text, _ in line)


def flat(text: str) -> str:
    return text if text.isprintable() else " ".join(text.split())


def clip(text: str, width: int, in_the_middle: bool = False) -> str:
    """Paths and session keys are told apart by their two ends, so those are cut in the middle."""
    text = flat(text)
    if cell_len(text) <= width:
        return text
    if width < 1:
        return ""
    end = (width - 1) * 2 // 3 * in_the_middle
    return f"{set_cell_size(text, width - 1 - end)}…{set_cell_size(text[::-1], end)[::-1]}"


def fit(line: Iterable[Piece], width: int) -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    fitted: Line = []
    for text, style in line:
        text = clip(text, width)
        width -= cell_len(text)
        fitted.append((text, style))
    return [*fitted, (" " * width, "")] if width > 0 else fitted


def spread(left: Line, right: Line, width: int) -> Line:
    """`right` against the right edge. Where they collide, `left` gives way."""
    return fit([*fit(left, max(width - width_of(right), 0)), *right], width)


def joined(parts: Iterable[Line], separator: Piece = DOT) -> Line:
    line: Line = []
    for part in filter(None, parts):
        line += [separator, *part] if line else part
    return line


def wrap(text: str, width: int) -> list[str]:
    """Broken between words where it can be. Line breaks and indentation stay."""
    width = max(width, 2)
    lines: list[str] = []
    for paragraph in text.split("\n"):
        line, used = "", -1
        for word in paragraph.split(" "):
            length = cell_len(word)
            if used + 1 + length <= width:
                line, used = f"{line} {word}" if used >= 0 else word, used + 1 + length
                continue
            if line.strip():
                lines.append(line)
            *whole, line = chop_cells(word, width) or [""]
            lines += whole
            used = cell_len(line)
        lines.append(line)
    return lines


@lru_cache(4096)
def wrapped_height(text: str, width: int) -> int:
    """Every new report asks this of every problem, in sight or not."""
    return len(wrap(text, width))


def forget_measured_texts() -> None:
    """Most hold an age or a count and never come again, so they would fill both caches."""
    wrapped_height.cache_clear()
    cached_cell_len.cache_clear()


def paragraph(text: str, width: int, style: str = "", lead: Piece = ("", "")) -> list[Line]:
    """Wrapped, and hanging from `lead`. Nothing for no text."""
    indent = cell_len(lead[0])
    return [
        [lead if number == 0 else (" " * indent, ""), (line, style)]
        for number, line in enumerate(wrap(text, width - indent) if text else ())
    ]


def section(title: str, lines: list[Line]) -> list[Line]:
    return [[], [(flat(title), "accent")], *lines] if lines else []


def rule(title: Line, width: int) -> Line:
    line = [("─ ", "faint"), *title, (" ", "")] if title else []
    return fit([*line, ("─" * max(width - width_of(line), 0), "faint")], width)


def flow(items: Iterable[Line], width: int) -> list[Line]:
    """As many items on each line as fit."""
    lines: list[Line] = [[]]
    for item in items:
        if lines[-1] and width_of(lines[-1]) + width_of(item) > width:
            lines.append([])
        lines[-1] += item
    return lines
