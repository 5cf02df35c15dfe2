"""What the palette offers."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from notgreen.config.keys import ACTIONS
from notgreen.model.naming import name_of_agent
from notgreen.model.panes import PANES, in_order, spec_of
from notgreen.ui.screens.palette import Command, Palette
from notgreen.ui.screens.view import View
from notgreen.ui.sheets.agents import AGENTS
from notgreen.ui.sheets.overview import OVERVIEW
from notgreen.ui.sheets.timeline import TIMELINE

if TYPE_CHECKING:
    from notgreen.ui.console import ConsoleApp

_ACTIONS = (
    *("evidence", "logs", "copy", "acknowledge", "filter", "problems", "why", "unpin-all"),
    *("read-view", "write-view", "deep", "refresh", "sources", "audit", "theme", "help", "quit"),
)


def open_palette(app: "ConsoleApp", view: View) -> None:
    def run(command: Command | None) -> None:
        if command:
            command.run()

    app.push_screen(Palette([*_views(app), *_fixes(app, view), *_actions(app, view)]), run)


def _views(app: "ConsoleApp") -> Iterator[Command]:
    for view in (OVERVIEW, *in_order([*PANES, *app.main.viewing.panes]), TIMELINE):
        known = view in (OVERVIEW, TIMELINE, *PANES)
        does = ACTIONS[view][1] if known else f"the {spec_of(view).title} pane"
        yield Command(view, does, app.key(view) if known else "", partial(app.go_to, view))
    yield Command(AGENTS, "every agent", "", partial(app.go_to, AGENTS))
    for agent in app.feed.report.agents:
        does = f"all the rows of this {agent.runs_on} agent"
        yield Command(name_of_agent(agent), does, "", partial(app.go_to, agent.id))


def _fixes(app: "ConsoleApp", view: View) -> Iterator[Command]:
    """Each is bound to the row that it names, wherever the cursor is by the time it is chosen."""
    row = view.finding
    for action, fix in view.row_hints():
        if row and fix in row.fixes and app.has(action):
            does = ACTIONS[action][1] if action in ACTIONS else "a fix that its host offers"
            run = partial(app.do_to_row, action, row, True)
            yield Command(f"{fix} {row.subject}", does, app.key(action), run)


def _actions(app: "ConsoleApp", view: View) -> Iterator[Command]:
    def run(action: str) -> None:
        if action in ("filter", "problems"):
            app.back_to_main()
        (app.main if action in ("filter", "problems") else view).action_do(action)

    for action in filter(app.has, _ACTIONS):
        yield Command(action, ACTIONS[action][1], app.key(action), partial(run, action))
