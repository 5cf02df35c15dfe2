"""Textual bindings for the actions in `config.keys`."""

from textual.binding import Binding, BindingType

from notgreen.config.keys import ACTIONS
from notgreen.model.fixes import ACTION_OF, FIXES

FIX_ACTIONS = tuple(FIXES)
CHANGING = frozenset({*FIX_ACTIONS, "unpin-all", "acknowledge", "deep", "demo"})
"""The actions that read-only mode does not have."""

_SHORT = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup"}


def bound(*names: str) -> list[BindingType]:
    """Each key calls `action_do` with its action's id."""
    return [Binding(ACTIONS[name][0], f"do('{name}')", show=False, id=name) for name in names]


def action_of(fix: str) -> str:
    """A newer host's fix, which has no key here, is an action of its own name."""
    return ACTION_OF.get(fix, fix)


def key_label(key: str) -> str:
    return _SHORT.get(key, key).replace("ctrl+", "^")
