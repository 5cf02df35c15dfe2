"""The wall screen. It has no dialog, no palette and no key but quit."""

from textual.app import ComposeResult
from textual.binding import Binding

from notgreen.config import Config
from notgreen.config.keys import keymap
from notgreen.text.wording import duration, local_time
from notgreen.ui.base_app import BaseApp, Mode
from notgreen.ui.drawing.lines import Line, spread, text_of
from notgreen.ui.feed import Feed
from notgreen.ui.sheets.wall import draw_wall, verdict_on_the_wall
from notgreen.ui.widgets.canvas import Canvas

_CLOCK_SECONDS = 5.0


class KioskApp(BaseApp):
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
        report = self.feed.report
        age = f"read {duration(self.feed.age)} ago"
        if self.mode != "live":
            age = f"as of {local_time(report.at.timestamp())}"
        line = spread([(f" notgreen  {report.host}", "")], [(f"READ-ONLY  {age} ", "")], width)
        top = [(text_of(line), f"on-{verdict_on_the_wall(self.feed)[1]}")]
        return [top, *draw_wall(self.feed, width, self.wall.size.height - 1, self._turns)]
