"""Textual bindings for the actions in `config.keys`."""

from collections.abc import Sequence

from textual.binding import Binding, BindingType

from notgreen.config.keys import ACTIONS
from notgreen.model.fixes import ACTION_OF, FIXES

FIX_ACTIONS = tuple(FIXES)
CHANGING = frozenset({*FIX_ACTIONS, "unpin-all", "acknowledge", "deep", "demo"})
"""The actions that read-only mode does not have."""

SORTING = ("sort", "sort-previous", "sort-backwards")

_NO_KEY = "no-key"
"""No terminal sends it. Given an empty key, Textual would keep the default."""
_SHORT = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup"}


def bound(*names: str) -> list[BindingType]:
    """Each key calls `action_do` with its action's id."""
    return [
        Binding(ACTIONS[name][0] or _NO_KEY, f"do('{name}')", show=False, id=name) for name in names
    ]


def bindable(keys: Sequence[str]) -> str:
    return ",".join(keys) or _NO_KEY


def action_of(fix: str) -> str:
    """A newer host's fix, which has no key here, is an action apart from all of ours."""
    return ACTION_OF.get(fix, f"fix {fix}")


def key_label(key: str) -> str:
    return _SHORT.get(key, key).replace("ctrl+", "^")
