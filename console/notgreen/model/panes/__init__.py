"""The panes. Each module here declares one as `PANE`, and gives it its name."""

import importlib
import os
from collections.abc import Iterable

from notgreen.model.pane_spec import VERDICTS as VERDICTS
from notgreen.model.pane_spec import PaneSpec
from notgreen.model.pane_spec import Verdict as Verdict

Pane = str
"""A pane's name. A newer host may send one that is not declared here."""

ALARMS: tuple[Verdict, ...] = ("fail", "unknown", "warn")


def _declared() -> dict[Pane, PaneSpec]:
    files = [name for name in sorted(os.listdir(__path__[0])) if name.endswith(".py")]
    names = [name.removesuffix(".py") for name in files if name[0].isalpha()]
    specs = {name: importlib.import_module(f"{__name__}.{name}").PANE for name in names}
    return dict(sorted(specs.items(), key=lambda item: item[1].position))


SPECS = _declared()
PANES: tuple[Pane, ...] = tuple(SPECS)
STATES: dict[Pane, dict[str, Verdict]] = {
    pane: {name: state.verdict for name, state in spec.states.items()}
    for pane, spec in SPECS.items()
}


def spec_of(pane: Pane) -> PaneSpec:
    """A pane that this release does not know comes last, under its own name and with no key."""
    return SPECS.get(pane) or PaneSpec(title=pane.title(), key="", position=10_000, states={})


def in_order(panes: Iterable[Pane]) -> list[Pane]:
    return sorted(set(panes), key=lambda pane: (spec_of(pane).position, pane))


def meaning_of(pane: Pane, state: str) -> str:
    """Empty for a state that this release does not know."""
    known = spec_of(pane).states.get(state)
    return known.meaning if known else ""


def worst_first(pane: Pane, states: list[str]) -> list[str]:
    return sorted(states, key=list(STATES[pane]).index)
