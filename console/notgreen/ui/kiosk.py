"""The wall screen. It has no dialog, no palette and no key but quit."""

from textual.app import ComposeResult
from textual.binding import Binding

from notgreen.config import Config
from notgreen.config.keys import keymap
from notgreen.model.findings import Finding, tally
from notgreen.model.panes import spec_of
from notgreen.text.wording import local_time, span
from notgreen.ui.base_app import BaseApp, Mode
from notgreen.ui.drawing.banner import draw_banner
from notgreen.ui.drawing.bars import counts
from notgreen.ui.drawing.lines import Line, rule, spread, text_of
from notgreen.ui.drawing.rows import Columns, is_problem
from notgreen.ui.feed import Feed
from notgreen.ui.listing import by_pane
from notgreen.ui.masking import for_the_wall
from notgreen.ui.widgets.canvas import Canvas

_CLOCK_SECONDS = 5.0
_MOST_PAGES_PER_PANE = 3


class KioskApp(BaseApp):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [Binding("q", "leave", id="quit"), Binding("ctrl+c", "leave")]

    def __init__(self, feed: Feed, config: Config, mode: Mode = "live") -> None:
        super().__init__(feed, config, mode)
        self.wall = Canvas(self._draw, id="wall")
        self._turns = 0

    def compose(self) -> ComposeResult:
        yield self.wall

    def on_mount(self) -> None:
        self.set_keymap({"quit": ",".join(keymap(self.config.keys)["quit"])})
        self.feed.on_change = self.wall.draw
        self.set_interval(min(_CLOCK_SECONDS, self.feed.stale_after / 2), self.wall.draw)
        self.set_interval(self.config.kiosk.rotate, self.turn)

    def on_unmount(self) -> None:
        self.feed.on_change = lambda: None

    def turn(self) -> None:
        self._turns += 1
        self.wall.draw()

    def action_leave(self) -> None:
        if self.config.kiosk.allow_quit:
            self.exit()

    def _draw(self, width: int) -> list[Line]:
        report, height = self.box.report, self.wall.size.height
        tallied = text_of(counts(tally(report.findings), ("fail", "warn", "unknown", "ok"), False))
        if self.feed.stale:
            word, style, caption = "STALE", "unknown", f"nothing was read for {span(self.feed.age)}"
        elif report.reading and not report.findings:
            word, style, caption = "WAIT", "muted", "reading"
        else:
            word, style = report.verdict.upper(), report.verdict
            caption = tallied if report.findings else "there is nothing to watch here"
        banner = draw_banner(word, f"{word}: {caption}", style, width, height)
        top = [self._draw_top(style, width), *banner, []]
        pages = self._pages(width, max(height - len(top), 2))
        return top + (pages[self._turns % len(pages)] if pages else [])

    def _draw_top(self, style: str, width: int) -> Line:
        report = self.box.report
        age = f"read {span(self.feed.age)} ago"
        if self.mode != "live":
            age = f"as of {local_time(report.at.timestamp())}"
        line = spread([(f" notgreen  {report.host}", "")], [(f"READ-ONLY  {age} ", "")], width)
        return [(text_of(line), f"on-{'accent' if style == 'muted' else style}")]

    def _pages(self, width: int, height: int) -> list[list[Line]]:
        """The panes that have problems, as many to a page as fit. With none, every pane's count."""
        report = self.box.report
        panes = by_pane(report.findings)
        if not any(row.alarming for row in report.findings):
            if self.feed.stale:
                return []
            lines = [
                [(f" {spec_of(pane).title:9} ", ""), *counts(tally(panes[pane]))] for pane in panes
            ]
            return [lines[at : at + height] for at in range(0, len(lines), height)]
        pages: list[list[Line]] = []
        for pane, rows in panes.items():
            if any(row.alarming for row in rows):
                title = rule([(f"{spec_of(pane).title}  ", "strong"), *counts(tally(rows))], width)
                for part in self._parts(rows, width, height - 1):
                    if not pages or len(pages[-1]) + 2 + len(part) > height:
                        pages.append([])
                    pages[-1] += [*([[]] if pages[-1] else []), title, *part]
        return pages

    def _parts(self, rows: list[Finding], width: int, height: int) -> list[list[Line]]:
        problems = [row for row in rows if is_problem(row)][: height * _MOST_PAGES_PER_PANE]
        shown = [for_the_wall(row) for row in problems]
        columns = Columns.fitting(shown, max(width - 1, 20))
        parts: list[list[Line]] = [[]]
        for row in shown:
            lines = columns.draw(row, columns.wrapped_lines(row), False, self.box.report.at)
            if parts[-1] and len(parts[-1]) + len(lines) > height:
                parts.append([])
            parts[-1] += lines
        return parts[:_MOST_PAGES_PER_PANE]
