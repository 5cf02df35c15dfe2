"""Goes to any view, or runs any action, by its name."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct
from textual import events
from textual.app import ComposeResult
from textual.widgets import Input

from notgreen.ui.drawing.lines import Line, fit, spread
from notgreen.ui.screens.dialogs import SCROLLING, Dialog
from notgreen.ui.sheets.entries import Entry, plain
from notgreen.ui.widgets.entry_list import EntryList
from notgreen.ui.widgets.fields import text_field

_NAME = 22


class Command(Struct):
    name: str
    does: str
    key: str
    run: Callable[[], None]


def best_first(commands: Sequence[Command], typed: str) -> list[Command]:
    """Those whose name or key is what was typed, then ever looser matches."""
    wanted = typed.strip().casefold()
    in_order = re.compile(".*?".join(map(re.escape, wanted[:_NAME])))

    def misses(command: Command) -> list[bool]:
        name = command.name.casefold()
        exact = wanted == name or typed.strip() == command.key == name[0]
        loose = wanted in command.does.casefold(), in_order.search(name)
        return [not hit for hit in (exact, name.startswith(wanted), wanted in name, *loose)]

    return sorted(
        (command for command in commands if not all(misses(command))),
        key=lambda command: misses(command).index(False),
    )


class Palette(Dialog[Command]):
    def __init__(
        self,
        commands: Sequence[Command],
        title: str = "Go to, or do",
        what: str = "a pane, an agent or an action",
    ) -> None:
        super().__init__(title)
        self._what = what
        self.hints = [("enter", "go"), ("↑↓", "choose"), ("esc", "cancel")]
        self.commands = commands
        self._found: list[Command] = []
        self._typed: str | None = None
        self._list = EntryList("commands")

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (text_field("", self._what), self._list, self.keys)

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._narrow(event.value)
        self.on_entry_list_clicked()

    def on_entry_list_clicked(self) -> None:
        if self._list.selected:
            self.answer(self._found[int(self._list.selected.key)])

    def on_key(self, event: events.Key) -> None:
        if event.key in SCROLLING:
            self._list.move(SCROLLING[event.key])
        elif event.key == "escape":
            self.answer(None)
        else:
            return
        event.stop()

    def _narrow(self, typed: str) -> None:
        if typed != self._typed:
            self._typed, self._found = typed, best_first(self.commands, typed)
            entries = [
                Entry(partial(self._draw, command), key=str(at))
                for at, command in enumerate(self._found)
            ]
            self._list.show(entries or [plain([(" Nothing has that name.", "muted")])], "0")

    def _draw(self, command: Command) -> list[Line]:
        name = fit([(f" {command.name}  ", "strong")], max(_NAME, len(command.name) + 3))
        key = [(f" {command.key}  ", "accent")]
        return [spread([*name, (command.does, "muted")], key, self._list.size.width)]
