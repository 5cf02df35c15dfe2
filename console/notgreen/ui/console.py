"""The console: routes each action to the screen or dialog that carries it out."""

import shlex
from collections.abc import Awaitable, Callable
from functools import partial

from textual import events
from textual.binding import Binding
from textual.notifications import SeverityLevel
from textual.screen import Screen

from notgreen.config import Config
from notgreen.config.keys import keymap
from notgreen.model.findings import Finding, nothing_to_watch
from notgreen.model.fixes import Refused
from notgreen.model.naming import full_name
from notgreen.model.pages import READ, Holder, offering
from notgreen.text.wording import local_time, span
from notgreen.ui.base_app import BaseApp, Mode
from notgreen.ui.bindings import CHANGING, action_of, bindable, key_label
from notgreen.ui.drawing.lines import Line, clip
from notgreen.ui.drawing.rows import is_problem
from notgreen.ui.feed import Feed
from notgreen.ui.fixing import Fixing
from notgreen.ui.screens.main import MainScreen
from notgreen.ui.screens.view import PAGE_ACTIONS, ROW_ACTIONS, View
from notgreen.ui.textual_internals.clipboard import copy_text
from notgreen.ui.textual_internals.escape import keep_escapes
from notgreen.ui.textual_internals.leaks import release_closed_screens, remove_toast_holders
from notgreen.ui.type_ahead import TypeAhead

_CLOCK_SECONDS = 20.0
_CLOSING_SECONDS = 0.3
"""By then a closed screen has ended, and the one below it is drawn."""


class ConsoleApp(BaseApp):
    BINDINGS = [Binding("ctrl+c", "interrupt", show=False, priority=True)]

    def __init__(self, feed: Feed, config: Config, mode: Mode = "live") -> None:
        super().__init__(feed, config, mode)
        self.keymap = keymap(config.keys)
        self.main = MainScreen(feed)
        self.fixing = Fixing(self.box, self.show)
        self.type_ahead = TypeAhead(self, super().on_event)
        keep_escapes(self._means_alt)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            await self.type_ahead.take(event)
        else:
            await super().on_event(event)

    def _means_alt(self, character: str) -> bool:
        chord = f"alt+shift+{character.lower()}" if character.isupper() else f"alt+{character}"
        editing = any(getattr(screen, "takes_alt", False) for screen in self.screen_stack)
        return editing or any(chord in keys for keys in self.keymap.values())

    def get_default_screen(self) -> Screen[None]:
        return self.main

    def on_mount(self) -> None:
        if self.config.keys:
            self.set_keymap({action: bindable(keys) for action, keys in self.keymap.items()})
        self.feed.on_change = self.show
        self.screen_change_signal.subscribe(self, self._screen_changed)
        self.set_interval(min(_CLOCK_SECONDS, self.feed.stale_after / 2), self.show)

    def _screen_changed(self, screen: Screen[object]) -> None:
        if screen is self.main:
            self.set_timer(_CLOSING_SECONDS, release_closed_screens)

    def on_unmount(self) -> None:
        self.feed.on_change = lambda: None

    def take_config(self, config: Config) -> bool:
        if taken := super().take_config(config):
            self.say("The edited config is now in use.")
        return taken

    def show(self) -> None:
        """Covered screens catch up when they come back."""
        if self.screen_stack and isinstance(self.screen, View):
            self.screen.show()

    def key(self, action: str) -> str:
        """Empty for an action that has none. The palette still offers it."""
        return key_label(next(iter(self.keymap.get(action, ())), ""))

    def has(self, action: str) -> bool:
        if action == "demo":
            report = self.box.report
            return not (self.box.read_only or report.reading) and nothing_to_watch(report.findings)
        if action == "theme":
            return self.theme != "ansi"
        return action not in CHANGING or not self.box.read_only

    def badges(self) -> Line:
        report = self.box.report
        badges: Line = [(" READ-ONLY ", "on-accent"), (" ", "")] if self.box.read_only else []
        oldest = min((row.as_of for row in report.findings if row.as_of), default=None)
        if self.mode == "demo":
            state = " DEMO ", "on-warn"
        elif self.mode == "saved":
            state = f"as of {local_time(report.at.timestamp())} ", "muted"
        elif self.feed.stale:
            state = f" STALE {span(self.feed.age)} ", "on-unknown"
        elif oldest:
            state = f" old data {span((report.at - oldest).total_seconds())} ", "on-unknown"
        else:
            state = ("reading… ", "muted") if report.reading else ("live ", "ok")
        return [*badges, state]

    def do(self, action: str, view: View) -> None:
        if not self.has(action):
            if action in CHANGING - {"demo"}:
                self.say("This console is read-only, so it changes nothing.")
            return
        if action == "save":
            self.say(f"To save a fact, first press {self.key('why')} and ask about it.")
        elif action in (*ROW_ACTIONS, "evidence"):
            if view.finding:
                self.do_to_row(action, view.finding, view.finding_was_seen)
            else:
                self.say("That key acts on a row, and the cursor is on none.")
        elif action in PAGE_ACTIONS:
            self._look_inside(PAGE_ACTIONS[action][0], view.holder)
        elif action in ("help", "sources", "audit", "why"):
            self._open(action)
        elif action in ("refresh", "deep"):
            self._read_again(deep=action == "deep")
        elif action == "unpin-all":
            from notgreen.ui import flows

            self.run_worker(self.guarded(partial(flows.unpin_all, self)))
        elif action == "copy":
            self.copy(view.text_to_copy())
        elif action == "theme":
            self.use_theme("light" if self.theme == "dark" else "dark")
        elif action == "palette":
            from notgreen.ui.commands import open_palette

            open_palette(self, view)
        elif action in ("quit", "demo"):
            self.exit(action)

    def do_to_row(self, action: str, row: Finding, seen: bool) -> None:
        from notgreen.ui.screens.logs import LogScreen
        from notgreen.ui.screens.reading import EvidenceScreen

        if action == "evidence":
            self.push_screen(EvidenceScreen(row))
            return
        if action == "report":
            self.run_worker(self.guarded(partial(self._copy_report, row)))
            return
        if action == "logs" and row.has_logs:
            self.push_screen(LogScreen(row))
            return
        from notgreen.ui import flows

        if action == "acknowledge" and is_problem(row):
            self.run_worker(self.guarded(partial(flows.acknowledge, self, row)))
        elif fix := next((fix for fix in row.fixes if action_of(fix) == action), None):
            always_ask = self.config.confirm or not seen
            self.run_worker(self.guarded(partial(flows.fix, self, row, fix, always_ask)))
        else:
            self.say(self._why_not(action, row))

    async def _copy_report(self, row: Finding) -> None:
        from notgreen.ui.diagnosis import diagnosis

        self.copy_to_clipboard(await diagnosis(self.box, row))
        host = ["--host", row.host] if row.host else []
        command = shlex.join(["notgreen", "report", *host, row.id])
        self._say_copied(f"A report, with names masked. If nothing pastes, run:\n{command}")

    def _why_not(self, action: str, row: Finding) -> str:
        name = clip(full_name(row), 40)
        if action == "logs":
            return f"{name} has no log of its own."
        if action == "acknowledge":
            return f"{name} raises no alarm, so there is nothing to silence."
        if self.mode == "saved":
            return "There are no fixes with --now: these are saved files."
        if row.as_of:
            return f"{name} cannot be read now, so no fix is tried on it."
        keys = [f"{self.key(action_of(fix))} for {fix}".strip() for fix in row.fixes]
        instead = f"Press {' or '.join(keys)}." if keys else "Its details say what to do."
        return f"{action.capitalize()} does not apply to {name}. {instead}"

    def _look_inside(self, kind: str, holder: Holder | None) -> None:
        from notgreen.ui.screens.inside import InsideScreen

        if found := holder and offering(self.box.report, holder, kind):
            self.push_screen(InsideScreen(found, kind))
        else:
            where = "an agent or a session" if kind == READ else "an agent or a row in Recall"
            self.say(f"There is no {kind.title()} view here. Put the cursor on {where}.")

    def _open(self, page: str) -> None:
        from notgreen.ui.screens import reading, why

        kind: type[View] = {
            "help": reading.HelpScreen,
            "sources": reading.SourcesScreen,
            "audit": reading.AuditScreen,
            "why": why.WhyScreen,
        }[page]
        if isinstance(self.screen, kind):
            self.pop_screen()
        else:
            self.push_screen(kind())

    def _read_again(self, deep: bool) -> None:
        if deep and self.mode != "live":
            self.say("Deep checks ask running programs, and these are saved files.")
            return
        try:
            self.box.refresh(deep)
        except Refused as error:
            self.say(str(error), "warning")
        else:
            self.say("Running the deep checks." if deep else "Reading everything again.")

    def guarded(self, work: Callable[[], Awaitable[None]]) -> Callable[[], Awaitable[None]]:
        """For a worker. One that fails must not take the console with it."""

        async def run() -> None:
            try:
                await work()
            except Exception as error:  # its text is not redacted, so only its kind is shown
                self.say(f"notgreen itself failed at that: {type(error).__name__}.", "error")

        return run

    def back_to_main(self) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()

    def say(self, text: str, severity: SeverityLevel = "information") -> None:
        self.clear_notifications()
        self.notify(text, severity=severity, timeout=4, markup=False)

    def clear_notifications(self) -> None:
        super().clear_notifications()
        for screen in self.screen_stack:
            remove_toast_holders(screen)

    def copy(self, text: str) -> None:
        if text:
            self.copy_to_clipboard(text)
            self._say_copied(clip(text, 300))

    def _say_copied(self, text: str) -> None:
        """A terminal may ignore OSC 52 without a word, so this stays in sight for a while."""
        self.clear_notifications()
        self.notify(text, title="Copied", timeout=8, markup=False)

    def copy_to_clipboard(self, text: str) -> None:
        copy_text(self, text)

    def action_interrupt(self) -> None:
        self.exit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Ctrl+C must not cost an edit: there it copies, or cancels a preview."""
        return action != "interrupt" or not getattr(self.screen, "takes_ctrl_c", False)

    def go_to(self, view: str) -> None:
        self.back_to_main()
        self.main.open(view)
