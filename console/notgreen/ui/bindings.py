"""Textual bindings for the actions in `config.keys`."""

from textual.binding import Binding, BindingType

from notgreen.config.keys import ACTIONS

FIX_ACTIONS = (
    *("restart", "disable", "compact", "rebootstrap", "unpin"),
    *("reindex", "run", "remount", "tidy"),
)
CHANGING = frozenset({*FIX_ACTIONS, "unpin-all", "acknowledge", "deep", "demo"})
"""The actions that read-only mode does not have."""

_SHORT = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup"}


def bound(*names: str) -> list[BindingType]:
    """Each key calls `action_do` with its action's id."""
    return [Binding(ACTIONS[name][0], f"do('{name}')", show=False, id=name) for name in names]


def action_of(fix: str) -> str:
    return "run" if fix == "repair" else fix


def key_label(key: str) -> str:
    return _SHORT.get(key, key).replace("ctrl+", "^")
