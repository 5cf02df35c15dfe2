"""What the console and the kiosk share: themes, poor terminals, and following the feed."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from rich.style import Style
from textual.app import App
from textual.filter import LineFilter
from textual.theme import Theme

from notgreen.config import Config
from notgreen.ui.drawing.lines import forget_measured_texts
from notgreen.ui.feed import START_AGAIN, Feed
from notgreen.ui.terminal import glyph_filter, has_few_colours
from notgreen.ui.textual_internals.leaks import draw_without_line_caches, release_closed_screens

STYLES = Path(__file__).parents[1] / "styles"
Mode = Literal["live", "saved", "demo"]
_FORGET_SECONDS = 120.0


class BaseApp(App[str], inherit_bindings=False):
    TITLE = "notgreen"
    CSS_PATH = STYLES / "console.tcss"
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, feed: Feed, config: Config, mode: Mode = "live") -> None:
        chosen = config.console.theme
        theme = ("ansi" if has_few_colours() else "dark") if chosen == "auto" else chosen
        self._glyphs = glyph_filter(config.console)
        draw_without_line_caches()
        super().__init__(ansi_color=theme == "ansi")
        self.feed = feed
        self.box = feed.box
        self.config = config
        self.mode = mode
        self.line_styles: dict[str, Style] = {}
        self.animation_level = "none"
        self.use_theme(theme)

    def on_mount(self) -> None:
        self.set_interval(_FORGET_SECONDS, forget_measured_texts)
        self.set_interval(_FORGET_SECONDS, release_closed_screens)

    def take_config(self, config: Config) -> bool:
        """Returns False if it has to be asked again, because somebody is in the middle of
        something. What is built into the screen or its links needs a new screen."""
        if _built_in(config) == _built_in(self.config):
            self.config = config
        elif self.screen.is_modal:
            return False
        else:
            self.exit(START_AGAIN)
        return True

    def use_theme(self, name: str) -> None:
        found = tomllib.loads((STYLES / f"{name}.toml").read_text("utf-8"))
        self.line_styles = {
            name: Style.parse(style) for name, style in found["line_styles"].items()
        }
        self.register_theme(Theme(name=name, **found["theme"]))
        if name == "dark" and not self.is_running:
            # Assigning it would parse and apply every style a second time before the first screen.
            self.set_reactive(App.theme, name)
            self.stylesheet.set_variables(self.get_css_variables())
        else:
            self.theme = name

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *filter(None, [self._glyphs])]


def _built_in(config: Config) -> object:
    screen = config.console, config.kiosk, config.keys, config.stale_after
    return screen, config.host, config.read_only
