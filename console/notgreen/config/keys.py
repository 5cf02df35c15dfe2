"""The console's actions and their keys."""

import difflib
import re
from collections.abc import Mapping

from notgreen.model.fixes import FIXES
from notgreen.model.panes import SPECS

ACTIONS: dict[str, tuple[str, str]] = {
    "overview": ("0", "the overview: agents, problems and what has happened"),
    **{pane: (spec.key, f"the {spec.title} pane") for pane, spec in SPECS.items()},
    "timeline": ("e", "the timeline: what began, ended, was fixed, restarted, edited or upgraded"),
    "next-pane": ("tab,]", "the next pane"),
    "previous-pane": ("shift+tab,[", "the previous pane"),
    "down": ("down,j", "down a row"),
    "up": ("up,k", "up a row"),
    "page-down": ("pagedown,ctrl+d", "down a page"),
    "page-up": ("pageup,ctrl+u", "up a page"),
    "top": ("home,g", "the first row"),
    "bottom": ("end,G", "the last row"),
    "back": ("escape", "go back, or clear the filter"),
    "evidence": ("enter", "all the details of this row, or all the rows of this agent"),
    "logs": ("l", "this row's log"),
    "read-view": ("R", "the Read view: what the model got in its last prompt"),
    "write-view": ("K", "the Write view: what was kept in memory, and why not"),
    "copy": ("Y", "copy the remedy; in the details, a report to hand to someone else"),
    "filter": ("/", "filter as you type; in a log or the help, search"),
    "sort": ("o,right", "sort by the next column"),
    "sort-previous": ("left", "sort by the previous column"),
    "sort-backwards": ("O", "sort the other way round"),
    "wrap": ("W", "in a log, wrap or cut long lines"),
    "problems": ("p", "show only problems, or all rows again"),
    "why": ("w", "why does the agent not know this?"),
    "sources": ("S", "what was read, and what is not watched"),
    "audit": ("A", "every fix that was tried"),
    "refresh": ("ctrl+r", "read everything again"),
    **{action: (fix.key, fix.does) for action, fix in FIXES.items()},
    "unpin-all": ("U", "clear every pinned session"),
    "acknowledge": ("a", "silence this row for a time, or ignore it for good"),
    "deep": ("D", "run the deep checks, which spend tokens or wake a model"),
    "demo": ("d", "open the demo, where there is nothing to watch"),
    "theme": ("T", "switch between the dark and light themes"),
    "palette": (":,ctrl+p", "go to a pane or an agent, or run an action, by its name"),
    "help": ("?,f1", "this help"),
    "quit": ("q", "quit"),
}
"""By id: the default keys, and what they do."""

_RESERVED = {
    *"0123456789[]jkgGlY/pwSArscbuUixmtaDdT:?q",
    *("tab", "shift+tab", "down", "up", "pagedown", "pageup", "home", "end", "escape", "enter"),
    *("ctrl+c", "ctrl+d", "ctrl+u", "ctrl+r", "ctrl+p", "f1"),
}
"""The first release's keys. Any other default gives way to a key that the user has chosen, and a
pane's to any other, so that a new action or pane never stops the console from starting."""
_NAMED = "tab|enter|escape|space|backspace|delete|insert|home|end|page(up|down)|up|down|left|right"
_KEY = re.compile(rf"\S|({_NAMED}|f\d\d?|comma)|((ctrl|alt|shift)\+)+([a-z0-9]|{_NAMED}|f\d\d?)")


def keymap(chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """Every action's keys. Raises ValueError for an unknown action or key, or a clash."""
    for action in chosen.keys() - ACTIONS.keys():
        close = difflib.get_close_matches(action, ACTIONS, n=1)
        raise ValueError(
            f"keys.{action}: unknown action" + (f"; did you mean {close[0]}?" if close else "")
        )
    keys = {
        action: [key.strip() for key in chosen.get(action, default).split(",")]
        if default or action in chosen
        else []
        for action, (default, _) in ACTIONS.items()
    }
    taken = {"ctrl+c": "quit"}
    for action in sorted(keys, key=lambda action: action in chosen):
        for key in keys[action]:
            if not _KEY.fullmatch(key):
                raise ValueError(f'keys.{action}: {key!r} is not a key such as "x" or "ctrl+x"')
            holder = taken.get(key, action)
            if holder != action and action in chosen and (holder in chosen or key in _RESERVED):
                raise ValueError(f"keys.{action}: {key!r} is already the key of {holder}")
            taken[key] = action
    return {action: [key for key in keys[action] if taken[key] == action] for action in keys}
