"""The parts of a page of stored text: as a list, and one by itself."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from rich.cells import cell_len

from notgreen.model.pages import Page, Part, at_each_stage
from notgreen.model.panes import ALARMS
from notgreen.text.amounts import amount
from notgreen.ui.drawing.charts import gauge
from notgreen.ui.drawing.lines import Line, clip, fit, joined, paragraph, rule, wrap

WORKED_OUT = "~"
_LONGEST_STATUS = 18
_WIDE = 110
"""From this width on, a line has room for its note."""


def line_drawer(named: Sequence[tuple[str, Part]], width: int) -> Callable[[str, Part], list[Line]]:
    """A gauge sets a part beside the largest one of its unit, if another has that unit."""
    alike = Counter(part.unit for _, part in named if part.size is not None)
    largest: dict[str, int] = {}
    for _, part in named:
        largest[part.unit] = max(largest.get(part.unit, 0), part.size or 0)
    status = min(max((cell_len(part.status) for _, part in named), default=0), _LONGEST_STATUS)
    digits = max((len(f"{part.size:,}") for _, part in named if part.size is not None), default=0)
    units = max((len(_unit(part)) for _, part in named), default=0)
    bar = 10 if digits and width >= 70 else 0
    room = max(width - status - bar - digits - units - 10, 8)
    if width >= _WIDE:
        room = min(room, max((cell_len(name) for name, _ in named), default=0), width // 2)

    def draw(name: str, part: Part) -> list[Line]:
        alarming = part.verdict in ALARMS
        size = "" if part.size is None else f"{part.size:,}"
        style = part.verdict if alarming else "accent"
        shown = size and bar and alike[part.unit] > 1
        filled = gauge(part.size or 0, largest[part.unit] or 1, bar, style) if shown else []
        line: Line = [
            (" " if part.recorded else WORKED_OUT, "accent"),
            *fit([(clip(name, room, in_the_middle="/" in name), "strong" * alarming)], room),
            (" > " if part.parts else "   ", "muted"),
            *fit([(part.status, part.verdict)], status + 2),
            *fit(filled, bar),
            (f" {size:>{digits}} ", ""),
            (f"{_unit(part):{units}}  ", "muted"),
        ]
        return [fit([*line, (part.note * (width >= _WIDE), "muted")], width)]

    return draw


def _unit(part: Part) -> str:
    return "" if part.size is None else amount(part.size, part.unit).partition(" ")[2]


def draw_glimpse(part: Part, wanted: str, width: int, height: int) -> list[Line]:
    """Its note and the start of its text, or the text around what is looked for."""
    found = _words(wanted).search(part.text)
    start = max(found.start() - width // 2, 0) if found else 0
    text = "…" * bool(start) + " ".join(part.text[start : start + width * height].split())
    lines = paragraph(part.note, width - 2)
    lines += [marked(line, wanted, "muted") for line in wrap(text, width - 2)]
    title = joined([[(clip(part.name, width // 2), "strong")], _origin(part)])
    return [rule(title, width), *([(" ", ""), *line] for line in lines[: height - 1])]


def draw_about(page: Page, part: Part, width: int) -> list[Line]:
    """All but its text."""
    size: Line = [] if part.size is None else [(amount(part.size, part.unit), "")]
    status: Line = [(part.status, part.verdict)] if part.status else []
    lines = [joined([status, size, _origin(part)]), *paragraph(part.note, width)]
    if stages := at_each_stage(page, part.entry) if part.entry else []:
        room = min(max(cell_len(stage.name) for stage, _ in stages), width // 2)
        lines.append(rule([("This entry at each stage", "accent")], width))
        for stage, there in stages:
            how: Line = [("not there", "faint")]
            if there:
                how = [(there.status or "there", there.verdict), (f"  {there.note}", "muted")]
            lines.append([*fit([(clip(stage.name, room), "")], room + 2), *how])
    return [*filter(None, lines), rule([], width)]


def _origin(part: Part) -> Line:
    return [] if part.recorded else [(f"{WORKED_OUT} worked out, not recorded", "accent")]


def marked(text: str, wanted: str, style: str = "") -> Line:
    """With the words that are looked for picked out."""
    pieces = _words(wanted).split(text)
    return [(piece, "on-warn" if at % 2 else style) for at, piece in enumerate(pieces)]


def _words(wanted: str) -> re.Pattern[str]:
    words = [re.escape(word) for word in wanted.split() if not word.startswith("!")]
    return re.compile(f"({'|'.join(words) or '(?!)'})", re.IGNORECASE)
